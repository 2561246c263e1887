"""The span processor of our own provider: it sends in batches, and knows what has not been delivered."""

from collections import deque
from collections.abc import Sequence

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult
from opentelemetry.trace import format_span_id

from effectspan.context.operations import muted
from effectspan.faults import Guard, warn_once
from effectspan.runtime import runtime
from effectspan.settings import settings
from effectspan.store.folder import Store
from effectspan.store.unsent import Outbox
from effectspan.telemetry.exporters import SpanDestination

_MOST_IN_FLIGHT, _MOST_FAILED = 100_000, 4096
_lock = runtime.new_lock("undelivered spans")


class Ledger(SpanExporter):
    """An exporter that keeps account of each span, from its end until its delivery. The SDK only logs a failure."""

    def __init__(self, destination: SpanDestination) -> None:
        self._destination = destination
        self._outboxes: dict[Store, Outbox] = {}
        self.forget()

    def forget(self) -> None:
        """Stop keeping account, and leave what is in flight to `send`, or in a forked child to the parent."""
        for outbox in self._outboxes.values():
            outbox.release()
        self._in_flight: set[str] = set()
        self._failed: deque[str] = deque(maxlen=_MOST_FAILED)
        self.refusal: str | None = None
        """Why the last export that failed did."""

    @property
    def is_settled(self) -> bool:
        return not (self._in_flight or self._failed)

    def expect(self, span_id: str) -> None:
        with _lock:
            if len(self._in_flight) < _MOST_IN_FLIGHT:
                self._in_flight.add(span_id)
            else:
                self._failed.append(span_id)
        if store := settings.chosen_store():
            self.keep(span_id, store)

    def lacks(self, span_id: str) -> bool:
        with _lock:
            return span_id in self._in_flight or span_id in self._failed

    def keep(self, span_id: str, store: Store) -> None:
        """Have `send` find a span that is in this store, unless it is delivered first."""
        with muted(), Guard(f"writing to the store in {store.folder}"), _lock:
            if self.lacks(span_id):
                outbox = self._outboxes.setdefault(store, Outbox(store))
                outbox.add(span_id)
                if span_id not in self._in_flight:
                    outbox.settle([span_id], delivered=False)

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        with muted():
            refusal = self._destination.send(spans)
            self._settle([format_span_id(span.context.span_id) for span in spans if span.context], refusal)
        if refusal and not settings.is_command_line:  # That says so last, below its summary.
            warn_undelivered(refusal, settings.chosen_store())
        return SpanExportResult.FAILURE if refusal else SpanExportResult.SUCCESS

    def _settle(self, span_ids: list[str], refusal: str | None) -> None:
        with Guard("noting what was delivered"), _lock:
            if refusal:
                self.refusal = refusal
                self._failed += span_ids
            self._in_flight.difference_update(span_ids)
            for outbox in self._outboxes.values():
                outbox.settle(span_ids, delivered=not refusal)

    def shutdown(self) -> None:
        self._destination.close()


class Batching(BatchSpanProcessor):
    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger)
        self._ledger = ledger

    def on_end(self, span: ReadableSpan) -> None:
        if span.context and span.context.trace_flags.sampled:
            self._ledger.expect(format_span_id(span.context.span_id))
        super().on_end(span)


def warn_undelivered(cause: str, store: Store | None) -> None:
    kept = f"; they are kept in {store.folder} for `effectspan send`" if store else ""
    warn_once(f"spans could not be exported: {cause}{kept}")
