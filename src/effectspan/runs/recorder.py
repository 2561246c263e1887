"""What a run and a tool call have in common: an operation, a span, and a verdict to publish."""

import os
import random
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from opentelemetry import context, trace

from effectspan.context import operations
from effectspan.context.operations import Operation
from effectspan.faults import Guard, contain
from effectspan.model import attributes as attr
from effectspan.model.facts import AttributeValue
from effectspan.model.text import printable
from effectspan.model.values import FinishReason
from effectspan.observers import libraries
from effectspan.observers.files import noise
from effectspan.otlp.spans import SpanRecord
from effectspan.settings import settings
from effectspan.store import folder
from effectspan.store.folder import Store
from effectspan.telemetry import providers, signals, spans

# Not the global generator: the host may have seeded it, and must get the numbers that it would get without us.
_ids = random.SystemRandom()

_ADOPTED = "_effectspan_adopted"

Tokens = tuple[Any, Any]


def finish_reason_of(error: BaseException | None) -> FinishReason:
    if error is None or (isinstance(error, SystemExit) and error.code in (None, 0)):
        return FinishReason.SUCCESS
    return FinishReason.ERROR if isinstance(error, Exception | SystemExit) else FinishReason.CANCELLED


def current_recorder() -> "Recorder | None":
    current = operations.current()
    return current.owner if current else None


def is_adopted(span: trace.Span) -> bool:
    return _ADOPTED in vars(span)


def chosen_store() -> Store | None:
    """The library writes to the store only when asked to."""
    chosen = settings.store or (Store.default() if os.environ.get(folder.VARIABLE) else None)
    if chosen:
        noise.declare_own(chosen.folder)
    return chosen


