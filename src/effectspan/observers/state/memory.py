"""With no scope declared: whether a tool call changed the program's own variables, such as a global list."""

from collections.abc import Iterable

from effectspan.context.operations import Operation
from effectspan.model.effects import Observation
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.base import SystemObserver
from effectspan.observers.state import snapshots, variables
from effectspan.observers.state.snapshots import Snapshot

MAX_VALUES = 2_000
"""For all of one tool's variables."""


class OwnMemory(SystemObserver):
    """A change is a gap and never an effect, since nothing says that the variable is where the work belongs."""

    title = "reading a tool's variables"

    def __init__(self, call: Operation, tool: object, arguments: Iterable[object]) -> None:
        self._call, self._tool, self._arguments = call, tool, arguments
        self._before: dict[tuple[int, str], Snapshot] = {}

    def start(self) -> None:
        if found := variables.of_tool(self._tool, self._arguments):
            self._before = snapshots.of_variables(found, MAX_VALUES)

    def observe(self, seen: Observation) -> Observation:
        if seen.effects or not self._before or self._call.only_reads or not (doubt := self._doubt()):
            return seen
        self._call.add_gap(GapCause.UNCONFIRMED_WRITE, doubt, has_receipt=True)
        return seen.with_gaps(Gap(GapCause.UNCONFIRMED_WRITE, doubt).about(self._call.name))

    def _doubt(self) -> str | None:
        """After I/O, only plain containers are suspected: a client of the application's own changes with each use."""
        found = variables.of_tool(self._tool, self._arguments)
        opaque = None
        for key, after in snapshots.of_variables(found, MAX_VALUES).items():
            before, is_a_container = self._before.get(key), issubclass(type(found[key]), snapshots.CONTAINERS)
            if before is None or (self._call.did_io and not is_a_container):
                continue
            if before.values != after.values:
                return f"changed `{key[1]}` in the program's memory"
            if not (after.is_whole or self._call.did_io):
                opaque = f"could change `{key[1]}` in the program's memory, which is too large or opaque to compare"
        return opaque
