"""The files that this process's own code writes: the evidence when no scope is declared, and who wrote what."""

import io
import os
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, cast

from effectspan.context import operations
from effectspan.context.operations import Operation
from effectspan.model.effects import Observation
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.files import noise, scratch
from effectspan.observers.files.paths import file_uri, is_within, names_below
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.state import (
    UNDECIDED_GAP,
    Change,
    FileChange,
    FileState,
    compare,
    read_again,
    read_states,
)
from effectspan.observers.git.ignore import IgnoreRules
from effectspan.runtime import runtime

_NOT_FILES = ("/dev/null", "/dev/pts/", "/dev/tty", "/proc/", "/sys/")
_MAX_RECENT = 4096
CONTESTED = Gap(GapCause.OVERLAP, "changed while other work overlapped, and can't be attributed")
_TEMPORARY = Gap(GapCause.TEMPORARY_FILE, "was left behind, and may be only a temporary file")
_STRAY = Gap(GapCause.OVERLAP, "was written by a thread that belongs to no tool call")


@dataclass(slots=True)
class RecentWrites:
    """When each of the last few paths was opened for writing, by anyone in this process."""

    opened_ns: dict[str, int] = field(default_factory=dict)
    latest_ns: int = 0

    def remember(self, path: str) -> None:
        if len(self.opened_ns) >= _MAX_RECENT:
            self.opened_ns.clear()
        self.opened_ns[path] = self.latest_ns = time.time_ns()


recent = runtime.add("recent writes", RecentWrites())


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
    stray: dict[str, FileState | None] = field(default_factory=dict)
    """What a thread with no context opened in the meantime, perhaps on its behalf."""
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


def before_write(paths: list[str]) -> Callable[[Any], None] | None:
    """Take the before-images of files that are about to be written. If the write succeeds, pass its result on."""
    paths = [path for path in paths if not path.startswith(_NOT_FILES)]
    for path in paths:
        recent.remember(path)
    if not paths or operations.is_bookkeeping():
        return None
    context = operations.active.get()
    writer = context if context and context.open_ancestry() else None
    if writer and writer.is_tool and writer.may_be_a_shared_worker():
        writer = None
    wanted = writer.is_tool if writer else any(each.is_tool for each in tuple(operations.open_operations))
    with operations.muted():
        images = read_states(paths) if wanted else dict.fromkeys(paths)

    def succeeded(result: Any) -> None:
        if writer and not writer.is_tool and isinstance(result, io.IOBase):
            _note_handle(paths[0], cast(IO[Any], result), writer.state(Writes))
        for path, image in images.items():
            if writer and writer.is_tool and image is None and Path(path).is_fifo():
                writer.add_gap(GapCause.SUBPROCESS, f"wrote to the named pipe {path}")
            if writer:
                _attribute(path, image, writer)
            elif wanted:
                _note_stray(path, image)

    return succeeded


def _note_handle(path: str, file: IO[Any], writes: Writes) -> None:
    writes.handles = {known: writes.handles[known] for known in _still_open(writes)} | {path: weakref.ref(file)}


def _still_open(writes: Writes) -> list[str]:
    return [path for path, reference in writes.handles.items() if (file := reference()) and not file.closed]


def doubt_open_files(call: Operation, scope: FileScope) -> None:
    for run in call.ancestors:
        writes = run.find(Writes)
        for path in _still_open(writes) if writes and writes.handles else ():
            if not is_noise(path, scope):
                call.add_gap(
                    GapCause.UNSEEN_WRITE, f"may have written to {path}, which was already open", has_receipt=True
                )


def _attribute(path: str, image: FileState | None, writer: Operation) -> None:
    writer.did_io = True
    for each in writer.open_ancestry():
        writes = each.state(Writes)
        if writer.is_tool:
            writes.before.setdefault(path, image)
        elif writes.scope and writes.scope.reaches(path):
            writes.own.add(path)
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


def _note_stray(path: str, image: FileState | None) -> None:
    for call in tuple(operations.open_operations):
        if call.is_tool and not call.only_reads:
            for each in call.open_ancestry():
                each.state(Writes).stray.setdefault(path, image)


def observe(owner: Operation, scope: FileScope) -> Observation:
    """The net change of the files that the operation's tool calls opened."""
    writes = owner.find(Writes)
    if writes is None or not (writes.before or writes.stray):
        return Observation()
    ignored = IgnoreRules().ignores_path
    strays = (found.path for found in _changes(writes.stray, scope) if found.path not in writes.before)
    gaps = [_STRAY.about(path) for path in strays if not ignored(path)]
    changes, uncounted = [], []
    for found in _changes(writes.before, scope):
        if owner.is_tool:
            for each in (owner, *owner.open_ancestry()):
                each.state(Writes).own.add(found.path)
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
    temporary = {
        each.path for each in changes if each.change is Change.CREATED and scratch.is_temporary(each.path, scope.cwd)
    }
    effects = [each.effect() for each in changes if each.change is not Change.UNDECIDED and each.path not in temporary]
    gaps = [UNDECIDED_GAP.about(each.path) for each in undecided]
    gaps += map(_TEMPORARY.about, sorted(temporary))
    return Observation(effects=tuple(effects), gaps=tuple(gaps), uncounted=tuple(map(file_uri, sorted(temporary))))


def is_noise(path: str, scope: FileScope) -> bool:
    # The folders that hold the working directory say nothing about the work, even if one of them is a cache.
    shared = scope.cwd
    while not is_within(path, shared) and shared != os.path.dirname(shared):
        shared = os.path.dirname(shared)
    if noise.is_noisy_path(names_below(shared, path) or [os.path.basename(path)]):
        return True
    return scope.excuses(path) or any(glob.matches(path) for glob in scope.ignore)


def _changes(images: dict[str, FileState | None], scope: FileScope) -> list[FileChange]:
    before = {path: image for path, image in images.copy().items() if not is_noise(path, scope)}
    after = read_again(before)
    changes = ((path, compare(image, after[path])) for path, image in sorted(before.items()))
    return [FileChange(path, change, after[path]) for path, change in changes if change]
