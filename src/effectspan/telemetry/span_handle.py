"""The span of one run or tool call: one that we make, one of a framework's that we adopt, or one that is awaited."""

import os
import random
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from opentelemetry import context, trace

from effectspan.faults import Guard, contain
from effectspan.model import attributes as attr
from effectspan.model.facts import AttributeValue
from effectspan.model.text import printable
from effectspan.model.values import Level
from effectspan.otlp.spans import SpanRecord
from effectspan.telemetry import environment, providers, signals, spans
from effectspan.telemetry.delivery import Dispatch
from effectspan.telemetry.records import context_of

# Not the global generator: the host may have seeded it, and must get the numbers that it would get without us.
_ids = random.SystemRandom()

_ADOPTED = "_effectspan_adopted"
_OURS = attr.LEVEL.removesuffix("level")


def is_adopted(span: trace.Span) -> bool:
    return _ADOPTED in vars(span)


def _service_name() -> str:
    named = os.environ.get("OTEL_SERVICE_NAME")
    return printable(named or os.path.basename(sys.argv[0] if sys.argv else "") or "python")


class SpanHandle:
    """`start` makes a span, unless `adopt` was called or `awaited` was set before. `end` writes the verdict on it."""

    # There is one for each tool call, and most never set these.
    span: trace.Span | None = None
    awaited: Callable[[trace.Span], bool] | None = None
    """Recognises a span that a framework is yet to start for this work. If none comes, we make one after all."""
    _owns_span = _is_prolonged = False
    _release: Callable[[int | None], None] | None = None
    _parent_context: context.Context | None = None
    _own_context: context.Context | None = None
    _made_up_context: trace.SpanContext | None = None
    _delivery: Dispatch | None = None
    _outer_context = trace.INVALID_SPAN_CONTEXT

    def __init__(
        self, subject: str, start_time: int, attributes: Mapping[str, AttributeValue], parent: "SpanHandle | None"
    ) -> None:
        """`subject` is the job's or the tool's name. `attributes` is the recorder's, which goes on filling it."""
        self._subject = subject
        self._start_time = start_time
        self._attributes = attributes
        self._parent = parent

    def adopt(self, span: trace.Span) -> None:
        """Write the verdict on someone else's span, which is kept open for it."""
        self.span, self.awaited = span, None
        self._outer_context = getattr(span, "parent", None) or trace.INVALID_SPAN_CONTEXT
        self._release = spans.hold(span)
        vars(span)[_ADOPTED] = True

    def offer(self, span: trace.Span) -> None:
        """Adopt a span that has just started directly inside this work, if it is the awaited one."""
        if self.awaited and not is_adopted(span) and self.awaited(span):
            self.adopt(span)

    def start(self, *, joins_traceparent: bool = False) -> None:
        """Start a span, unless one is adopted or awaited. With no current span, it can join the one in TRACEPARENT."""
        nearest = self._parent._nearest_span() if self._parent else None
        if self.span is not None:
            return
        self._parent_context = context.get_current()
        self._outer_context = trace.get_current_span(self._parent_context).get_span_context()
        if not self._outer_context.is_valid and (nearest or joins_traceparent):
            # A pool's thread has lost OpenTelemetry's context, but not ours.
            self._parent_context = trace.set_span_in_context(nearest) if nearest else environment.inherited_context()
            self._outer_context = trace.get_current_span(self._parent_context).get_span_context()
        if not self.awaited:
            self._start_span()

    def stop_waiting(self) -> None:
        """Make a span of our own after all, if the awaited one has not come."""
        awaited, self.awaited = self.awaited, None
        if awaited:
            with Guard("starting a span"):
                self._start_span()

    def link_to(self, run: SpanRecord) -> None:
        if self.span and self.span.is_recording():
            self.span.add_link(context_of(run))

    def attach(self) -> Any:
        """Make a span of our own the current one. Gives the token for `detach`, or None."""
        if self._owns_span and self.span and self.span is not trace.INVALID_SPAN:
            return context.attach(self._own_context or trace.set_span_in_context(self.span))
        return None

    def detach(self, token: Any) -> None:
        self._own_context = context.get_current()  # A generator may be suspended inside a span of its own.
        context.detach(token)

    @contextmanager
    def prolonged(self) -> Iterator[None]:
        """For work that goes on after the framework ended its span. That lasts longer, and is the current span."""
        self._is_prolonged = True
        span = self.span or trace.get_current_span()
        with trace.use_span(span, record_exception=False, set_status_on_exception=False):
            yield

    @property
    def ids(self) -> trace.SpanContext:
        """The span's ids. They are valid even with no SDK, so that stored runs and child processes have some."""
        own = self.span.get_span_context() if self.span else trace.INVALID_SPAN_CONTEXT
        if own.is_valid and own.span_id != self._outer_context.span_id:
            return own
        if self._made_up_context is None:
            outer = self._parent.ids if self._parent else self._outer_context
            trace_id, sampled = outer.trace_id or _ids.getrandbits(128), trace.TraceFlags(trace.TraceFlags.SAMPLED)
            flags = outer.trace_flags if outer.is_valid else sampled
            self._made_up_context = trace.SpanContext(trace_id, _ids.getrandbits(64) or 1, False, flags)
        return self._made_up_context

    @property
    def id(self) -> str:
        return trace.format_span_id(self.ids.span_id)

    def record(self, attributes: Mapping[str, Any] | None = None) -> SpanRecord:
        """The span as it is stored. Its parent is the enclosing work, since the spans in between are not stored."""
        own, outer = self.ids, self._parent.ids if self._parent else self._outer_context
        resource = getattr(self.span, "resource", None) or getattr(providers.tracer_provider(), "resource", None)
        return SpanRecord(
            trace_id=trace.format_trace_id(own.trace_id),
            span_id=trace.format_span_id(own.span_id),
            parent_span_id=trace.format_span_id(outer.span_id) if outer.is_valid else "",
            name=self._name(),
            start_time=self._start_time,
            end_time=time.time_ns(),
            attributes=attributes or self._attributes,
            resource=resource.attributes if resource else {"service.name": _service_name()},
            error=attr.ERROR_TYPE in self._attributes,
        )

    def end(self, facts: Mapping[str, AttributeValue]) -> None:
        """Write the attributes that are new since the start, emit the signals, and end or release the span."""
        span = self.span or trace.INVALID_SPAN
        try:
            if span.is_recording():
                if not self._owns_span:
                    facts = {name: value for name, value in self._attributes.items() if name.startswith(_OURS)}
                elif attr.ERROR_TYPE in self._attributes:
                    span.set_status(trace.StatusCode.ERROR)
                spans.write(span, facts)
            if attr.LEVEL in self._attributes:
                signals.emit(self._attributes, span)
        except Exception as fault:
            contain("writing the verdict", fault)
        if self._attributes.get(attr.FLAGGED) and self._is_a_run and span.get_span_context().trace_flags.sampled:
            with Guard("sending a run's span"):
                self._delivery = Dispatch(span, self.record, is_flagged=True)
        try:
            if self._owns_span:
                span.end()
            elif self._release:
                self._release(time.time_ns() if self._is_prolonged else None)
        except Exception as fault:
            contain("ending a span", fault)

    def deliver(self) -> None:
        """After `end`, for a run: get the span out of the process as soon as its owner has ended it too."""
        if self.span and self.span.get_span_context().trace_flags.sampled:
            way_out = self._delivery or Dispatch(self.span, self.record, is_flagged=False)
            self._delivery = None
            spans.after_end(self.span, way_out.flush)

    @property
    def _is_a_run(self) -> bool:
        return self._attributes.get(attr.LEVEL) != Level.TOOL

    def _name(self) -> str:
        return f"{self._attributes[attr.GEN_AI_OPERATION_NAME]} {self._subject}"

    def _nearest_span(self) -> trace.Span | None:
        """The span that new work goes under. This handle and those around it can't wait for theirs any longer."""
        outer = self._parent._nearest_span() if self._parent else None
        if self.awaited:
            self.stop_waiting()
        return self.span or outer

    def _start_span(self) -> None:
        tracer = providers.tracer_of(providers.tracer_provider())
        self.span = tracer.start_span(
            self._name(), self._parent_context, attributes=self._attributes, start_time=self._start_time
        )
        self._owns_span, self._parent_context = True, None
