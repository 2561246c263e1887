"""The net change of a scope's files during one run or tool call."""

import os
import threading
from dataclasses import dataclass, field

from effectspan import clock
from effectspan.context.operations import Operation
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.files import noise, scratch
from effectspan.observers.files.outline import TreeOutline
from effectspan.observers.files.paths import is_within
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.state import Change, FileChange, FileState, compare
from effectspan.observers.files.tree import Tree
from effectspan.observers.files.writes import CONTESTED, Writes, made_by
from effectspan.runtime import runtime

_MAX_RIVALS = 256
_EVERYWHERE = FileScope("/", watch=("/",))
_NO_EARLIER_COPY = Gap(GapCause.UNSEEN_WRITE, "was written during the call or just before it, with no scan in between")

_open_watches = runtime.add("open file watches", set["FileWatch"](), after_fork=set.clear)


@dataclass(slots=True)
class FileChanges:
    """The net changes of watched files."""

    changes: list[FileChange] = field(default_factory=list)
    unseen: dict[str, Gap] = field(default_factory=dict)
    """Paths where a change can be neither shown nor ruled out, and why. Each sentence leaves out the path."""
    installed: set[str] = field(default_factory=set)
    """The folders of installed files in which something changed. Those changes are not in `changes`."""


class SharedTree:
    """A run's tree. Its tool calls share it, and each poll is told to all of them."""

    def __init__(self, scope: FileScope, *, inotify: bool = True) -> None:
        self.tree = Tree(scope, inotify=inotify)
        self.lock = threading.RLock()
        self.watches: set[FileWatch] = set()
        self.is_broken = False
        self._outline: TreeOutline | None = None

    def has_the_same_files(self) -> bool:
        """Whether none has come or gone since the last scan. False with inotify, which needs no such shortcut."""
        return bool(self._outline and not self.is_broken and self._outline.holds())

    def poll(self, *, thorough: bool = False) -> None:
        if self.is_broken:
            raise OSError(0, "an earlier scan did not finish")
        self.is_broken = True  # until the poll is through, since one that stops halfway has lost its events
        started = clock.time_ns()
        transitions = self.tree.poll(thorough=thorough)
        if not self.tree.has_events:
            self._outline = TreeOutline([*self.tree.scope.roots(), *self.tree.folders()], started)
        for watch in self.watches:
            watch.record(transitions)
        self.is_broken = False


class FileWatch:
    """One operation's view of a shared tree: what changed since it began, less what other work changed."""

    def __init__(self, shared: SharedTree, owner: Operation, *, is_likely_idle: bool = False) -> None:
        self._shared = shared
        self._owner = owner
        self._scope = shared.tree.scope
        owner.state(Writes).scope = self._scope
        self._states: dict[str, tuple[FileState | None, FileState | None]] = {}
        self._rivals: set[FileScope] = set()
        """The scopes of unrelated work that has been open since the last poll."""
        self._contested: set[str] = set()
        with shared.lock:
            self._skipped_a_scan = is_likely_idle and shared.has_the_same_files()
            if self._skipped_a_scan:
                owner.attach(FileWatch, self)
            elif shared.watches:
                shared.poll()
            shared.watches.add(self)
            _open_watches.add(self)
            for rival in self._open_rivals():
                self._meet(rival)
                rival._meet(self)

    def changes(self, *, thorough: bool = False, was_idle: bool = False) -> FileChanges:
        """What has changed from the start until now. It can be asked again."""
        tree = self._shared.tree
        found, blind = FileChanges(), tree.blind
        with self._shared.lock:
            if not (was_idle and self._skipped_a_scan and self._shared.has_the_same_files()):
                self._shared.poll(thorough=thorough)
            reasons = dict(blind)
            if not self._owner.is_tool:
                reasons |= tree.behind_links()
            states = sorted(self._states.items())
        found.unseen.update({path: Gap(GapCause.UNREADABLE, why) for path, why in reasons.items()})
        records = noise.Records() if states else None
        for path, (before, after) in states:
            change, made = compare(before, after), made_by(self._owner, path)
            is_undated = self._skipped_a_scan and self._may_be_earlier(path, before, after)
            if not (change or is_undated) or made is False or self._scope.excuses(path, records):
                continue
            if not self._scope.names(path) and scratch.only_ignores_an_agent(path, before):
                continue
            top = tree.installed.get(path)
            if top and (top in found.installed or os.path.lexists(top)):  # To remove one altogether is work.
                found.installed.add(top)
            elif is_undated:
                found.unseen[path] = _NO_EARLIER_COPY
            elif change is Change.UNDECIDED:
                found.unseen[path] = tree.undecided_gap(after.size if after else 0)
            elif made is None and path in self._contested:
                found.unseen[path] = CONTESTED
            elif change and not any(is_within(path, unreadable) for unreadable in blind):
                found.changes.append(FileChange(path, change, after))
        return found

    def catch_up(self) -> None:
        """Make the scan that was skipped at the start. If it finds no edit, every later one is the call's."""
        with self._shared.lock:
            if self._skipped_a_scan:
                self._shared.poll()
                self._skipped_a_scan = any(self._may_be_earlier(path, *ends) for path, ends in self._states.items())

    def record(self, transitions: dict[str, tuple[FileState | None, FileState | None]]) -> None:
        rivals = tuple(self._rivals)
        for path, (before, after) in transitions.items():
            self._states[path] = self._states.get(path, (before,))[0], after
            if any(scope.reaches(path) for scope in rivals) and compare(before, after):
                self._contested.add(path)
        if rivals:
            self._rivals.difference_update(rivals)
            for rival in self._open_rivals():
                self._meet(rival)

    def close(self) -> None:
        with self._shared.lock:
            _open_watches.discard(self)
            self._shared.watches.discard(self)
            if not self._shared.watches:
                self._shared.tree.close()

    def _may_be_earlier(self, path: str, before: FileState | None, after: FileState | None) -> bool:
        """Whether the file may have been edited between the last scan and the call. A before-image rules that out."""
        if not (before and after) or (before.stamp == after.stamp and not compare(before, after)):
            return False
        image = self._owner.state(Writes).before.get(path)
        return image is None or image.stamp != before.stamp

    def _open_rivals(self) -> list["FileWatch"]:
        others = (other for other in tuple(_open_watches) if other._owner.is_open)
        return [other for other in others if not other._owner.is_related_to(self._owner)]

    def _meet(self, rival: "FileWatch") -> None:
        if not rival._owner.only_reads:
            self._rivals.add(rival._scope if len(self._rivals) < _MAX_RIVALS else _EVERYWHERE)
