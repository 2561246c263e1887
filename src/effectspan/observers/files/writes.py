"""The files that this process's own code writes: the evidence when no scope is declared, and who wrote what."""

import io
import os
import stat
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import IO, Any, cast

from effectspan import clock
from effectspan.context import operations
from effectspan.context.operations import Operation
from effectspan.model.effects import Observation
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.files import noise, scratch
from effectspan.observers.files.paths import file_uri, is_within, names_below
from effectspan.observers.files.recent import Strays, note_stray
from effectspan.observers.files.recent import recent as recent
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.state import (
    CLOCK_TICK_NS,
    UNDECIDED_GAP,
    Change,
    FileChange,
    FileState,
    compare,
    read_again,
    read_before_write,
    stamp_of,
    status_of,
)
from effectspan.observers.git.ignore import IgnoreRules

_NOT_FILES = ("/dev/null", "/dev/pts/", "/dev/tty", "/proc/", "/sys/")
CONTESTED = Gap(GapCause.OVERLAP, "changed while other work overlapped, and can't be attributed")
_TEMPORARY = Gap(GapCause.TEMPORARY_FILE, "was left behind, and may be only a temporary file")
_STRAY = Gap(GapCause.OVERLAP, "was written by a thread that belongs to no tool call")


@dataclass(slots=True)
class Writes:
    """One operation's part in the process's writes."""

    scope: FileScope | None = None
    before: dict[str, FileState | None] = field(default_factory=dict)
    """What its tool calls opened, as it was just before."""
    own: set[str] = field(default_factory=set)
    """What it is known to have altered."""
    foreign: set[str] = field(default_factory=set)
    """What an unrelated run or tool call opened in the meantime."""
    handles: dict[str, "weakref.ref[IO[Any]]"] = field(default_factory=dict)
    """The files that a run's own code opened for writing. A tool call can write to one without opening it."""


def made_by(operation: Operation, path: str) -> bool | None:
    """Whether the operation made a change to the path. None if that can't be told from the writes."""
    writes = operation.state(Writes)
    if path in writes.own:
        return True
    if path in writes.foreign:
        return None if operation.may_be_served_by_others else False
    return True if path in writes.before else None


def before_write(paths: list[str], *, removes: bool = False) -> Callable[[Any], None] | None:
    """Take the before-images of files that are about to be written. If the write succeeds, pass its result on."""
    paths = [path for path in paths if not path.startswith(_NOT_FILES)]
    now = clock.time_ns()
    for path in paths:
        recent.remember(path, now)
    if not paths or operations.is_bookkeeping():
        return None
    writer = operations.active.get()
    ancestry = writer.open_ancestry() if writer else []
    if writer is None or not ancestry or (writer.is_tool and writer.may_be_a_shared_worker()):
        for path in paths:
            note_stray(path, now, existed=os.access(path, os.F_OK))
        return None
    images: dict[str, FileState | None] = dict.fromkeys(paths)
    if writer.is_tool:
        writer.did_io = True  # Also if the write fails.
        known = ancestry[0].state(Writes).before  # Only the first image counts, so a file is read once in a call.
        for path in paths:
            images[path] = known[path] if path in known else _image(path, writer, removes)

    def succeeded(result: Any) -> None:
        if not writer.is_tool and isinstance(result, io.IOBase):
            _note_handle(paths[0], cast(IO[Any], result), writer.state(Writes))
        for path, image in images.items():
            _attribute(path, image, writer, ancestry)

    return succeeded


def _image(path: str, call: Operation, removes: bool) -> FileState | None:
    status = status_of(path)
    if status and stat.S_ISFIFO(status.st_mode) and not removes:
        call.add_gap(GapCause.SUBPROCESS, f"wrote to the named pipe {path}")
    return status and read_before_write(path, status, removes=removes)


def _note_handle(path: str, file: IO[Any], writes: Writes) -> None:
    writes.handles = {known: writes.handles[known] for known in _still_open(writes)} | {path: weakref.ref(file)}


def _still_open(writes: Writes) -> list[str]:
    return [path for path, reference in writes.handles.items() if (file := reference()) and not file.closed]


def may_hold_files(call: Operation) -> bool:
    """Whether earlier work around this call has opened a file that may still be open."""
    return any((writes := each.find(Writes)) and writes.handles for each in call.ancestors)


def doubt_open_files(call: Operation, scope: FileScope) -> None:
    for run in call.ancestors:
        writes = run.find(Writes)
        for path in _still_open(writes) if writes and writes.handles else ():
            if not is_noise(path, scope):
                call.add_gap(
                    GapCause.UNSEEN_WRITE, f"may have written to {path}, which was already open", has_receipt=True
                )