class Recorder:
    """The life cycle is `start()`, then `activate()` and `deactivate()` around the agent's code, then `finish()`.

    None of these raises. To enrich a framework's span and not make one, call `adopt` or set `awaited_span` before
    `start()`.
    """

    def __init__(self, name: str, *, is_tool: bool, parent: "Recorder | None") -> None:
        self.name = printable(name)
        self.parent = parent
        self.span: trace.Span | None = None
        self.attributes: dict[str, AttributeValue] = {}
        """The span's attributes by full name. They are complete once it has finished."""
        self.store: Store | None = parent.store if parent else None
        self.operation: Operation = Operation(
            self.name, parent.operation if parent else None, is_tool=is_tool, owner=self
        )
        self.awaited_span: Callable[[trace.Span], bool] | None = None
        """Recognises a span that a framework is yet to start for this work. If none comes, we make one after all."""
        self._owns_span = self._is_prolonged = False
        self._release_span: Callable[[int | None], None] | None = None
        self._parent_context: context.Context | None = None
        self._own_context: context.Context | None = None
        self._made_up_context: trace.SpanContext | None = None
        self._outer_context = trace.INVALID_SPAN_CONTEXT

    def start(self) -> None:
        raise NotImplementedError

    def finish(self, reason: FinishReason | None, error: BaseException | None = None) -> None:
        raise NotImplementedError

    def adopt(self, span: trace.Span) -> None:
        """Write the verdict on someone else's span, which is kept open for it."""
        self.span, self.awaited_span = span, None
        self._outer_context = getattr(span, "parent", None) or trace.INVALID_SPAN_CONTEXT
        self._release_span = spans.hold(span)
        vars(span)[_ADOPTED] = True

    def offer(self, span: trace.Span) -> None:
        """`span` has just started, directly inside this work."""
        if self.awaited_span and not is_adopted(span) and self.awaited_span(span):
            self.adopt(span)

    @contextmanager
    def prolonged(self) -> Iterator[None]:
        """The work goes on after the framework ended its span. That lasts longer, and is the parent of what follows."""
        self._is_prolonged = True
        span = self.span or trace.get_current_span()
        with trace.use_span(span, record_exception=False, set_status_on_exception=False):
            yield

    def activate(self) -> Tokens:
        attached = None
        if self._owns_span and self.span and self.span is not trace.INVALID_SPAN:
            attached = context.attach(self._own_context or trace.set_span_in_context(self.span))
        return operations.active.set(self.operation), attached

    def deactivate(self, tokens: Tokens) -> None:
        try:
            operations.active.reset(tokens[0])
        except ValueError:
            return  # An abandoned generator is being closed from another context, which we never changed.
        if tokens[1] is not None:
            self._own_context = context.get_current()  # A generator may be suspended inside a span of its own.
            context.detach(tokens[1])

    @property
    def span_context(self) -> trace.SpanContext:
        """Valid even with no SDK, so that stored runs and child processes have ids."""
        own = self.span.get_span_context() if self.span else trace.INVALID_SPAN_CONTEXT
        if own.is_valid and own.span_id != self._outer_context.span_id:
            return own
        if self._made_up_context is None:
            outer = self.parent.span_context if self.parent else self._outer_context
            trace_id, sampled = outer.trace_id or _ids.getrandbits(128), trace.TraceFlags(trace.TraceFlags.SAMPLED)
            flags = outer.trace_flags if outer.is_valid else sampled
            self._made_up_context = trace.SpanContext(trace_id, _ids.getrandbits(64) or 1, False, flags)
        return self._made_up_context

    def record(self, attributes: Mapping[str, Any] | None = None) -> SpanRecord:
        """As it is stored. Its parent is the enclosing work, since the spans in between are not stored."""
        own, outer = self.span_context, self.parent.span_context if self.parent else self._outer_context
        resource = getattr(self.span, "resource", None) or getattr(providers.tracer_provider(), "resource", None)
        service = os.environ.get("OTEL_SERVICE_NAME") or os.path.basename(sys.argv[0] if sys.argv else "") or "python"
        return SpanRecord(
            trace_id=trace.format_trace_id(own.trace_id),
            span_id=trace.format_span_id(own.span_id),
            parent_span_id=trace.format_span_id(outer.span_id) if outer.is_valid else "",
            name=self._span_name(),
            start_time=self.operation.started,
            end_time=time.time_ns(),
            attributes=attributes or self.attributes,
            resource=resource.attributes if resource else {"service.name": printable(service)},
            error=attr.ERROR_TYPE in self.attributes,
        )

    def _span_name(self) -> str:
        return f"{self.attributes[attr.GEN_AI_OPERATION_NAME]} {self.name}"

    def _open(self, outer: context.Context | None = None) -> None:
        """Start observing in this process, and start a span with the attributes so far unless one was given."""
        try:
            libraries.install()
            if self.parent is None:
                self.store = chosen_store()
            nearest = self.parent._nearest_span() if self.parent else None
            if self.span is not None:
                return
            self._parent_context = context.get_current()
            self._outer_context = trace.get_current_span(self._parent_context).get_span_context()
            if not self._outer_context.is_valid and (nearest or outer):
                # A pool's thread has lost OpenTelemetry's context, but not ours.
                self._parent_context = trace.set_span_in_context(nearest) if nearest else outer
                self._outer_context = trace.get_current_span(self._parent_context).get_span_context()
            if not self.awaited_span:
                self._start_span()
        except Exception as fault:
            contain("starting a span", fault)

    def _nearest_span(self) -> trace.Span | None:
        """Work is starting inside this one, so it and those around it can't wait for their spans any longer."""
        outer = self.parent._nearest_span() if self.parent else None
        if self.awaited_span:
            self._stop_awaiting_span()
        return self.span or outer

    def _start_span(self) -> None:
        tracer = providers.tracer_of(providers.tracer_provider())
        name, started = self._span_name(), self.operation.started
        self.span = tracer.start_span(name, self._parent_context, attributes=self.attributes, start_time=started)
        self._owns_span, self._parent_context = True, None

    def _stop_awaiting_span(self) -> None:
        awaited, self.awaited_span = self.awaited_span, None
        if awaited:
            with Guard("starting a span"):
                self._start_span()

    def _publish(self, facts: dict[str, AttributeValue], error: BaseException | None) -> None:
        """The store comes first, so that nothing an exporter does can lose the run."""
        if self.awaited_span:
            self._stop_awaiting_span()
        if error is not None and finish_reason_of(error) is FinishReason.ERROR:
            facts[attr.ERROR_TYPE] = type(error).__qualname__
        self.attributes |= facts
        if self.store:
            with Guard(f"writing to the store in {self.store.folder}"):
                self.store.append(self.record())
        span = self.span or trace.INVALID_SPAN
        try:
            if span.is_recording():
                if not self._owns_span:
                    facts = {name: value for name, value in self.attributes.items() if name.startswith(_OURS)}
                elif attr.ERROR_TYPE in self.attributes:
                    span.set_status(trace.StatusCode.ERROR)
                spans.write(span, facts)
            if attr.LEVEL in self.attributes:
                signals.emit(self.attributes, span)
        except Exception as fault:
            contain("writing the verdict", fault)
        try:
            if self._owns_span:
                span.end()
            elif self._release_span:
                self._release_span(time.time_ns() if self._is_prolonged else None)
        except Exception as fault:
            contain("ending a span", fault)


_OURS = attr.LEVEL.removesuffix("level")
