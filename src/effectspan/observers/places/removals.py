"""Files that native code deleted or renamed. That writes no bytes, and shows only in the time of their folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from effectspan.interruptions import suppress
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.commands.footprint import mentioned_paths
from effectspan.observers.files import unseen, writes
from effectspan.observers.files.scope import FileScope
from effectspan.observers.places.native import birth_ns

MAX_CALLS = 64
_MAX_ENTRIES = 1_000
_MAX_NAMED = 8
_PATHS = (str, PurePath)


class QuietCall(NamedTuple):
    """A tool call in which no patch saw any I/O."""

    tool: str
    start_ns: int
    end_ns: int
    texts: tuple[str, ...]
    """Its arguments, some of which may name files."""


def named_by(arguments: Iterable[object]) -> tuple[str, ...]:
    """Nearly every call pays for this, so lists and dictionaries are not looked into."""
    named: tuple[str, ...] = ()
    for each in arguments:
        if issubclass(type(each), _PATHS) and len(text := str(each)) < 1024 and "/" in text:
            named += (text,)
    return named[:_MAX_NAMED]


def doubt(calls: Sequence[QuietCall], since_ns: int, scope: FileScope) -> Gap | None:
    """A gap if a folder's listing changed during one of the calls, and nothing that was written there explains it."""
    for folder in _folders(calls, scope.cwd):
        with suppress(OSError):
            changed_ns = os.stat(folder).st_mtime_ns
            during = (each for each in calls if each.start_ns - unseen.CLOCK_TICK_NS <= changed_ns <= each.end_ns)
            call = next(during, None) if changed_ns > since_ns else None
            if call and not (writes.is_noise(f"{folder}/file", scope) or _is_explained(folder, changed_ns, since_ns)):
                return Gap(GapCause.UNCONFIRMED_WRITE, f"a file in {folder} was removed or renamed during {call.tool}")
    return None


def _folders(calls: Sequence[QuietCall], cwd: str) -> Iterator[str]:
    named = mentioned_paths({text for call in calls for text in call.texts}, [cwd])
    yield from {each for path in named for each in (path, os.path.dirname(path)) if os.path.isdir(each)}
    yield cwd
    yield from {os.path.dirname(path) for path in islice(unseen.files_under(cwd), _MAX_ENTRIES)} - {cwd}
    yield from filter(os.path.isdir, unseen.entries_of(cwd)[:_MAX_ENTRIES])  # Those that are left empty.


def _is_explained(folder: str, changed_ns: int, since_ns: int) -> bool:
    if birth_ns(folder, os.stat(folder)) >= since_ns - unseen.CLOCK_TICK_NS:
        return True
    if any(os.path.dirname(path) == folder for path in writes.recent.opened_since(since_ns)):
        return True
    entries = unseen.entries_of(folder)[:_MAX_ENTRIES]
    return any(os.lstat(path).st_mtime_ns >= changed_ns - unseen.CLOCK_TICK_NS for path in entries)
