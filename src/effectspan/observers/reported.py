"""What the patches on libraries reported while tool calls ran."""

from effectspan.context import displacement
from effectspan.context.operations import Operation
from effectspan.model.access import ToolAccess
from effectspan.model.effects import Observation
from effectspan.model.gaps import Reach
from effectspan.observers import authors, libraries
from effectspan.observers.base import SystemObserver
from effectspan.observers.files import net_change, writes
from effectspan.observers.files.recent import Strays
from effectspan.observers.scope import Scope


def may_have_reported(owner: Operation) -> bool:
    """False only if `ReportedWork`, with no scope, would find nothing. Every tool call asks, so this does no I/O."""
    if owner.has_state or owner.effects or owner.gaps or not owner.is_tool or owner.access is ToolAccess.WRITE:
        return True
    return bool(libraries.faults or writes.recent.is_unsettled or writes.may_hold_files(owner))


class ReportedWork(SystemObserver):
    """With no scope, all of it counts. With one, only what is on a declared system or from a write tool does."""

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
        writes.recent.settle()
        if owner.find(writes.Writes) or owner.find(Strays):
            seen += net_change.observe(owner, scope.files)
        if owner.effects or owner.gaps or libraries.faults:
            read_back = {effect.uri for effect in seen.effects}  # A local server may report what we saw for ourselves.
            effects = tuple(effect for effect in owner.effects if effect.uri not in read_back)
            seen += Observation(effects=effects, gaps=(*owner.gaps, *libraries.faults))
        return seen

    def _in_declared_scope(self) -> Observation:
        owner, systems = self._owner, self._scope.systems
        written = net_change.observe(owner, self._scope.files)
        of_write_tools = authors.of_write_tools(owner, self._scope)
        found = [
            (each, each.uri in of_write_tools.remote_writes or any(covers(each) for covers in systems))
            for each in (*written.effects, *owner.effects)
        ]
        # Checks read a system back for the whole run, and never for one tool call.
        reach = Reach.TOOL_CALLS if owner.is_tool and systems else Reach.ZERO
        return Observation(
            effects=tuple(effect for effect, counts in found if counts),
            gaps=(*owner.gaps_reaching(reach), *of_write_tools.remote_gaps),
            uncounted=(*written.uncounted, *(effect.uri for effect, counts in found if not counts)),
        )
