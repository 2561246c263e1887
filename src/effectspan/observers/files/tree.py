"""The files of a scope, kept current. Inotify or a scan nominates paths, and their contents decide.

Each file first gets a content id: from git's index if it is clean there, and otherwise by hashing. Installed files, and
the largest ones of a large tree, get none, and are compared by size and time.

With inotify, a tool call then costs the same in a tree of any size. Where inotify is missing, overflows or runs out,
each look is a scan. It misses writes through a memory map or an outside hard link, so a run is scanned in full before a
zero or a `forbid` is trusted.
"""

import errno
import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from effectspan.interruptions import pass_on
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.files import mapped, progress, state
from effectspan.observers.files.inotify import ExhaustedError, Inotify, open_inotify
from effectspan.observers.files.paths import is_within, resolve
from effectspan.observers.files.scope import FileScope, Region
from effectspan.observers.files.state import FileState
from effectspan.observers.git.ignore import IgnoreRules

MAX_FILES = 2_000_000
MAX_HASHED_UNASKED = 256 << 20
"""How much the first scan reads of files that no declaration matches. The agent waits for it."""

_BATCH_BYTES = 8 << 20
_NOT_READ = Gap(GapCause.UNSEEN_WRITE, "was written at the same size, and was too large to be read before the run")
_NEVER_READ = Gap(GapCause.UNCONFIRMED_WRITE, "was written at the same size, and is too large to compare")

Transitions = dict[str, tuple[FileState | None, FileState | None]]
"""By path: the state at the last poll, and the state now."""


class Budget(NamedTuple):
    """The most that one poll may cost."""

    entries: int
    """Past it, the poll raises `OverBudgetError`."""
    hashed_bytes: int
    """Past it, files are compared by size and time."""


class OverBudgetError(Exception):
    """The tree is too large to keep."""


class _Folder:
    __slots__ = ("files", "folders", "identity", "is_live", "region")

    def __init__(self, region: Region) -> None:
        self.region = region
        self.identity = (0, 0)
        self.is_live = True
        self.files: dict[str, FileState] = {}
        self.folders: dict[str, _Folder] = {}


