"""Sends stored spans, with the ids and times that they had."""

from collections.abc import Iterator
from itertools import islice

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import Link, SpanContext, Status, StatusCode, TraceFlags

from effectspan.model import attributes as attr
from effectspan.model.errors import InputError
from effectspan.otlp.spans import SCOPE_NAME, SpanRecord
from effectspan.store.folder import Store
from effectspan.store.unsent import note_unsent, unsent_notes
from effectspan.telemetry.environment import exporter_names
from effectspan.telemetry.exporters import NO_ANSWER, SpanDestination
from effectspan.version import __version__

_BATCH = 128
_SCOPE = InstrumentationScope(SCOPE_NAME, __version__, attr.SCHEMA_URL)


def send_stored(store: Store, *, everything: bool) -> tuple[int, str | None]:
    """How many spans were sent, and why the rest were not, if any are left. Those are noted for the next time."""
    destinations = [SpanDestination(name) for name in exporter_names("traces")]
    if not destinations:
        raise InputError("there is nowhere to send to: set OTEL_EXPORTER_OTLP_ENDPOINT")
    notes = unsent_notes(store)
    noted, left = set[str]().union(*notes.values()), set[str]()
    spans: Iterator[SpanRecord] = (span for span in store.spans() if everything or span.span_id in noted)
    sent, refusal = 0, None
    while batch := list(islice(spans, _BATCH)):
        # A batch that is refused for what is in it must not hold up the others.
        why = NO_ANSWER if refusal == NO_ANSWER else _send(batch, destinations)
        if why:
            refusal = why
            left.update(span.span_id for span in batch if span.span_id in noted)
        else:
            sent += len(batch)
    if left:
        note_unsent(store, left)
    for path in notes:
        path.unlink(missing_ok=True)
    for each in destinations:
        each.close()
    return sent, refusal


def _send(batch: list[SpanRecord], destinations: list[SpanDestination]) -> str | None:
    readable = [readable_span(span) for span in batch]
    return next(filter(None, (each.send(readable) for each in destinations)), None)


def readable_span(span: SpanRecord) -> ReadableSpan:
    linked = span.linked_run()
    return ReadableSpan(
        span.name,
        _context(span.trace_id, span.span_id),
        parent=_context(span.trace_id, span.parent_span_id) if span.parent_span_id else None,
        resource=Resource(dict(span.resource)),
        attributes=dict(span.attributes),
        links=[Link(_context(*linked))] if linked else [],
        status=Status(StatusCode.ERROR if span.error else StatusCode.UNSET),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=_SCOPE,
    )


def _context(trace_id: str, span_id: str) -> SpanContext:
    return SpanContext(int(trace_id, 16), int(span_id, 16), False, TraceFlags(TraceFlags.SAMPLED))
