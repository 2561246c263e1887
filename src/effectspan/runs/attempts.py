"""A retry is a new attempt, linked to the one before."""

from effectspan.context.operations import muted
from effectspan.model import attributes as attr
from effectspan.model.facts import AttributeValue
from effectspan.otlp.spans import SpanRecord
from effectspan.settings import settings
from effectspan.store.finding import stored_run
from effectspan.store.folder import Store
from effectspan.store.history import attempt_number


def stored_attempt(wanted: str) -> SpanRecord:
    """Raises InputError."""
    with muted():
        return stored_run(settings.store or Store.default(), wanted)[1]


def attributes_of_retry(earlier: SpanRecord) -> dict[str, AttributeValue]:
    return {
        attr.ATTEMPT_NUMBER: attempt_number(earlier) + 1,
        attr.ATTEMPT_PREVIOUS_TRACE_ID: earlier.trace_id,
        attr.ATTEMPT_PREVIOUS_SPAN_ID: earlier.span_id,
    }
