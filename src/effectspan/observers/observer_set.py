"""Starts the observers that one run or tool call needs, and merges what they saw."""

from collections.abc import Iterable

from effectspan import faked_files
from effectspan.context.operations import Operation, muted
from effectspan.faults import contain
from effectspan.model.effects import Observation
from effectspan.model.gaps import fault_gap
from effectspan.observers.authors import Scratch
from effectspan.observers.base import Observer, SystemObserver, UsersObserver
from effectspan.observers.commands import lasting
from effectspan.observers.files.watch import FileChanges
from effectspan.observers.git.agent_worktrees import AgentWorktrees
from effectspan.observers.handed_over import HandedOverWork
from effectspan.observers.last_look import LastLook
from effectspan.observers.reported import ReportedWork, may_have_reported
from effectspan.observers.scope import TOOL_CALLS, Scope
from effectspan.observers.state import variables
from effectspan.observers.state.memory import OwnMemory
from effectspan.observers.watched import WatchedCommits, WatchedFiles

_UNDECLARED = Observation((TOOL_CALLS,))


class ObserverSet:
    """The observers of one operation. Call `observe` only while muted, since they do I/O of their own."""

    _files: WatchedFiles | None = None
    _last_look: LastLook | None = None

    def __init__(
        self,
        owner: Operation,
        scope: Scope,
        outer: "ObserverSet | None" = None,
        *,
        users: Iterable[Observer] = (),
        arguments: Iterable[object] = (),
        tool: object = None,
    ) -> None:
        """Reads the world as it is. A tool call passes its `arguments`, its `tool`, and its run's set as `outer`."""
        self.scope = scope
        self._owner = owner
        self._blank = Observation(scope.labels) if scope.labels else _UNDECLARED
        self._of_the_scope: tuple[SystemObserver, ...] = ()
        self._of_a_zero: tuple[SystemObserver, ...] = ()
        """With no scope: those that look for what the others would have missed."""
        if faked_files.are_in_use():
            return
        owner.attach(Scope, scope)
        files = scope.files
        if files.watch or files.expect or files.forbid:
            may_be_idle = tool is not None and not (files.forbid or scope.forbids_all)
            self._files = WatchedFiles(owner, files, outer._files if outer else None, may_be_idle=may_be_idle)
            self._of_the_scope += self._started(self._files)
            if files.watch or files.forbid:
                self._of_the_scope += self._started(WatchedCommits(owner, files, self._files))
            if files.watch and not owner.is_tool:
                self._of_the_scope += (AgentWorktrees(owner, files),)
        for observer in users:
            self._of_the_scope += self._started(UsersObserver(observer))
        if not scope.labels:
            self._last_look = LastLook(owner, files, outer._last_look if outer else None, arguments)
            self._of_a_zero = (self._last_look,)
            if lasting.children and owner.is_tool:
                owner.state(lasting.Intake)
            if tool is not None and not (owner.only_reads or variables.is_self_contained(tool, arguments)):
                self._of_a_zero += self._started(OwnMemory(owner, tool, arguments))

    def observe(self, *, doubt_a_zero: bool = True) -> Observation:
        """What has happened so far. With `doubt_a_zero`, finding nothing is worth a slower second look."""
        if self._last_look:
            self._last_look.doubts_a_zero = doubt_a_zero
        if self._files:
            self._files.doubts_a_zero = doubt_a_zero
        seen = self._blank
        for member in self._members():
            try:
                seen = member.observe(seen)
            except Exception as error:
                gaps = (fault_gap(contain(member.title, error)),)
                is_blind = member.watches_forbidden and self.scope.files.forbid
                seen += Observation(gaps=gaps, blind_forbids=gaps if is_blind else ())
        return seen

    def file_changes(self, *, thorough: bool = True) -> FileChanges:
        """The net changes to the scope's files, for checks."""
        return self._files.changes(thorough=thorough) if self._files else FileChanges()

    def close(self) -> None:
        for member in self._members() if self._owner.has_state else self._of_the_scope:
            member.close()

    def _members(self) -> tuple[SystemObserver, ...]:
        """In the order in which they are asked. Most tool calls report nothing, and so need few."""
        owner, scope = self._owner, self.scope
        if not self._last_look:
            return ReportedWork(owner, scope), *self._of_the_scope
        if not (self._of_the_scope or may_have_reported(owner)):
            return self._of_a_zero
        first = HandedOverWork(owner), ReportedWork(owner, scope)
        return *first, *self._of_the_scope, Scratch(owner, scope), *self._of_a_zero

    def _started(self, member: SystemObserver) -> tuple[SystemObserver, ...]:
        """The member, or nothing and a gap if it fails to start."""
        try:
            with muted():
                member.start()
        except Exception as error:
            self._blank = self._blank.with_gaps(fault_gap(contain(member.title, error)))
            return ()
        return (member,)
