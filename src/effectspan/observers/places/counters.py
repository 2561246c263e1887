"""The system's counts of what a process has written. They can raise a doubt, and can't alone prove a zero."""

import io
import logging
import math
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from effectspan.context.operations import muted
from effectspan.interruptions import pass_on, suppress
from effectspan.observers.files import noise, unseen, writes
from effectspan.runtime import runtime

_FileIO = io.FileIO
"""No patch on `open` sees it."""

if sys.platform == "linux":
    import resource

    def blocks_written(*, by_this_thread: bool = False) -> int:
        """Moves when this process dirties a page on a disk, and not for pipes, terminals or sockets.

        Reading can move it too, by setting an access time.
        """
        return resource.getrusage(resource.RUSAGE_THREAD if by_this_thread else resource.RUSAGE_SELF).ru_oublock
else:

    def blocks_written(*, by_this_thread: bool = False) -> int:
        return 0


def read_counter(process: int | str, name: bytes) -> int | None:
    """One line of `/proc/PID/io`, which includes the children that the process has waited for."""
    try:
        with _FileIO(f"/proc/{process}/io") as file:
            return int(file.read(512).partition(name + b": ")[2].partition(b"\n")[0])
    except (OSError, ValueError):
        pass_on()
        return None


class _OwnCounters:
    """This process's `/proc/self/io`, which stays open because every tool call reads it twice."""

    def __init__(self) -> None:
        self._descriptor = -1
        self._identity: os.stat_result | None = None
        self.latest: tuple[list[bytes], WriteCounts] | None = None
        """The last reading, and the counts that were taken with it."""
        self.excused_blocks = self.excused_characters = 0
        """What is known to be no native write."""

    def read(self) -> list[bytes]:
        """Its `wchar` and `write_bytes`, or nothing without /proc."""
        try:
            words = os.pread(self._descriptor, 512, 0).split()
        except (OSError, AttributeError):
            pass_on()
            words = []
        if words[:1] != [b"rchar:"]:  # The host may have closed it, as a daemon does.
            try:
                with muted():
                    self._descriptor = os.open("/proc/self/io", os.O_RDONLY)
                self._identity, words = os.fstat(self._descriptor), os.pread(self._descriptor, 512, 0).split()
            except OSError:
                pass_on()
                self.forget()
        return words[3:12:8]

    def forget(self) -> None:
        with suppress(OSError):
            if self._identity and os.path.samestat(self._identity, os.fstat(self._descriptor)):
                os.close(self._descriptor)
        self._descriptor, self._identity, self.latest = -1, None, None


_own = runtime.add("this process's counters", _OwnCounters(), reset=_OwnCounters.forget, after_fork=_OwnCounters.forget)


@contextmanager
def excused() -> Iterator[None]:
    """Leave what a block writes out of the counts, as for a framework's own records in native code."""
    blocks, before = blocks_written(), _own.read()
    try:
        yield
    finally:
        _own.excused_blocks += blocks_written() - blocks
        if before and (after := _own.read()):
            _own.excused_characters += int(after[0]) - int(before[0])


@contextmanager
def searching() -> Iterator[None]:
    """Leave out the access times that a search of ours sets, which other open calls would take for a write."""
    blocks = blocks_written(by_this_thread=True)
    try:
        yield
    finally:
        _own.excused_blocks += blocks_written(by_this_thread=True) - blocks


def excuse_piped(count: object) -> None:
    """Leave out the bytes that were sent to a child."""
    if type(count) is int:
        _own.excused_characters += count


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
        """The very same object as before, if nothing has been written or imported since."""
        reading, latest = _own.read(), _own.latest
        if reading and latest and latest[0] == reading and latest[1].modules == len(sys.modules):
            return latest[1]
        characters = int(reading[0]) - _own.excused_characters if reading else None
        counts = cls(blocks_written() - _own.excused_blocks, characters, _logged_bytes(), len(sys.modules))
        _own.latest = reading, counts
        return counts

    def unexplained_since(self, earlier: "WriteCounts", since_ns: int) -> int | None:
        """How many bytes went to no log, no bytecode cache and no file that Python opened. None if that isn't known."""
        opened = writes.recent.opened_since(since_ns)
        if self.characters is None or earlier.characters is None:
            has_an_excuse = opened or (self.logged, self.modules) != (earlier.logged, earlier.modules)
            return None if has_an_excuse else (self.blocks - earlier.blocks) * 512
        ours = [path for folder in tuple(noise.own_paths) for path in unseen.entries_of(folder)]
        written = _total_size_if_newer(opened, since_ns)
        if written is None or any(_size_if_newer(path, since_ns) for path in ours):
            return None
        imported = list(sys.modules.values())[earlier.modules :]
        compiled = [path for each in imported if isinstance(path := _attributes(each).get("__cached__"), str)]
        explained = written + sum(_size_if_newer(path, since_ns) for path in compiled) + self.logged - earlier.logged
        return max(self.characters - earlier.characters - explained, 0)

    def may_be_output_since(self, earlier: "WriteCounts", since_ns: int) -> bool:
        """Whether Python's own files account for all that reached a disk. The rest then went to a pipe or the like."""
        opened = writes.recent.opened_since(since_ns)
        sizes = [*(_size_if_newer(path, since_ns) for path in opened), self.logged - earlier.logged]
        pages = sum(math.ceil(size / mmap.PAGESIZE) for size in sizes)
        return 0 < (self.blocks - earlier.blocks) * 512 <= pages * mmap.PAGESIZE


def _attributes(module: object) -> dict[str, object]:
    """Read so that a lazy module is not loaded."""
    with suppress(AttributeError):
        return dict(object.__getattribute__(module, "__dict__"))
    return {}


def _size_if_newer(path: str, since_ns: int) -> int:
    return _total_size_if_newer([path], since_ns) or 0


def _total_size_if_newer(paths: list[str], since_ns: int) -> int | None:
    """None if one of them is gone."""
    with suppress(OSError):
        return sum(each.st_size for each in map(os.stat, paths) if each.st_mtime_ns >= since_ns - unseen.CLOCK_TICK_NS)
    return None


def _logged_bytes() -> int:
    handlers = (reference() for reference in tuple(getattr(logging, "_handlerList", ())))
    places: list[int | str] = [1, 2, *(each.baseFilename for each in handlers if isinstance(each, logging.FileHandler))]
    sizes = {}
    for place in places:
        try:
            status = os.stat(place)
        except OSError:
            pass_on()
            continue
        sizes[status.st_dev, status.st_ino] = status.st_size
    return sum(sizes.values())
