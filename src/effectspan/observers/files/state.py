"""What a file is at one moment, and whether two such moments differ."""

import errno
import hashlib
import os
import stat
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from effectspan import clock
from effectspan.interruptions import pass_on
from effectspan.model.effects import Effect
from effectspan.model.gaps import Gap
from effectspan.model.values import EffectKind, GapCause
from effectspan.observers.files import reader, reading
from effectspan.observers.files.paths import file_uri

MAX_HASHED_FILE = 256 << 20
MAX_HASHED_AT_ONCE = 2 << 30
CLOCK_TICK_NS = 10**7  # File times come from a clock that may be this far behind.
_SMALL_FILE = 1 << 14
_COARSEST_CLOCK_NS = 2 * 10**9  # FAT's
_EMPTY_SHA256 = hashlib.sha256().hexdigest()
GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)

# Tests replace this to give every file a coarse clock.
lstat = os.lstat


class Change(StrEnum):
    CREATED = "created"
    MODIFIED = "modified"
    DELETED = "deleted"
    UNDECIDED = "undecided"
    """It was written, but without its contents we can't tell whether they differ."""


class FileState(NamedTuple):
    is_link: bool
    executable: bool
    size: int
    stamp: int
    """A hash of the stat fields that any write changes, if the clock has moved."""
    settled: bool
    """See `is_settled`."""
    sha256: str = ""
    blob_ids: tuple[str, ...] = ()

    @property
    def is_unread(self) -> bool:
        """Whether there is no id of its contents to compare with."""
        return not (self.sha256 or self.blob_ids)


def status_of(path: str) -> os.stat_result | None:
    """None if it is missing or out of reach. A link is not followed."""
    try:
        return lstat(path)
    except OSError:
        pass_on()
        return None


def statuses_of(paths: Iterable[str]) -> dict[str, os.stat_result | None]:
    """The same for many. Nothing more is asked about a folder that is gone, since a failed call costs the most."""
    statuses, is_gone = {}, dict[str, bool]()
    for path in paths:
        folder = path.rpartition("/")[0]
        status = statuses[path] = None if is_gone.get(folder) else status_of(path)
        if status is None and folder not in is_gone:
            is_gone[folder] = status_of(folder + "/") is None
    return statuses


def stamp_of(status: os.stat_result) -> int:
    return hash((status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino, status.st_dev))


def is_settled(status: os.stat_result, now_ns: int) -> bool:
    """Whether the last write was so long ago that another must change the stamp."""
    return now_ns - max(status.st_mtime_ns, status.st_ctime_ns) > _COARSEST_CLOCK_NS


def from_stat(status: os.stat_result, blob_id: str | None = None, *, sha256: str = "") -> FileState | None:
    """A file's state, without reading it. Only regular files and links have one."""
    is_link = stat.S_ISLNK(status.st_mode)
    if not (is_link or stat.S_ISREG(status.st_mode)):
        return None
    executable = not is_link and bool(status.st_mode & 0o111)
    settled = is_settled(status, clock.time_ns())
    return FileState(
        is_link, executable, status.st_size, stamp_of(status), settled, sha256, (blob_id,) if blob_id else ()
    )


def with_contents(
    unread: dict[str, FileState], git_algorithms: dict[str, str], most_bytes: int | None = None
) -> dict[str, FileState | None]:
    """Add digests, smallest file first, as far as the limits allow. A file that has vanished becomes None."""
    states: dict[str, FileState | None] = dict(unread)
    requests, budget = [], most_bytes or MAX_HASHED_AT_ONCE
    for path, state in sorted(unread.items(), key=lambda item: item[1].size):
        if state.is_link:
            states[path] = _with_target(path, state)
        elif state.size == 0:
            states[path] = state._replace(sha256=_EMPTY_SHA256)
        elif state.size <= min(MAX_HASHED_FILE, budget):
            budget -= state.size
            requests.append((path, git_algorithms.get(path, ""), min(2 * state.size + 4096, MAX_HASHED_FILE)))
    for (path, _, _), answer in zip(requests, reader.digests(requests), strict=True):
        if not isinstance(answer, int):
            states[path] = FileState(*unread[path][:5], *answer)
        elif answer in GONE:
            states[path] = None
    return states


def _with_target(path: str, state: FileState) -> FileState | None:
    try:
        return state._replace(sha256=hashlib.sha256(os.readlink(os.fsencode(path))).hexdigest())
    except OSError:
        pass_on()
        return None


def read_states(paths: Iterable[str], most_bytes: int | None = None) -> dict[str, FileState | None]:
    return _read(statuses_of(paths), {}, most_bytes)


def read_before_write(statuses: dict[str, os.stat_result], *, removes: bool) -> dict[str, FileState | None]:
    # The host's locks on a file that is about to be gone don't matter, so one small file can spare the reader process.
    if removes and len(statuses) == 1:
        ((path, status),) = statuses.items()
        if stat.S_ISREG(status.st_mode) and status.st_nlink == 1 and status.st_size <= _SMALL_FILE:
            (answer,) = reading.digests([(os.fsencode(path), "", 2 * _SMALL_FILE)])
            if not isinstance(answer, int):
                return {path: from_stat(status, sha256=answer[0])}
    return _read(statuses, {}, None)


def read_again(
    statuses: dict[str, os.stat_result | None], images: dict[str, FileState | None]
) -> dict[str, FileState | None]:
    """The files as they are now. One whose earlier image has only git's id is hashed git's way too."""
    ids = {path: image.blob_ids[0] for path, image in images.items() if image and image.blob_ids}
    return _read(statuses, {path: "sha1" if len(ids[path]) == 40 else "sha256" for path in ids}, None)


def _read(
    statuses: Mapping[str, os.stat_result | None], git_algorithms: dict[str, str], most_bytes: int | None
) -> dict[str, FileState | None]:
    present = {path: state for path, status in statuses.items() if status and (state := from_stat(status))}
    return dict.fromkeys(statuses) | with_contents(present, git_algorithms, most_bytes)


def compare(before: FileState | None, after: FileState | None) -> Change | None:
    if before is None or after is None:
        return None if before is after else Change.CREATED if before is None else Change.DELETED
    if (before.is_link, before.executable, before.size) != (after.is_link, after.executable, after.size):
        return Change.MODIFIED
    if before.sha256 and after.sha256:
        return None if before.sha256 == after.sha256 else Change.MODIFIED
    if before.blob_ids and after.blob_ids:
        return Change.MODIFIED if set(before.blob_ids).isdisjoint(after.blob_ids) else None
    return None if before.stamp == after.stamp else Change.UNDECIDED


@dataclass(slots=True)
class FileChange:
    path: str
    change: Change
    after: FileState | None
    _effect: Effect | None = field(default=None, init=False, repr=False, compare=False)

    def effect(self) -> Effect:
        """It is made once, for a tool call and its run."""
        if self._effect is None:
            digest = self.after.sha256 if self.after else ""
            self._effect = Effect(EffectKind.FILE, file_uri(self.path), str(self.change), digest=digest)
        return self._effect


UNDECIDED_GAP = Gap(GapCause.UNREADABLE, "was written, but is too large or unreadable to compare")
