"""The time between a reply that asks for tools and the request that carries their results."""

from collections.abc import Iterable, Iterator

from effectspan.context.provisional import Provisional
from effectspan.detectors.calls import CallLog
from effectspan.integrations.loops.replies import RequestedCall
from effectspan.model import attributes as attr
from effectspan.model.access import ToolAccess
from effectspan.model.gaps import Gap
from effectspan.model.text import printable
from effectspan.model.values import Expectation, FinishReason, GapCause
from effectspan.runs.run_recorder import RunRecorder, observing_run
from effectspan.runs.tool_recorder import ToolRecorder
from effectspan.telemetry.span_handle import SpanHandle

_SEVERAL = "(several tools)"
_UNANSWERED = Gap(GapCause.UNFOLLOWED_LOOP, "was asked for, and its result never went back to the model")


class ToolStep(ToolRecorder):
    """Records all the calls of one reply as one, since nothing shows where one ends and the next begins.

    A call that has a recorder of its own, through `effectspan.tool` or a hook, is not listed or counted again.
    """

    def __init__(self, run: RunRecorder, calls: Iterable[RequestedCall]) -> None:
        """`calls` may still grow, while a reply streams."""
        self.calls = calls
        super().__init__(self._title(), None, self._values(), parent=run, listed=False)
        self._run = run
        self._counted_before = run.tool_calls or 0
        # Until it is known to need a span, whatever runs inside it goes under the run's.
        self.handle = run.handle
        self.operation.attach(SpanHandle, run.handle)
        self._doubt = Provisional(self.operation)
        self.update()

    @property
    def names(self) -> set[str]:
        return {call.name for call in tuple(self.calls)}

    def update(self) -> None:
        """Apply what is declared for the tools that have been asked for so far."""
        if self._title() != self.name:
            self.expect_results(False)  # That gap has the old name in it.
        self.name = self.operation.name = self.attributes[attr.GEN_AI_TOOL_NAME] = self._title()
        kinds = {self._declared.access(name) for name in self.names}
        self.expectation = Expectation.REQUIRED if ToolAccess.WRITE in kinds else Expectation.OPTIONAL
        self.operation.access = kinds.pop() if len(kinds) == 1 else ToolAccess.UNDECLARED

    def expect_results(self, expected: bool) -> None:
        """While they are expected, an enclosing run that ends must not trust a zero."""
        self._doubt.report(_UNANSWERED if expected else None)

    def answered(self) -> None:
        """The results are on their way to the model, so the tools have run."""
        self.expect_results(False)
        unrecorded = len(tuple(self.calls)) - ((self._run.tool_calls or 0) - self._counted_before)
        if unrecorded > 0:
            for run in self._runs:
                run.count_tool_call(unrecorded)
            if self.operation.is_open:
                self._list()
        self.finish(FinishReason.SUCCESS)

    @property
    def may_have_worked(self) -> bool:
        """Whether, now that it has finished, it had an effect or could have had one unseen."""
        seen, unanswered = self.seen, _UNANSWERED.about(self.name)
        return bool(seen and (seen.effects or any(gap != unanswered for gap in seen.gaps)))

    def _list(self) -> None:
        self.handle = SpanHandle(self.name, self.operation.started, self.attributes, self._run.handle)
        self.is_listed = True
        observed = observing_run(self._runs)
        if observed and len(tuple(self.calls)) == 1:
            self._log = observed.operation.state(CallLog)
            self._log.started(self.operation, list(self._values()))
        with self._run.handle.prolonged():
            self._open(joins_traceparent=False)

    def _title(self) -> str:
        names = self.names
        return printable(names.pop() or "tool") if len(names) == 1 else _SEVERAL

    def _values(self) -> Iterator[object]:
        for call in tuple(self.calls):
            yield from call.arguments.values()
