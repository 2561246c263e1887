"""Receipts as spans."""

import secrets

from opentelemetry import trace
from opentelemetry.context import Context

from effectspan.faults import Guard
from effectspan.model import attributes as attr
from effectspan.observers.commands.receipt import Receipt
from effectspan.otlp.spans import SpanRecord
from effectspan.runs.recorder import Recorder
from effectspan.store.folder import Store
from effectspan.telemetry import providers


def publish_pending(work: Recorder) -> None:
    """Make a span under `work` for each of its receipts that has none yet."""
    for receipt in tuple(work.operation.receipts):
        if not receipt.is_published:
            with Guard("recording a command"):
                publish(receipt, trace.set_span_in_context(trace.NonRecordingSpan(work.span_context)), work.store)


def publish(receipt: Receipt, outer: Context, store: Store | None) -> SpanRecord:
    receipt.is_published = True
    attributes, provider = dict(receipt.attributes), providers.tracer_provider()
    name = f"receipt {attributes[attr.PROCESS_EXECUTABLE_NAME]}"
    span = providers.tracer_of(provider).start_span(name, outer, attributes=attributes, start_time=receipt.start_time)
    own, parent = span.get_span_context(), trace.get_current_span(outer).get_span_context()
    has_ids = own.is_valid and own.span_id != parent.span_id  # With no SDK it doesn't.
    resource = getattr(provider, "resource", None)
    record = SpanRecord(
        trace_id=trace.format_trace_id(own.trace_id or parent.trace_id or secrets.randbits(128)),
        span_id=trace.format_span_id(own.span_id if has_ids else secrets.randbits(64)),
        parent_span_id=trace.format_span_id(parent.span_id) if parent.is_valid else "",
        name=name,
        start_time=receipt.start_time,
        end_time=receipt.end_time,
        attributes=attributes,
        resource=resource.attributes if resource else {},
        error=bool(receipt.exit_code),
    )
    if store:
        with Guard(f"writing to the store in {store.folder}"):
            store.append(record)
    if record.error:
        span.set_status(trace.StatusCode.ERROR)
    span.end(receipt.end_time)
    return record
