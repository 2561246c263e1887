"""What the patches on libraries reported while tool calls ran."""

from effectspan.context import displacement
from effectspan.context.operations import Operation
from effectspan.model.access import ToolAccess
from effectspan.model.effects import Observation
from effectspan.model.gaps import Reach
from effectspan.observers import libraries
from effectspan.observers.base import SystemObserver
from effectspan.observers.files import writes
from effectspan.observers.scope import Scope


class ReportedWork(SystemObserver):
    """With no scope, all of it counts. With one, only what is on a declared system does."""

    title = "observing tool calls"

    def __init__(self, owner: Operation, scope: Scope) -> None:
        self._owner = owner
        self._scope = scope

    def observe(self, seen: Observation) -> Observation:
        owner, scope = self._owner, self._scope
        if not owner.is_tool or owner.access is ToolAccess.WRITE:  # Only these are flagged for a zero.
            displacement.check()
        if scope.labels:
            return seen + self._in_declared_scope()
        if owner.is_tool:
            writes.doubt_open_files(owner, scope.files)
        if owner.find(writes.Writes):
            seen += writes.observe(owner, scope.files)
        if owner.effects or owner.gaps or libraries.faults:
            seen += Observation(effects=tuple(owner.effects), gaps=(*owner.gaps, *libraries.faults))
        return seen

    def _in_declared_scope(self) -> Observation:
        owner, systems = self._owner, self._scope.systems
        written = writes.observe(owner, self._scope.files)
        found = [(each, any(covers(each) for covers in systems)) for each in (*written.effects, *owner.effects)]
        # Checks read a system back for the whole run, and never for one tool call.
        reach = Reach.TOOL_CALLS if owner.is_tool and systems else Reach.ZERO
        return Observation(
            effects=tuple(effect for effect, counts in found if counts),
            gaps=tuple(owner.gaps_reaching(reach)),
            uncounted=(*written.uncounted, *(effect.uri for effect, counts in found if not counts)),
        )
