"""The system's counts of what a process has written. They can raise a doubt, and can't alone prove a zero."""

import io
import logging
import os
import sys
from contextlib import suppress
from typing import NamedTuple

from effectspan.observers.files import noise, unseen, writes

_FileIO = io.FileIO
"""No patch on `open` sees it."""

if sys.platform == "linux":
    import resource

    def blocks_written() -> int:
        """Moves when this process dirties a page of a file on a disk, and not for pipes, terminals or sockets."""
        return resource.getrusage(resource.RUSAGE_SELF).ru_oublock
else:

    def blocks_written() -> int:
        return 0


def read_counter(process: int | str, name: bytes) -> int | None:
    """One line of `/proc/PID/io`, which includes the children that the process has waited for."""
    try:
        with _FileIO(f"/proc/{process}/io") as file:
            return int(file.read(512).partition(name + b": ")[2].partition(b"\n")[0])
    except (OSError, ValueError):
        return None


class WriteCounts(NamedTuple):
    """What this process had written at one moment."""

    blocks: int
    characters: int | None
    """Through `write`, to anything. None without /proc."""
    logged: int
    """The size of the files that its output and its logs go to."""
    modules: int

    @classmethod
    def now(cls) -> "WriteCounts":
        return cls(blocks_written(), read_counter("self", b"wchar"), _logged_bytes(), len(sys.modules))

    def unexplained_since(self, earlier: "WriteCounts", since_ns: int) -> int | None:
        """How many bytes went to no log, no bytecode cache and no file that Python opened. None if that isn't known."""
        opened = [path for path, when in writes.recent.opened_ns.copy().items() if when >= since_ns]
        if self.characters is None or earlier.characters is None:
            has_an_excuse = opened or (self.logged, self.modules) != (earlier.logged, earlier.modules)
            return None if has_an_excuse else (self.blocks - earlier.blocks) * 512
        ours = [path for folder in tuple(noise.own_paths) for path in unseen.entries_of(folder)]
        if not all(map(os.path.exists, opened)) or any(_size_if_newer(path, since_ns) for path in ours):
            return None
        imported = list(sys.modules.values())[earlier.modules :]
        compiled = [path for each in imported if isinstance(path := _attributes(each).get("__cached__"), str)]
        explained = sum(_size_if_newer(path, since_ns) for path in (*opened, *compiled)) + self.logged - earlier.logged
        return max(self.characters - earlier.characters - explained, 0)


def _attributes(module: object) -> dict[str, object]:
    """Read so that a lazy module is not loaded."""
    with suppress(AttributeError):
        return dict(object.__getattribute__(module, "__dict__"))
    return {}


def _size_if_newer(path: str, since_ns: int) -> int:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_size if status.st_mtime_ns >= since_ns - unseen.CLOCK_TICK_NS else 0
    return 0


def _logged_bytes() -> int:
    handlers = (reference() for reference in tuple(getattr(logging, "_handlerList", ())))
    places: list[int | str] = [1, 2, *(each.baseFilename for each in handlers if isinstance(each, logging.FileHandler))]
    sizes = {}
    for place in places:
        try:
            status = os.stat(place)
        except OSError:
            continue
        sizes[status.st_dev, status.st_ino] = status.st_size
    return sum(sizes.values())