class Tree:
    def __init__(self, scope: FileScope, *, inotify: bool = True, budget: Budget | None = None) -> None:
        self.scope = scope
        self._budget = budget
        self._listed = 0
        self.blind: dict[str, str] = {}
        """Paths that could not be read at some point, and why. Nothing under them can be compared."""
        self.installed: dict[str, str] = {}
        """For each path that has changed in an installed folder, and that no declaration matches: that folder."""
        self._inotify: Inotify[_Folder] | None = open_inotify() if inotify else None
        self._first_scan = True
        self._file_count = 0
        self._unlisted: list[_Folder] = []
        self._unread: dict[str, tuple[_Folder, str, FileState]] = {}
        self._transitions: Transitions = {}
        self._git_algorithms: dict[str, str] = {}
        self._link_targets: dict[str, int | None] = {}
        self._saw_hard_link = False
        self._mapped: set[str] = set()
        self._least_left_unread = state.MAX_HASHED_FILE
        """The size from which the first scan left files unread."""
        self._progress = progress.Progress()
        try:
            with progress.published(self._progress):
                self._scan_first()
        except BaseException:
            self.close()
            raise

    @property
    def has_events(self) -> bool:
        return self._inotify is not None

    def poll(self, *, thorough: bool = False) -> Transitions:
        """Inotify misses writes through a memory map or another hard link. A `thorough` poll doesn't."""
        nominated = self._inotify.drain() if self._inotify else None
        self._saw_hard_link, self._listed = False, 0
        self._mapped = mapped.writable_files() if thorough and not self._first_scan else set()
        for folder, name in nominated or ():
            if folder.is_live and name:
                self._refresh(folder, name, nominated=True)
            elif folder.is_live:
                self._unlisted.append(folder)
        everything = thorough or nominated is None or self._saw_hard_link
        for holder, name in self._roots:
            self._refresh(holder, name, descend=everything)
        if self._unlisted or self._unread:
            self._finish_scan()
        transitions, self._transitions = self._transitions, {}
        return transitions

    def folders(self) -> Iterator[str]:
        """Their paths, as of the last poll."""
        pending = [folder for holder, _ in self._roots for folder in holder.folders.values()]
        while pending:
            folder = pending.pop()
            yield folder.region.prefix
            pending += folder.folders.values()

    def behind_links(self) -> dict[str, str]:
        """What may have changed where we don't watch, because a declared path leads through a link."""
        found = {led_to: "leads elsewhere now" for path, led_to in self.scope.anchors if resolve(path) != led_to}
        written = (link for link, stamp in self._link_targets.items() if _target_stamp(link) != stamp)
        return found | dict.fromkeys(written, "is a link to a file that was written")

    def undecided_gap(self, size: int) -> Gap:
        """Why we can't tell whether a file of this size changed when it was written."""
        if size > state.MAX_HASHED_FILE:
            return _NEVER_READ
        return _NOT_READ if size >= self._least_left_unread else state.UNDECIDED_GAP

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
            self._inotify = None

    def _scan_first(self) -> None:
        rules: dict[str, IgnoreRules | None] = {root: IgnoreRules.for_root(root) for root in self.scope.watch}
        # A root may not exist yet, or be replaced, so each is an entry of a holder that is never listed.
        self._roots = [
            (_Folder(Region(self.scope, os.path.dirname(root), rules)), os.path.basename(root))
            for root in self.scope.roots()
        ]
        self.poll(thorough=True)
        self._first_scan = False
        for each in rules.values():
            if each and each.repository:
                each.repository.index.forget_ids()

    def _finish_scan(self) -> None:
        while self._unlisted:
            if (folder := self._unlisted.pop()).is_live:
                self._list(folder)
        unread, self._unread = self._unread, {}
        paths = self._worth_reading(unread)
        self._progress.to_read = sum(unread[path][2].size for path in paths)
        read: dict[str, FileState | None] = {}
        for batch in _batches({path: unread[path][2] for path in paths}):
            for path in batch:
                folder, name, _ = unread[path]
                self._note_git_algorithm(path, folder, folder.files.get(name))
            read |= state.with_contents(batch, self._git_algorithms)
            self._progress.read += sum(each.size for each in batch.values())
        for path, (folder, name, found) in unread.items():
            if folder.is_live:
                self._set(folder, name, read.get(path, found))

    def _worth_reading(self, unread: dict[str, tuple[_Folder, str, FileState]]) -> list[str]:
        """The files whose contents fit the budget, smallest first."""
        left = self._budget.hashed_bytes if self._budget else state.MAX_HASHED_AT_ONCE
        left_unasked = MAX_HASHED_UNASKED if self._first_scan else left
        paths = []
        for path, (folder, _, found) in sorted(unread.items(), key=lambda item: item[1][2].size):
            size = 0 if found.is_link else found.size
            fits = size <= min(left, state.MAX_HASHED_FILE) and (size <= left_unasked or folder.region.declares(path))
            if fits:
                paths.append(path)
                left, left_unasked = left - size, max(0, left_unasked - size)
            elif self._first_scan:
                self._least_left_unread = min(self._least_left_unread, size)
        return paths

    def _list(self, folder: _Folder) -> None:
        prefix = folder.region.prefix
        if self._inotify:
            try:
                self._inotify.watch(prefix, folder)  # before listing, so that nothing falls between the two
            except ExhaustedError:
                self.close()
        try:
            names = os.listdir(prefix)
        except OSError as error:
            pass_on()
            if error.errno not in state.GONE:
                self._go_blind(prefix.rstrip("/"), error)
                return
            names = []
        self._listed += len(names)
        if self._budget and self._listed > self._budget.entries:
            raise OverBudgetError
        if not (folder.files or folder.folders):
            folder.region.recognise(names)
        for name in (folder.files.keys() | folder.folders.keys()).union(names):
            self._refresh(folder, name)

    def _refresh(self, folder: _Folder, name: str, *, nominated: bool = False, descend: bool = True) -> None:
        path = folder.region.prefix + name
        try:
            status = state.lstat(path)
        except OSError as error:
            pass_on()
            if error.errno not in state.GONE:
                self._go_blind(path, error)
                return
            status = None
        if status is not None and stat.S_ISDIR(status.st_mode):
            self._set(folder, name, None)
            self._refresh_folder(folder, name, status, descend)
            return
        if name in folder.folders:
            self._drop(folder.folders.pop(name))
        if status is None:
            self._set(folder, name, None)
            return
        known = folder.files.get(name)
        if known and known.stamp == state.stamp_of(status):
            is_trusted = known.settled and not (nominated or path in self._mapped)
            if is_trusted or known.is_unread:
                return
        self._saw_hard_link |= status.st_nlink > 1 and nominated
        if known or folder.region.includes(name):
            self._refresh_file(folder, name, status)

    def _refresh_file(self, folder: _Folder, name: str, status: os.stat_result) -> None:
        region, blob_id = folder.region, None
        path, rules = region.prefix + name, region.rules
        if self._first_scan:
            self._progress.files += 1
            if stat.S_ISLNK(status.st_mode):
                if self.scope.matches_by_wildcard(path):
                    self._link_targets[path] = _target_stamp(path)
            elif rules and rules.repository and stat.S_ISREG(status.st_mode):
                blob_id = rules.repository.blob_id(path, status)
        found = state.from_stat(status, blob_id)
        if found is None or blob_id or (region.installed_in and not found.is_link and not region.declares(path)):
            self._set(folder, name, found)
        else:
            self._unread[path] = folder, name, found
        if self._file_count + len(self._unread) > MAX_FILES:
            raise OSError(errno.E2BIG, f"more than {MAX_FILES:,} files are in scope")

    def _refresh_folder(self, parent: _Folder, name: str, status: os.stat_result, descend: bool) -> None:
        folder = parent.folders.get(name)
        if folder is None:
            region = parent.region.enter(name, first_scan=self._first_scan)
            if region is None:
                return
            folder = parent.folders[name] = _Folder(region)
        identity = status.st_dev, status.st_ino
        if descend or identity != folder.identity:
            folder.identity = identity
            self._unlisted.append(folder)

    def _drop(self, top: _Folder) -> None:
        pending = [top]
        while pending:
            folder = pending.pop()
            folder.is_live = False
            if self._inotify:
                self._inotify.unwatch(folder)
            for name in list(folder.files):
                self._set(folder, name, None)
            pending += folder.folders.values()

    def _set(self, folder: _Folder, name: str, new: FileState | None) -> None:
        old = folder.files.pop(name, None)
        if new is not None:
            folder.files[name] = new
        self._file_count += (new is not None) - (old is not None)
        if old != new and not self._first_scan:
            path = folder.region.prefix + name
            self._note_git_algorithm(path, folder, old)
            if folder.region.installed_in and not folder.region.declares(path):
                self.installed[path] = folder.region.installed_in
            self._transitions[path] = self._transitions.get(path, (old,))[0], new

    def _note_git_algorithm(self, path: str, folder: _Folder, known: FileState | None) -> None:
        """A file that we know only by its blob id has to be hashed git's way from now on."""
        rules = folder.region.rules
        if known and known.blob_ids and rules and rules.repository:
            self._git_algorithms[path] = rules.repository.index.algorithm

    def _go_blind(self, path: str, error: OSError) -> None:
        if not any(is_within(path, known) for known in self.blind):
            self.blind[path] = f"can't be read ({error.strerror})"


def _batches(states: dict[str, FileState]) -> Iterator[dict[str, FileState]]:
    """Parts that each take a moment to read, so that progress can be told between them."""
    batch, size = {}, 0
    for path, each in states.items():
        batch[path] = each
        size += each.size + 4096
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def _target_stamp(link: str) -> int | None:
    return state.stamp_of(os.stat(link)) if os.path.isfile(link) else None
