"""Gets a run's span out of the process when the run ends, since the process may never get to its exit handlers."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from opentelemetry import trace

from effectspan import faked_files
from effectspan.context.background import Background, Patience
from effectspan.context.imports import imported
from effectspan.context.operations import muted
from effectspan.faults import Guard, warn_once
from effectspan.interruptions import pass_on
from effectspan.observers.files import noise
from effectspan.otlp.spans import SpanRecord
from effectspan.runtime import runtime
from effectspan.settings import settings
from effectspan.store.folder import Store
from effectspan.store.unsent import Outbox, note_unsent
from effectspan.telemetry import foreign_exporters, providers, sdk_internals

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


class Dispatch:
    """The way out of the process for one run's span. Make it before the span ends, and call `flush` afterwards."""

    def __init__(self, span: trace.Span, record: Callable[[], SpanRecord], *, is_flagged: bool) -> None:
        self._span, self._record, self._is_flagged = span, record, is_flagged
        self._span_id = trace.format_span_id(span.get_span_context().span_id)
        self._store = settings.chosen_store() if is_flagged else None
        """Where a flagged run is stored, so far."""
        if is_flagged and not (settings.is_command_line or providers.own_pipeline_of(span)):
            foreign_exporters.on_failure(span, self._leave_for_send)

    def flush(self) -> None:
        """Send the span at once if it is flagged or this is a worker. Waits for a bounded time.

        Workers leave with `os._exit` or are killed, and a job whose good runs never arrive looks dead.
        """
        if settings.is_command_line or not (self._is_flagged or _is_a_worker()):
            return
        patience = providers.patience if self._is_flagged else _patience_for_others
        with muted(), Guard("sending a run's span"):
            if pipeline := providers.own_pipeline_of(self._span):
                patience.wait(_flushing.submit(pipeline.flush))
                lacking = [ledger for ledger in pipeline.ledgers if ledger.lacks(self._span_id)]
                if lacking and (store := self._fall_back_on_the_default_store()):
                    for ledger in lacking:
                        ledger.keep(self._span_id, store)
            elif _is_held_back(self._span):
                flush = partial(_flush_the_applications, sdk_internals.processor_of(self._span), self._span_id)
                if not patience.wait(flush(self._store)) and (store := self._fall_back_on_the_default_store()):
                    flush(store)

    def _leave_for_send(self) -> None:
        self._fall_back_on_the_default_store()
        if self._store:
            with Guard(f"writing to the store in {self._store.folder}"):
                note_unsent(self._store, [self._span_id])
                _warn_kept(self._store)

    def _fall_back_on_the_default_store(self) -> Store | None:
        """Store a flagged run that is stored nowhere. None if it is already, or must not be."""
        with _lock:
            if self._store or not (self._is_flagged and settings.keeps_undelivered) or faked_files.are_in_use():
                return None
            store = Store.default()
            noise.declare_own(store.folder)
            store.append(self._record())
            self._store = store
        _warn_kept(store)
        return store


def _warn_kept(store: Store) -> None:
    warn_once(f"a flagged run has not been delivered yet, so it is kept in {store.folder} for `effectspan send`")


def _flush_the_applications(processor: Any, span_id: str, store: Store | None) -> threading.Event:
    """A run that is in `store` is left for `send` if the process ends before the flush does."""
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
    multiprocessing = imported("multiprocessing")
    return _ancestry.was_forked or bool(multiprocessing and multiprocessing.parent_process()) or _forked_before_import()


@cache
def _forked_before_import() -> bool:
    """A queue's worker may fork first, and only then import the job, and us with it."""
    try:
        with muted():
            return bool(int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]) & _FORKED_WITHOUT_EXEC)
    except (OSError, ValueError, IndexError, TypeError):
        pass_on()
        return False