def _attribute(path: str, image: FileState | None, writer: Operation, ancestry: list[Operation]) -> None:
    writer.did_io = True
    for each in ancestry:
        writes = each.state(Writes)
        if writer.is_tool:
            writes.before.setdefault(path, image)
        elif writes.scope and writes.scope.reaches(path):
            writes.own.add(path)
    if len(operations.open_operations) == len(ancestry) and operations.open_operations.issuperset(ancestry):
        return
    # A tool call that belongs to no run may be working for any of them, through a queue.
    runless = all(each.is_tool for each in (writer, *writer.ancestors))
    for other in tuple(operations.open_operations):
        theirs = other.find(Writes)
        if theirs is None or (runless and theirs.scope):
            continue
        concerns_them = path in theirs.before or (theirs.scope and theirs.scope.reaches(path))
        if concerns_them and not other.is_related_to(writer):
            theirs.foreign.add(path)


def credit(operation: Operation, path: str, image: FileState | None, *, instead_of: FileState | None) -> None:
    """Count a file that another process changed for a tool call. `instead_of` is a later image, taken on opening it."""
    writes = operation.state(Writes)
    if path not in writes.before or (instead_of and writes.before[path] is instead_of):
        writes.before[path] = image
    writes.own.add(path)


def observe(owner: Operation, scope: FileScope) -> Observation:
    """The net change of the files that the operation's tool calls opened."""
    recent.settle()
    writes, strays = owner.find(Writes), owner.find(Strays)
    if not (strays or (writes and writes.before)):
        return Observation()
    writes, ignored = owner.state(Writes), IgnoreRules().ignores_path
    suspects = (path for path, existed in sorted((strays or {}).copy().items()) if _has_moved(path, existed, owner))
    gaps = [
        _STRAY.about(path) for path in suspects if not (path in writes.before or is_noise(path, scope) or ignored(path))
    ]
    changes, uncounted, found_now = [], [], _changes(owner, scope)
    for each in (owner, *owner.open_ancestry()) if owner.is_tool else ():
        each.state(Writes).own.update(found.path for found in found_now)
    for found in found_now:
        if not made_by(owner, found.path):
            continue
        if ignored(found.path):
            uncounted.append(file_uri(found.path))
        elif not scratch.only_ignores_an_agent(found.path, writes.before[found.path]):
            changes.append(found)
    return as_evidence(changes, scope) + Observation(gaps=tuple(gaps), uncounted=tuple(uncounted))


def as_evidence(changes: list[FileChange], scope: FileScope) -> Observation:
    """Changes that were seen with no scope. Temporary files are not effects, and leave a gap."""
    undecided = [each for each in changes if each.change is Change.UNDECIDED]
    temporary = scratch.temporary([each.path for each in changes if each.change is Change.CREATED], scope.cwd)
    effects = [each.effect() for each in changes if each.change is not Change.UNDECIDED and each.path not in temporary]
    gaps = [UNDECIDED_GAP.about(each.path) for each in undecided]
    gaps += map(_TEMPORARY.about, sorted(temporary))
    return Observation(effects=tuple(effects), gaps=tuple(gaps), uncounted=tuple(map(file_uri, sorted(temporary))))


def is_noise(path: str, scope: FileScope) -> bool:
    folder, _, name = path.rpartition("/")
    parent = _quiet_folder(folder, scope.cwd)
    if parent is None or noise.is_noise(parent, name):
        return True
    return scope.excuses(path) or any(glob.matches(path) for glob in scope.ignore)


@lru_cache(maxsize=256)
def _quiet_folder(folder: str, cwd: str) -> str | None:
    """Its name, as far as that bears on its files. None if all that it holds is noise."""
    # The folders that hold the working directory say nothing about the work, even if one of them is a cache.
    shared = cwd
    while not is_within(folder or "/", shared) and shared != os.path.dirname(shared):
        shared = os.path.dirname(shared)
    names = ["", *(names_below(shared, folder) or ())]
    return None if any(noise.is_noise(*step, is_folder=True) for step in pairwise(names)) else names[-1]


def _has_moved(path: str, existed: bool, owner: Operation) -> bool:
    """Whether a file with no before-image may have changed during the operation."""
    if path.startswith(_NOT_FILES):
        return False
    status = status_of(path)
    return existed if status is None else status.st_ctime_ns >= owner.started - CLOCK_TICK_NS


class _Found(dict[str, tuple[FileState | None, FileChange, FileScope]]):
    """For a run: each file that a tool call created or deleted, with the image that it was compared with."""


def _changes(owner: Operation, scope: FileScope) -> list[FileChange]:
    earlier, found, unread = (owner, *owner.ancestors)[-1].state(_Found), [], {}
    for path, image in owner.state(Writes).before.copy().items():
        known = None if owner.is_tool else earlier.get(path)
        if known and known[0] is image and known[2] is scope and _is_as_it_was_left(known[1]):
            found.append(known[1])
        elif not is_noise(path, scope):
            unread[path] = image
    for path, after in read_again(unread).items():
        if change := compare(unread[path], after):
            found.append(FileChange(path, change, after))
            if change in (Change.CREATED, Change.DELETED):  # Only for these does no verdict rest on the contents.
                earlier[path] = unread[path], found[-1], scope
            else:
                earlier.pop(path, None)
    return sorted(found)


def _is_as_it_was_left(found: FileChange) -> bool:
    status = status_of(found.path)
    return (status and stamp_of(status)) == (found.after and found.after.stamp)
