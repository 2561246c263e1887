"""The net change of the files that tool calls opened, which is the evidence when no scope is declared."""

import os
from typing import NamedTuple

from effectspan.context.operations import Operation
from effectspan.model.effects import Observation
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.files import noise, scratch
from effectspan.observers.files.paths import file_uri
from effectspan.observers.files.recent import Strays, recent
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.state import (
    CLOCK_TICK_NS,
    UNDECIDED_GAP,
    Change,
    FileChange,
    FileState,
    compare,
    from_stat,
    read_again,
    stamp_of,
    status_of,
    statuses_of,
)
from effectspan.observers.files.writes import NOT_FILES, Writes, is_noise, made_by
from effectspan.observers.git.ignore import IgnoredFrom

_TEMPORARY = Gap(GapCause.TEMPORARY_FILE, "was left behind, and may be only a temporary file")
_STRAY = Gap(GapCause.OVERLAP, "was written by a thread that belongs to no tool call")
_COMES_OR_GOES = (Change.CREATED, Change.DELETED)


def observe(owner: Operation, scope: FileScope) -> Observation:
    recent.settle()
    writes, strays = owner.find(Writes), owner.find(Strays)
    if not (strays or (writes and writes.before)):
        return Observation()
    writes, ignored = owner.state(Writes), IgnoredFrom(scope.cwd)
    suspects = (path for path, existed in sorted((strays or {}).copy().items()) if _has_moved(path, existed, owner))
    gaps = [
        _STRAY.about(path)
        for path in suspects
        if not (path in writes.before or is_noise(path, scope) or path in ignored)
    ]
    changes, uncounted, found = [], [], _changes(owner, scope)
    for each in (owner, *owner.open_ancestry()) if owner.is_tool else ():
        each.state(Writes).own.update(found)
    for path in sorted(found):
        if not (path in writes.own or made_by(owner, path)):
            continue
        if path in ignored:
            uncounted.append(file_uri(path))
        elif not scratch.only_ignores_an_agent(path, writes.before[path]):
            changes.append(found[path])
    return as_evidence(changes, scope) + Observation(gaps=tuple(gaps), uncounted=tuple(uncounted))


def as_evidence(changes: list[FileChange], scope: FileScope) -> Observation:
    """Changes that were seen with no scope. Temporary files are not effects, and leave a gap."""
    undecided = [each for each in changes if each.change is Change.UNDECIDED]
    temporary = scratch.temporary([each.path for each in changes if each.change is Change.CREATED], scope.cwd)
    effects = [each.effect() for each in changes if each.change is not Change.UNDECIDED and each.path not in temporary]
    gaps = [UNDECIDED_GAP.about(each.path) for each in undecided]
    gaps += map(_TEMPORARY.about, sorted(temporary))
    return Observation(effects=tuple(effects), gaps=tuple(gaps), uncounted=tuple(map(file_uri, sorted(temporary))))


def _has_moved(path: str, existed: bool, owner: Operation) -> bool:
    """Whether a file with no before-image may have changed during the operation."""
    if path.startswith(NOT_FILES):
        return False
    status = status_of(path)
    return existed if status is None else status.st_ctime_ns >= owner.started - CLOCK_TICK_NS


class _KnownChange(NamedTuple):
    image: FileState | None
    scope: FileScope
    change: FileChange

    def stands(self, image: FileState | None, scope: FileScope, status: os.stat_result | None) -> bool:
        """Whether it answers the same question, about a file that is as it was left."""
        after = self.change.after
        return image is self.image and scope is self.scope and (status and stamp_of(status)) == (after and after.stamp)


class _KnownChanges(dict[str, _KnownChange]):
    """The files that a run's tool calls created or deleted. No verdict rests on their contents, so it reuses these."""


def _has_grown_unread(image: FileState | None, status: os.stat_result) -> bool:
    return image is not None and image.is_unread and status.st_size > image.size


def _changes(owner: Operation, scope: FileScope) -> dict[str, FileChange]:
    images, earlier = owner.state(Writes).before.copy(), owner.root.state(_KnownChanges)
    records, found, unread, unhashed = noise.Records(), {}, {}, {}
    for path, status in statuses_of(images).items():
        known = None if owner.is_tool else earlier.get(path)
        if known and known.stands(images[path], scope, status):
            found[path] = known.change
        elif is_noise(path, scope, records):
            continue
        elif status and owner.is_tool and owner is not owner.root and _has_grown_unread(images[path], status):
            unhashed[path] = from_stat(status)  # Its size shows the change, and its run will take its digest.
        else:
            unread[path] = status
    for path, after in (unhashed | read_again(unread, images)).items():
        if change := compare(images[path], after):
            found[path] = FileChange(path, change, after)
            if change in _COMES_OR_GOES:
                earlier[path] = _KnownChange(images[path], scope, found[path])
            else:
                earlier.pop(path, None)
    return found
