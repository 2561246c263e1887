"""Gets a run's span out of the process when the run ends, since the process may never get to its exit handlers."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from opentelemetry import trace

from effectspan.context.background import Background, Patience
from effectspan.context.operations import muted
from effectspan.faults import Guard, warn_once
from effectspan.observers.files import noise
from effectspan.otlp.spans import SpanRecord
from effectspan.runtime import runtime
from effectspan.settings import settings
from effectspan.store.folder import Store
from effectspan.telemetry import providers, sdk_internals

_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC, in the flags of /proc/PID/stat


@dataclass(slots=True)
class _Ancestry:
    was_forked: bool = False

    def note_fork(self) -> None:
        self.was_forked = True


_ancestry = runtime.add("how this process began", _Ancestry(), after_fork=_Ancestry.note_fork)
_flushing = Background("sending a run's span")
_patience_for_others = Patience("the export of runs that are not flagged", 1.0)


def deliver(span: trace.Span, record: Callable[[], SpanRecord], *, is_flagged: bool) -> None:
    """Flush a run's span, which has just ended, if it is flagged or this is a worker. Waits for a bounded time.

    Workers leave with `os._exit` or are killed, and a job whose good runs never arrive looks dead.
    """
    if settings.is_command_line or not (is_flagged or _is_a_worker()):
        return
    with muted(), Guard("sending a run's span"):
        pipeline = providers.own_pipeline_of(span)
        if not (flush := pipeline.flush if pipeline else _applications_flush(span)):
            return
        (providers.patience if is_flagged else _patience_for_others).wait(_flushing.submit(flush))
        span_id = trace.format_span_id(span.get_span_context().span_id)
        lacking = [ledger for ledger in pipeline.ledgers if ledger.lacks(span_id)] if pipeline else []
        if is_flagged and lacking and settings.keeps_undelivered and not settings.chosen_store():
            store = Store.default()
            noise.declare_own(store.folder)
            store.append(record())
            for ledger in lacking:
                ledger.keep(span_id, store)
            warn_once(
                f"a flagged run has not been delivered yet, so it is kept in {store.folder} for `effectspan send`"
            )


def _applications_flush(span: trace.Span) -> Any:
    """What flushes the provider that made this span, or None if that holds nothing back."""
    if not (processors := sdk_internals.processors_of(span)):
        return None
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor

    if all(isinstance(each, SimpleSpanProcessor) or hasattr(each, "_holds_no_spans") for each in processors):
        return None
    return sdk_internals.processor_of(span).force_flush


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
