"""A last look before a zero is trusted with no scope: did a C extension, or a file opened earlier, write unseen?"""

import logging
import os
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from effectspan.observers.files import noise, writes
from effectspan.observers.files.paths import resolve
from effectspan.observers.files.scope import FileScope

_MAX_ENTRIES = 10_000
CLOCK_TICK_NS = 10**7  # File times come from a clock that may be this far behind.

if sys.platform == "linux":
    import resource

    def blocks_written() -> int:
        """Moves when this process dirties a page of a file, and not for pipes, terminals or sockets."""
        return resource.getrusage(resource.RUSAGE_SELF).ru_oublock
else:

    def blocks_written() -> int:
        return 0


class DiskActivity(NamedTuple):
    """A tool call during which the process wrote to some file."""

    start_ns: int
    end_ns: int
    named_paths: tuple[str, ...]

    @classmethod
    def since(cls, start_ns: int, arguments: Iterable[object]) -> "DiskActivity":
        texts = (str(each) for each in arguments if isinstance(each, str | os.PathLike))
        # A file from just before the call is suspected only when no known write explains the disk's activity.
        if writes.recent.latest_ns < start_ns:
            start_ns -= CLOCK_TICK_NS
        return cls(start_ns, time.time_ns(), tuple(text for text in texts if 0 < len(text) < 1024))


def unaccounted_file(periods: list[DiskActivity], since_ns: int, scope: FileScope) -> str | None:
    """A file that changed in one of the periods, and that nobody was seen to open. It is a doubt, not an effect."""
    named = (path for period in periods for path in period.named_paths)
    for candidate in chain(named, islice(files_under(scope.cwd), _MAX_ENTRIES)):
        with suppress(OSError, ValueError):
            changed_ns = os.stat(candidate).st_ctime_ns
            if any(period.start_ns <= changed_ns <= period.end_ns for period in periods) and os.path.isfile(candidate):
                path = resolve(candidate)
                if _nobody_accounts_for(path, since_ns, scope):
                    return path
    return None


def file_held_open(since_ns: int, scope: FileScope) -> str | None:
    """A file that was opened to be written before the run. What a tool call wrote to it may still be in a buffer."""
    with suppress(OSError):
        descriptors = [int(name) for name in os.listdir("/proc/self/fd")]
        for descriptor in descriptors:
            with suppress(OSError):
                link = f"/proc/self/fd/{descriptor}"
                # The link's mode is the descriptor's. Databases are opened to be read as well, and have observers.
                path = os.readlink(link) if os.lstat(link).st_mode & 0o600 == 0o200 else ""
                is_suspect = os.path.isfile(path) and _nobody_accounts_for(path, since_ns, scope)
                if is_suspect and not _is_redirection(descriptor, descriptors):
                    return path
    return None


def _is_redirection(descriptor: int, descriptors: list[int]) -> bool:
    """Whether its file came from whoever started the process, as with `> out.txt`. Python's own aren't inheritable."""
    files = {}
    for each in descriptors:
        with suppress(OSError):
            files[each] = os.fstat(each)
    # A test runner saves a copy of each standard stream, and then opens a nameless file to take the stream's place.
    captures = [files[each] for each in (1, 2) if each in files and files[each].st_nlink == 0]
    stand_ins = [each for each, file in files.items() if any(os.path.samestat(file, other) for other in captures)]
    last_stream = max([2, *stand_ins])
    copies = (each for each, file in files.items() if os.path.samestat(file, os.fstat(descriptor)))
    return any(each <= last_stream or os.get_inheritable(each) for each in copies)


def _nobody_accounts_for(path: str, since_ns: int, scope: FileScope) -> bool:
    return writes.recent.opened_ns.get(path, 0) < since_ns and not (writes.is_noise(path, scope) or _is_log(path))


def _is_log(path: str) -> bool:
    handlers = (reference() for reference in tuple(getattr(logging, "_handlerList", ())))
    return any(isinstance(each, logging.FileHandler) and resolve(each.baseFilename) == path for each in handlers)


def files_under(top: str) -> Iterator[str]:
    """Nearest first, since the search is cut short."""
    folders = deque([top])
    while folders:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                yield entry.path
                if entry.is_dir(follow_symlinks=False) and not noise.is_noise("", entry.name, is_folder=True):
                    folders.append(entry.path)
