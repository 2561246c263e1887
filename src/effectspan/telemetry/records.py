"""Spans for what is already over, such as a command's receipt or a review."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.context import Context

from effectspan.model.facts import AttributeValue
from effectspan.otlp.spans import SpanRecord
from effectspan.telemetry import providers


@contextmanager
def finished_span(
    name: str,
    attributes: Mapping[str, AttributeValue],
    times: tuple[int, int],
    *,
    parent: trace.SpanContext | None = None,
    link: SpanRecord | None = None,
    error: bool = False,
) -> Iterator[SpanRecord]:
    """Gives the span's record, for the block to store. The span is exported only if the block doesn't raise."""
    provider, parent = providers.tracer_provider(), parent or trace.INVALID_SPAN_CONTEXT
    outer = trace.set_span_in_context(trace.NonRecordingSpan(parent), Context())
    links = [trace.Link(context_of(link))] if link else None
    span = providers.tracer_of(provider).start_span(
        name, outer, attributes=attributes, links=links, start_time=times[0]
    )
    own, resource = span.get_span_context(), getattr(provider, "resource", None)
    has_ids = own.is_valid and own.span_id != parent.span_id  # With no SDK it doesn't.
    yield SpanRecord(
        trace_id=trace.format_trace_id(own.trace_id or parent.trace_id or secrets.randbits(128)),
        span_id=trace.format_span_id(own.span_id if has_ids else secrets.randbits(64)),
        parent_span_id=trace.format_span_id(parent.span_id) if parent.is_valid else "",
        name=name,
        start_time=times[0],
        end_time=times[1],
        attributes=attributes,
        resource=resource.attributes if resource else {},
        error=error,
    )
    if error:
        span.set_status(trace.StatusCode.ERROR)
    span.end(times[1])


def context_of(span: SpanRecord) -> trace.SpanContext:
    return trace.SpanContext(int(span.trace_id, 16), int(span.span_id, 16), is_remote=True)
