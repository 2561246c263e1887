"""The files that this process's own code writes: what each was just before, and who wrote it."""

import io
import os
import stat
import weakref
from collections.abc import Iterator, KeysView
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import IO, Any, cast

from effectspan import clock
from effectspan.context import operations
from effectspan.context.operations import Operation
from effectspan.faults import Guard
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.files import noise
from effectspan.observers.files.paths import is_within, names_below
from effectspan.observers.files.recent import note_stray
from effectspan.observers.files.recent import recent as recent
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.state import FileState, from_stat, read_before_write, status_of, statuses_of
from effectspan.runtime import runtime

NOT_FILES = ("/dev/null", "/dev/pts/", "/dev/tty", "/proc/", "/sys/")
CONTESTED = Gap(GapCause.OVERLAP, "changed while other work overlapped, and can't be attributed")

_LARGE_FILE = 1 << 20

_Images = dict[str, FileState | None]


@dataclass(slots=True)
class Writes:
    """One operation's part in the process's writes."""

    scope: FileScope | None = None
    before: _Images = field(default_factory=dict)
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
    is_being_removed = any(each.is_foreign_to(operation) and each.has_removed(path) for each in tuple(_removals))
    if is_being_removed or path in writes.foreign:
        return None if operation.may_be_served_by_others else False
    return True if path in writes.before else None


@dataclass(slots=True, eq=False)
class FileWrite:
    """A write that is about to be made, with the before-images of its files."""

    writer: Operation
    ancestry: list[Operation]
    images: _Images

    def succeeded(self, result: object = None) -> None:
        """Put the files down to the writer. `result` is what the call gave, which may be an open file."""
        if not self.writer.is_tool and isinstance(result, io.IOBase):
            _note_handle(next(iter(self.images)), cast(IO[Any], result), self.writer.state(Writes))
        self._tell_own_work()
        if not operations.open_operations.issubset(self.ancestry):
            self._tell_other_work(self.images.keys())

    @contextmanager
    def removing(self) -> Iterator[None]:
        """For a removal of many files. It may stop halfway, and any run may end before it does."""
        self._tell_own_work()
        with ExitStack() as at_the_end:
            at_the_end.callback(_removals.discard, self)
            at_the_end.callback(self._tell_what_has_gone)
            _removals.add(self)
            yield

    def has_removed(self, path: str) -> bool:
        return path in self.images and not status_of(path)

    def is_foreign_to(self, other: Operation) -> bool:
        # A tool call that belongs to no run may be working for any of them, through a queue.
        is_runless = all(each.is_tool for each in (self.writer, *self.writer.ancestors))
        return not (other.is_related_to(self.writer) or (is_runless and other.state(Writes).scope))

    def _tell_own_work(self) -> None:
        self.writer.did_io = True
        for each in self.ancestry:
            writes = each.state(Writes)
            for path, image in self.images.items():
                if self.writer.is_tool:
                    writes.before.setdefault(path, image)
                elif writes.scope and writes.scope.reaches(path):
                    writes.own.add(path)

    def _tell_what_has_gone(self) -> None:
        if not operations.open_operations.issubset(self.ancestry):
            with Guard("observing the removal of a tree"):
                gone = {path: None for path, status in statuses_of(self.images).items() if not status}
                self._tell_other_work(gone.keys())

    def _tell_other_work(self, paths: KeysView[str]) -> None:
        for other in tuple(operations.open_operations):
            theirs = other.find(Writes)
            # Thousands may be open, and few have to do with these paths, so the cheap question comes first.
            if theirs and (theirs.scope or not paths.isdisjoint(theirs.before.keys())) and self.is_foreign_to(other):
                for path in paths:
                    if path in theirs.before or (theirs.scope and theirs.scope.reaches(path)):
                        theirs.foreign.add(path)


_removals = runtime.add("removals under way", set[FileWrite](), reset=set.clear, after_fork=set.clear)


def before_write(paths: list[str], *, removes: bool = False, appends: bool = False) -> FileWrite | None:
    """Take the before-images of files that are about to be written. None if the write is nobody's work."""
    now = clock.time_ns()
    images: _Images = {}
    for path in paths:
        if not path.startswith(NOT_FILES):
            recent.remember(path, now)
            images[path] = None
    if not images or operations.is_bookkeeping():
        return None
    writer = operations.active.get()
    ancestry = writer.open_ancestry() if writer else []
    if writer is None or not ancestry or (writer.is_tool and writer.may_be_a_shared_worker()):
        for path in images:
            note_stray(path, now, existed=os.access(path, os.F_OK))
        return None
    if writer.is_tool:
        writer.did_io = True  # Also if the write fails.
        _take_images(images, writer, ancestry, removes, appends)
    return FileWrite(writer, ancestry, images)


def _take_images(images: _Images, call: Operation, ancestry: list[Operation], removes: bool, appends: bool) -> None:
    """Only the first image counts, so none is taken twice. Contents are left unread where no verdict needs them."""
    known, unread = ancestry[0].state(Writes).before, {}
    for path in images:
        if path in known:
            images[path] = known[path]
        elif status := status_of(path):
            if status.st_size >= _LARGE_FILE and _size_will_do(path, ancestry[1:], appends):
                images[path] = from_stat(status)
            else:
                unread[path] = status
            if not removes and stat.S_ISFIFO(status.st_mode):
                call.add_gap(GapCause.SUBPROCESS, f"wrote to the named pipe {path}")
    if unread:
        images |= read_before_write(unread, removes=removes)


def _size_will_do(path: str, around: list[Operation], appends: bool) -> bool:
    """A log is never compared. An append shows in the size, but a run needs contents to see that it was undone."""
    if noise.is_noise("", path.rpartition("/")[2]):
        return True
    return appends and bool(around) and all(path in each.state(Writes).before for each in around)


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


def credit(operation: Operation, path: str, image: FileState | None, *, instead_of: FileState | None) -> None:
    """Count a file that another process changed for a tool call. `instead_of` is a later image, taken on opening it."""
    writes = operation.state(Writes)
    if path not in writes.before or (instead_of and writes.before[path] is instead_of):
        writes.before[path] = image
    writes.own.add(path)


def is_noise(path: str, scope: FileScope, records: noise.Records | None = None) -> bool:
    """Whether a change to the file is no work, with no scope. One `records` can serve many questions in a row."""
    folder, _, name = path.rpartition("/")
    parent = _quiet_folder(folder, scope.cwd)
    if parent is None or noise.is_noise(parent, name):
        return True
    return scope.excuses(path, records) or (bool(scope.ignore) and any(glob.matches(path) for glob in scope.ignore))


@lru_cache(maxsize=256)
def _quiet_folder(folder: str, cwd: str) -> str | None:
    """Its name, as far as that bears on its files. None if all that it holds is noise."""
    # The folders that hold the working directory say nothing about the work, even if one of them is a cache.
    shared = cwd
    while not is_within(folder or "/", shared) and shared != os.path.dirname(shared):
        shared = os.path.dirname(shared)
    names = ["", *(names_below(shared, folder) or ())]
    return None if any(noise.is_noise(*step, is_folder=True) for step in pairwise(names)) else names[-1]
