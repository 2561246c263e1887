"""Receipts as spans."""

from effectspan.faults import Guard
from effectspan.model import attributes as attr
from effectspan.observers.commands.receipt import Receipt, Receipts
from effectspan.otlp.spans import SpanRecord
from effectspan.runs.recorder import Recorder
from effectspan.store.folder import Store
from effectspan.telemetry import environment
from effectspan.telemetry.records import finished_span
from effectspan.telemetry.span_handle import SpanHandle


def publish_pending(recorder: Recorder) -> None:
    """Make a span under the recorder's for each of its receipts that has none yet."""
    for receipt in tuple(recorder.operation.find(Receipts) or ()):
        if not receipt.is_published:
            with Guard("recording a command"):
                publish(receipt, recorder.handle, recorder.store)


def publish(receipt: Receipt, under: SpanHandle | None, store: Store | None) -> SpanRecord:
    """Export and store a receipt. With no handle it goes under the span that TRACEPARENT names."""
    receipt.is_published = True
    name, times = f"receipt {receipt.attributes[attr.PROCESS_EXECUTABLE_NAME]}", (receipt.start_time, receipt.end_time)
    parent = under.ids if under else environment.inherited_span()
    with finished_span(name, dict(receipt.attributes), times, parent=parent, error=bool(receipt.exit_code)) as record:
        if store:
            with Guard(f"writing to the store in {store.folder}"):
                store.append(record)
    return record
