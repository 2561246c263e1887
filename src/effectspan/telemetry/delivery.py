"""Gets a run's span out of the process when the run ends, since the process may never get to its exit handlers."""

import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opentelemetry import trace

from effectspan.context.background import Background, Patience
from effectspan.context.operations import muted
from effectspan.faults import Guard, warn_once
from effectspan.observers.files import noise
from effectspan.otlp.spans import SpanRecord
from effectspan.runtime import runtime
from effectspan.settings import settings
from effectspan.store.folder import Store
from effectspan.store.unsent import Outbox
from effectspan.telemetry import providers, sdk_internals

if TYPE_CHECKING:
    from effectspan.telemetry.export import Pipeline

_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC, in the flags of /proc/PID/stat


@dataclass(slots=True)
class _Ancestry:
    was_forked: bool = False

    def note_fork(self) -> None:
        self.was_forked = True


def _release_all(outboxes: dict[Store, Outbox]) -> None:
    while outboxes:
        outboxes.popitem()[1].release()


_outboxes = runtime.add("runs that the application is sending", dict[Store, Outbox](), after_fork=_release_all)
_lock = runtime.new_lock("runs that the application is sending")
_ancestry = runtime.add("how this process began", _Ancestry(), after_fork=_Ancestry.note_fork)
_flushing = Background("sending a run's span")
_patience_for_others = Patience("the export of runs that are not flagged", 1.0)


def deliver(span: trace.Span, record: Callable[[], SpanRecord], *, is_flagged: bool) -> None:
    """Flush a run's span, which has just ended, if it is flagged or this is a worker. Waits for a bounded time.

    Workers leave with `os._exit` or are killed, and a job whose good runs never arrive looks dead.
    """
    if settings.is_command_line or not (is_flagged or _is_a_worker()):
        return
    patience = providers.patience if is_flagged else _patience_for_others
    span_id = trace.format_span_id(span.get_span_context().span_id)
    with muted(), Guard("sending a run's span"):
        if pipeline := providers.own_pipeline_of(span):
            patience.wait(_flushing.submit(pipeline.flush))
            if is_flagged and settings.keeps_undelivered and not settings.chosen_store():
                _keep_in_the_default_store(span_id, record, pipeline)
        elif _is_held_back(span):
            store = settings.chosen_store() if is_flagged else None
            patience.wait(_flush_the_applications(sdk_internals.processor_of(span), span_id, store))


def _keep_in_the_default_store(span_id: str, record: Callable[[], SpanRecord], pipeline: "Pipeline") -> None:
    if lacking := [ledger for ledger in pipeline.ledgers if ledger.lacks(span_id)]:
        store = Store.default()
        noise.declare_own(store.folder)
        store.append(record())
        for ledger in lacking:
            ledger.keep(span_id, store)
        warn_once(f"a flagged run has not been delivered yet, so it is kept in {store.folder} for `effectspan send`")


def _flush_the_applications(processor: Any, span_id: str, store: Store | None) -> threading.Event:
    """Its exporter tells us nothing, so the run is left for `send` only if the process ends before the flush does."""
    if store:
        with Guard(f"writing to the store in {store.folder}"), _lock:
            _outboxes.setdefault(store, Outbox(store)).add(span_id)
    flushed = _flushing.submit(processor.force_flush)
    return _flushing.submit(partial(_settle, span_id)) if store else flushed


def _settle(span_id: str) -> None:
    with _lock:
        for outbox in _outboxes.values():
            outbox.settle([span_id], delivered=True)


def _is_held_back(span: trace.Span) -> bool:
    """Whether the provider that made this span may still have it in a queue."""
    if not (processors := sdk_internals.processors_of(span)):
        return False
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor

    return not all(isinstance(each, SimpleSpanProcessor) or hasattr(each, "_holds_no_spans") for each in processors)


def _is_a_worker() -> bool:
    multiprocessing = sys.modules.get("multiprocessing")
    return _ancestry.was_forked or bool(multiprocessing and multiprocessing.parent_process()) or _forked_before_import()


@cache
def _forked_before_import() -> bool:
    """A queue's worker may fork first, and only then import the job, and us with it."""
    try:
        with muted():
            return bool(int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]) & _FORKED_WITHOUT_EXEC)
    except (OSError, ValueError, IndexError, TypeError):
        return False
