"""Starts a run as an attempt: linked to the one that it retries, and reviewable even if this process is killed."""

from dataclasses import replace

from opentelemetry import trace
from opentelemetry.context import Context

from effectspan.faults import Guard
from effectspan.model import attributes as attr
from effectspan.model.facts import MAX_LIST
from effectspan.observers.activity import muted
from effectspan.observers.files.paths import file_uri
from effectspan.records.history import History, attempt_number
from effectspan.records.spans import SpanRecord
from effectspan.records.store import Store
from effectspan.tracing.run_work import RunWork, working_directory
from effectspan.tracing.settings import settings


def stored_attempt(wanted: str) -> SpanRecord:
    """Raises InputError."""
    with muted():
        return History.outline(settings.store or Store.default()).find(wanted)


def start_attempt(work: RunWork, retry_of: SpanRecord | None, outer: Context | None = None) -> None:
    if retry_of:
        work.attributes |= {
            attr.ATTEMPT_NUMBER: attempt_number(retry_of) + 1,
            attr.ATTEMPT_PREVIOUS_TRACE_ID: retry_of.trace_id,
            attr.ATTEMPT_PREVIOUS_SPAN_ID: retry_of.span_id,
        }
    if work.declaration.watch or work.declaration.expect:
        # For the record that stands in for it until it ends, so that `review` knows where to look for a draft.
        with muted(), Guard("finding what a run watches"):
            files = replace(work.declaration.scope(working_directory()).files, forbid=())
            work.attributes[attr.OBSERVATION_SCOPES] = tuple(map(file_uri, files.roots()[:MAX_LIST]))
    work.start(outer)
    work.attributes.pop(attr.OBSERVATION_SCOPES, None)
    with Guard("linking a retry"):
        if retry_of and work.span and work.span.is_recording():
            work.span.add_link(context_of(retry_of))


def context_of(run: SpanRecord) -> trace.SpanContext:
    return trace.SpanContext(int(run.trace_id, 16), int(run.span_id, 16), is_remote=True)
