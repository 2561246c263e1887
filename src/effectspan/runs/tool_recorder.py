"""One tool call, from its start to its verdict."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from effectspan.context.operations import muted
from effectspan.detectors.calls import CallLog
from effectspan.faults import contain
from effectspan.model import attributes as attr
from effectspan.model.access import ToolAccess
from effectspan.model.effects import Observation
from effectspan.model.facts import AttributeValue, Facts
from effectspan.model.gaps import Gap
from effectspan.model.values import Expectation, FinishReason, GapCause, Level
from effectspan.observers.commands.receipt import Receipts
from effectspan.observers.files.scope import FileScope
from effectspan.observers.observer_set import ObserverSet
from effectspan.observers.scope import Scope
from effectspan.runs import receipts
from effectspan.runs.recorder import Recorder, current_recorder
from effectspan.runs.run_recorder import OBSERVERS_FAILED, RunRecorder, enclosing_runs, observing_run, working_directory
from effectspan.settings import settings
from effectspan.telemetry import environment

_LEVEL = Level.TOOL.value
_RUNLESS = Gap(GapCause.OVERLAP, "ran outside any run's context, and can't be attributed")


class ToolRecorder(Recorder):
    """Records one tool call.

    With `listed=False` it is code that works for an agent without being a tool, such as a workflow's step. That is
    observed in the same way, but has no span and is not counted.
    """

    # There is one for each tool call, and most never set these.
    expectation = Expectation.OPTIONAL
    seen: Observation | None = None
    """What was observed, once it has finished."""
    returned: object = None
    """What it returned, or last yielded. It is held only until the call has finished."""
    doubts_a_zero = False
    """Look harder before reporting no effect, as for a tool that must have one."""
    is_reported = False
    """Its caller is told what it did, so no run in this process need wonder whether it was theirs."""
    _observers: ObserverSet | None = None
    _log: CallLog | None = None

    def __init__(
        self,
        name: str,
        effects: Expectation | None = None,
        arguments: Iterable[object] = (),
        *,
        parent: Recorder | None = None,
        read_only: bool = False,
        listed: bool = True,
        tool: object = None,
    ) -> None:
        """`parent` is by default the current work. `read_only` is the tool's own word, which a declaration beats.

        `tool` is the function, or a framework's object around it.
        """
        super().__init__(name, is_tool=True, parent=parent or current_recorder())
        self.is_listed = listed
        self._runs = enclosing_runs(self)
        self._arguments, self._tool = arguments, tool
        declared = self._declared = self._runs[0].declaration if self._runs else settings.defaults
        self.operation.read_routes, self.operation.write_routes = declared.read_routes, declared.write_routes
        self.operation.access = ToolAccess.hinted(read_only)
        if effects or declared.read_tools or declared.write_tools:
            self.declare(name, effects)
        self.attributes |= {
            attr.GEN_AI_OPERATION_NAME: "execute_tool",
            attr.GEN_AI_TOOL_NAME: self.name,
            attr.LEVEL: _LEVEL,
        }

    def declare(self, name: str, effects: Expectation | None) -> None:
        """Apply `effects`, and whatever is declared for a tool of this name."""
        access = ToolAccess.WRITE if effects is Expectation.REQUIRED else self._declared.access(name)
        self.operation.access = access.or_else(self.operation.access)
        self.expectation = effects or (Expectation.REQUIRED if access is ToolAccess.WRITE else self.expectation)

    def is_call_of(self, name: str) -> bool:
        """Whether a function that has `effectspan.tool`, and is now being called, is this very call's body."""
        return False

    def start(self) -> None:
        if self.is_listed:
            self._open(joins_traceparent=not self._runs and environment.enclosing_inbox() is not None)
            for run in self._runs:
                run.count_tool_call()
        else:
            self.operation.announce()
        self._start_observing()

    def uncount(self) -> None:
        for run in self._runs:
            run.count_tool_call(-1)

    def _start_observing(self) -> None:
        try:
            observed = observing_run(self._runs)
            outer = observed.observers if observed else None
            if observed and self.is_listed:
                self._log = observed.operation.state(CallLog)
                self._log.started(self.operation, self._arguments)
            scope = outer.scope if outer else Scope(FileScope(working_directory()))
            if self.expectation is Expectation.FORBIDDEN:
                scope = replace(scope, forbids_all=True)
            self._observers = ObserverSet(self.operation, scope, outer, arguments=self._arguments, tool=self._tool)
        except Exception as fault:
            contain("observing a tool call", fault)

    def finish(self, reason: FinishReason | None, error: BaseException | None = None) -> None:
        if not self.operation.is_open:
            return
        with muted():
            seen = self._finish_observing(failed=reason is not FinishReason.SUCCESS)
            if not self.is_listed:
                return
            if self.operation.find(Receipts):
                self.handle.stop_waiting()
                receipts.publish_pending(self)
            if seen.effects or seen.gaps or seen.uncounted:
                facts = Facts(Level.TOOL, self.name, reason, None, self.expectation, seen).attributes()
            else:
                facts = _of_a_quiet_call(self.name, reason, self.expectation, seen.scopes).copy()
            self._publish(facts, error)

    def _finish_observing(self, *, failed: bool) -> Observation:
        seen = None
        try:
            if self._observers:
                doubt = self.doubts_a_zero or self.expectation is Expectation.REQUIRED
                seen = self._observers.observe(doubt_a_zero=doubt)
            if self._log and seen:
                self._log.finished(self.operation, self._arguments, self.returned, seen, failed=failed)
        except Exception as fault:
            contain("observing a tool call", fault)
        finally:
            seen = seen or Observation(gaps=(OBSERVERS_FAILED,))
            self.operation.close()
            if self._observers:
                self._observers.close()
            self._observers, self._arguments, self._tool, self.returned, self.seen = None, (), None, None, seen
            self.operation.recorder = self.parent  # Left as a cycle, each call would wait for the garbage collector.
        if self.parent is None and not self.is_reported:
            self._tell_runs_that_it_may_have_served(seen)
        return seen

    def _tell_runs_that_it_may_have_served(self, seen: Observation) -> None:
        if seen.effects or seen.gaps:
            for run in RunRecorder.open_runs():
                run.operation.note_gap(_RUNLESS.about(self.name))


@lru_cache(maxsize=1024)
def _of_a_quiet_call(
    name: str, reason: FinishReason | None, expectation: Expectation, scopes: tuple[str, ...]
) -> dict[str, AttributeValue]:
    """Most calls change nothing, and then have the same attributes every time."""
    return Facts(Level.TOOL, name, reason, None, expectation, Observation(scopes)).attributes()
