"""One tool call, from its start to its verdict."""

from collections.abc import Iterable
from functools import lru_cache

from effectspan.context.operations import muted
from effectspan.faults import contain
from effectspan.model import attributes as attr
from effectspan.model.effects import Observation
from effectspan.model.facts import AttributeValue, Facts
from effectspan.model.values import Expectation, FinishReason, Level
from effectspan.observers.files.scope import FileScope
from effectspan.observers.observer_set import ObserverSet, Scope
from effectspan.runs import receipts
from effectspan.runs.recorder import Recorder, current_recorder
from effectspan.runs.run_recorder import RunRecorder, enclosing_runs, working_directory
from effectspan.settings import settings
from effectspan.telemetry import environment

_LEVEL = Level.TOOL.value


class ToolRecorder(Recorder):
    def __init__(
        self,
        name: str,
        effects: Expectation | None = None,
        arguments: Iterable[object] = (),
        *,
        parent: Recorder | None = None,
        read_only: bool = False,
    ) -> None:
        """`parent` is by default the current work. `read_only` is the tool's own word, which a declaration beats."""
        super().__init__(name, is_tool=True, parent=parent or current_recorder())
        self._runs = enclosing_runs(self)
        self._arguments = arguments
        self._witness: ObserverSet | None = None
        declared = self._declared = self._runs[0].declaration if self._runs else settings.defaults
        self.operation.read_routes, self.operation.write_routes = declared.read_routes, declared.write_routes
        self.seen: Observation | None = None
        """What was observed, once it has finished."""
        self.doubts_a_zero = False
        """Look harder before reporting no effect, as for a tool that must have one."""
        self.is_reported = False
        """Its caller is told what it did, so no run in this process need wonder whether it was theirs."""
        self.operation.reads = read_only or None
        self.expectation = Expectation.OPTIONAL
        self.declare(name, effects)
        self.attributes = {
            attr.GEN_AI_OPERATION_NAME: "execute_tool",
            attr.GEN_AI_TOOL_NAME: self.name,
            attr.LEVEL: _LEVEL,
        }

    def declare(self, name: str, effects: Expectation | None) -> None:
        """Apply `effects`, and whatever is declared for a tool of this name."""
        reads = False if effects is Expectation.REQUIRED else self._declared.reads(name)
        if reads is not None:
            self.operation.reads = reads
        self.expectation = effects or (Expectation.REQUIRED if reads is False else self.expectation)

    def is_call_of(self, name: str) -> bool:
        """Whether a function that has `effectspan.tool`, and is now being called, is this very call's body."""
        return False

    def start(self) -> None:
        self._open(environment.inherited_context() if not self._runs and environment.enclosing_inbox() else None)
        for run in self._runs:
            run.count_tool_call()
        self._start_observing()

    def uncount(self) -> None:
        for run in self._runs:
            run.count_tool_call(-1)

    def _start_observing(self) -> None:
        try:
            for run in self._runs:
                if outer := run.witness:
                    self._witness = ObserverSet(self.operation, outer.scope, outer)
                    return
            self._witness = ObserverSet(self.operation, Scope(FileScope(working_directory())))
        except Exception as fault:
            contain("observing a tool call", fault)

    def finish(self, reason: FinishReason | None, error: BaseException | None = None) -> None:
        if not self.operation.is_open:
            return
        with muted():
            seen = self._finish_observing()
            if self.operation.receipts:
                self._stop_awaiting_span()
                receipts.publish_pending(self)
            if seen.effects or seen.gaps or seen.uncounted:
                facts = Facts(Level.TOOL, self.name, reason, None, self.expectation, seen).attributes()
            else:
                facts = _of_a_quiet_call(self.name, reason, self.expectation, tuple(seen.scopes)).copy()
            self._publish(facts, error)

    def _finish_observing(self) -> Observation:
        seen = None
        try:
            if self._witness:
                doubt = self.doubts_a_zero or self.expectation is Expectation.REQUIRED
                seen = self._witness.observe(self._arguments, doubt_a_zero=doubt)
        except Exception as fault:
            contain("observing a tool call", fault)
        finally:
            seen = seen or Observation(gaps=["the observers failed"])
            self.operation.close()
            if self._witness:
                self._witness.close()
            self._witness, self._arguments, self.seen = None, (), seen
            self.operation.owner = self.parent  # Left as a cycle, each call would wait for the garbage collector.
        if self.parent is None and not self.is_reported:
            self._tell_runs_that_it_may_have_served(seen)
        return seen

    def _tell_runs_that_it_may_have_served(self, seen: Observation) -> None:
        if seen.effects or seen.gaps:
            for run in RunRecorder.open_runs():
                run.operation.note_gap(f"{self.name} ran outside any run's context, and can't be attributed")


@lru_cache(maxsize=1024)
def _of_a_quiet_call(
    name: str, reason: FinishReason | None, expectation: Expectation, scopes: tuple[str, ...]
) -> dict[str, AttributeValue]:
    """Most calls change nothing, and then have the same attributes every time."""
    return Facts(Level.TOOL, name, reason, None, expectation, Observation(list(scopes))).attributes()


class UnlistedWork(ToolRecorder):
    """Code that works for an agent, and is observed as a tool call is, but has no span and is not counted."""

    def start(self) -> None:
        self._start_observing()

    def finish(self, reason: FinishReason | None, error: BaseException | None = None) -> None:
        if self.operation.is_open:
            with muted():
                self._finish_observing()
