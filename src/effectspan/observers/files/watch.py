"""The net change of a scope's files during one run or tool call."""

import os
import threading
from dataclasses import dataclass, field

from effectspan.context.operations import Operation
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.files import noise, scratch
from effectspan.observers.files.paths import is_within
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.state import Change, FileChange, FileState, compare
from effectspan.observers.files.tree import Tree
from effectspan.observers.files.writes import CONTESTED, Writes, made_by
from effectspan.runtime import runtime

_MAX_RIVALS = 256
_EVERYWHERE = FileScope("/", watch=("/",))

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

    def poll(self, *, thorough: bool = False) -> None:
        if self.is_broken:
            raise OSError(0, "an earlier scan did not finish")
        self.is_broken = True  # until the poll is through, since one that stops halfway has lost its events
        transitions = self.tree.poll(thorough=thorough)
        for watch in self.watches:
            watch.record(transitions)
        self.is_broken = False


class FileWatch:
    """One operation's view of a shared tree: what changed since it began, less what other work changed."""

    def __init__(self, shared: SharedTree, owner: Operation) -> None:
        self._shared = shared
        self._owner = owner
        self._scope = shared.tree.scope
        owner.state(Writes).scope = self._scope
        self._states: dict[str, tuple[FileState | None, FileState | None]] = {}
        self._rivals: set[FileScope] = set()
        """The scopes of unrelated work that has been open since the last poll."""
        self._contested: set[str] = set()
        with shared.lock:
            if shared.watches:
                shared.poll()
            shared.watches.add(self)
            _open_watches.add(self)
            for rival in self._open_rivals():
                self._meet(rival)
                rival._meet(self)

    def changes(self, *, thorough: bool = False) -> FileChanges:
        """What has changed from the start until now. It can be asked again."""
        tree = self._shared.tree
        found, blind = FileChanges(), tree.blind
        with self._shared.lock:
            self._shared.poll(thorough=thorough)
            reasons = dict(blind)
            if not self._owner.is_tool:
                reasons |= tree.behind_links()
            states = sorted(self._states.items())
        found.unseen.update({path: Gap(GapCause.UNREADABLE, why) for path, why in reasons.items()})
        records = noise.Records() if states else None
        for path, (before, after) in states:
            change, made = compare(before, after), made_by(self._owner, path)
            if not change or made is False or self._scope.excuses(path, records):
                continue
            if not self._scope.names(path) and scratch.only_ignores_an_agent(path, before):
                continue
            top = tree.installed.get(path)
            if top and (top in found.installed or os.path.lexists(top)):  # To remove one altogether is work.
                found.installed.add(top)
            elif change is Change.UNDECIDED:
                found.unseen[path] = tree.undecided_gap(after.size if after else 0)
            elif made is None and path in self._contested:
                found.unseen[path] = CONTESTED
            elif not any(is_within(path, unreadable) for unreadable in blind):
                found.changes.append(FileChange(path, change, after))
        return found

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

    def _open_rivals(self) -> list["FileWatch"]:
        others = (other for other in tuple(_open_watches) if other._owner.is_open)
        return [other for other in others if not other._owner.is_related_to(self._owner)]

    def _meet(self, rival: "FileWatch") -> None:
        if not rival._owner.only_reads:
            self._rivals.add(rival._scope if len(self._rivals) < _MAX_RIVALS else _EVERYWHERE)
