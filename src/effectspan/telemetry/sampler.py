"""A sampler that keeps agents' runs. A span that is sampled out is never exported, so it could never page."""

from collections.abc import Sequence

from opentelemetry.context import Context
from opentelemetry.sdk.trace.sampling import Decision, ParentBasedTraceIdRatio, Sampler, SamplingResult
from opentelemetry.trace import Link, SpanKind, TraceState, get_current_span
from opentelemetry.util.types import Attributes

from effectspan.faults import warn_once
from effectspan.model import attributes as attr
from effectspan.recorded import tables

# Every span under a run inherits this entry of the trace state, in other processes too. The Collector reads it.
_MARK_KEY, _MARK_VALUE = "effectspan", "run"


class KeepRunsSampler(Sampler):
    """Keeps every run and all the spans under it, and leaves any other span to the sampler `others`."""

    def __init__(self, others: Sampler) -> None:
        self._others = others

    def should_sample(
        self,
        parent_context: Context | None,
        trace_id: int,
        name: str,
        kind: SpanKind | None = None,
        attributes: Attributes = None,
        links: Sequence[Link] | None = None,
        trace_state: TraceState | None = None,
    ) -> SamplingResult:
        inherited = get_current_span(parent_context).get_span_context().trace_state
        if inherited.get(_MARK_KEY) == _MARK_VALUE:
            return SamplingResult(Decision.RECORD_AND_SAMPLE, attributes, inherited)
        if _may_be_work(name, attributes):
            return SamplingResult(Decision.RECORD_AND_SAMPLE, attributes, _marked(inherited))
        return self._others.should_sample(parent_context, trace_id, name, kind, attributes, links, trace_state)

    def get_description(self) -> str:
        return f"KeepRunsSampler{{{self._others.get_description()}}}"


def from_argument(argument: str | None) -> KeepRunsSampler:
    """For `OTEL_TRACES_SAMPLER=effectspan_keep_runs`. The argument is the share of other traces to keep."""
    try:
        share = float(argument or 1)
    except ValueError:
        share = -1.0
    if not 0 <= share <= 1:
        warn_once(f"OTEL_TRACES_SAMPLER_ARG is {argument!r}, and not a number from 0 to 1, so every trace is kept")
        share = 1.0
    return KeepRunsSampler(ParentBasedTraceIdRatio(share))


def _may_be_work(name: str, attributes: Attributes) -> bool:
    known = attributes or {}
    if attr.LEVEL in known or any(known.get(key) in values for key, values in tables.RUN_KINDS.items()):
        return True
    # Some instrumentations set the operation only after the start. A wrong guess here just keeps a span too many.
    return isinstance(name, str) and name.startswith(tables.RUN_OPERATIONS)


def _marked(state: TraceState) -> TraceState:
    return state.update(_MARK_KEY, _MARK_VALUE) if _MARK_KEY in state else state.add(_MARK_KEY, _MARK_VALUE)
