"""Where to look for a write that no patch saw: the files that this process holds open, and those nearby."""

import logging
import os
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from effectspan.interruptions import suppress
from effectspan.observers.files import noise, writes
from effectspan.observers.files.paths import resolve
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.state import CLOCK_TICK_NS as CLOCK_TICK_NS


class HeldFile(NamedTuple):
    descriptor: int
    is_read_too: bool
    """As a database is."""


def open_descriptors(process: int | str = "self") -> dict[int, str]:
    """What each leads to. Without /proc, there are none."""
    found = {}
    for link in entries_of(f"/proc/{process}/fd"):
        with suppress(OSError):
            found[int(os.path.basename(link))] = os.readlink(link)
    return found


def files_held_open(process: int | str = "self") -> dict[str, HeldFile]:
    """The regular files that a process has open for writing."""
    held = {}
    for descriptor, path in open_descriptors(process).items():
        with suppress(OSError):
            mode = os.lstat(f"/proc/{process}/fd/{descriptor}").st_mode  # The link's mode is the descriptor's.
            is_news = mode & 0o400 or path not in held  # A store may have a second descriptor that only writes.
            if is_news and mode & 0o200 and path.startswith("/") and os.path.isfile(path):
                held[path] = HeldFile(descriptor, is_read_too=bool(mode & 0o400))
    return held


def buffered_file(since_ns: int, scope: FileScope) -> str | None:
    """A file that was opened to be written before the run. What a tool call wrote to it may still be in a buffer."""
    for path, held in files_held_open().items():
        with suppress(OSError):
            if not held.is_read_too and is_unaccounted(path, since_ns, scope) and not _is_redirection(held.descriptor):
                return path
    return None


def _is_redirection(descriptor: int) -> bool:
    """Whether its file came from whoever started the process, as with `> out.txt`. Python's own aren't inheritable."""
    files = {}
    for each in open_descriptors():
        with suppress(OSError):
            files[each] = os.fstat(each)
    # A test runner saves a copy of each standard stream, and then opens a nameless file to take the stream's place.
    captures = [files[each] for each in (1, 2) if each in files and files[each].st_nlink == 0]
    stand_ins = [each for each, file in files.items() if any(os.path.samestat(file, other) for other in captures)]
    last_stream = max([2, *stand_ins])
    copies = (each for each, file in files.items() if os.path.samestat(file, os.fstat(descriptor)))
    return any(each <= last_stream or os.get_inheritable(each) for each in copies)


def is_unaccounted(path: str, since_ns: int, scope: FileScope) -> bool:
    """Whether a change to the file would be work, and no Python code has opened it since then."""
    return not (writes.recent.was_opened(path, since_ns) or writes.is_noise(path, scope) or is_log(path))


def is_log(path: str) -> bool:
    handlers = (reference() for reference in tuple(getattr(logging, "_handlerList", ())))
    return any(isinstance(each, logging.FileHandler) and resolve(each.baseFilename) == path for each in handlers)


def entries_of(folder: str) -> list[str]:
    with suppress(OSError):
        return [f"{folder}/{name}" for name in os.listdir(folder)]
    return []


def files_under(top: str) -> Iterator[str]:
    """Nearest first, since the search is cut short."""
    folders = deque([top])
    while folders:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                yield entry.path
                if entry.is_dir(follow_symlinks=False) and not noise.is_noise("", entry.name, is_folder=True):
                    folders.append(entry.path)
