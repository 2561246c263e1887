"""Reads a store for the report, and keeps of each span only what the page will use."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from effectspan.model import attributes as attr
from effectspan.model.values import Level
from effectspan.otlp.spans import SpanRecord
from effectspan.store.folder import Store, day_of, is_day_file, newest_days
from effectspan.store.history import History, Selection, is_run, is_run_or_review, key_of
from effectspan.store.lines import RUNS_AND_REVIEWS

OnDamage = Callable[[object], object]

_OF_A_CALL = (
    *(attr.LEVEL, attr.NAME, attr.VERDICT, attr.FLAGGED),
    *(attr.EXPLANATION, attr.EFFECT_COUNT, attr.OBSERVATION_GAPS),
)
# A run with no row is still counted, is a trial in the curves, and may be named by another's row.
_OF_A_RUN_WITH_NO_ROW = (
    *(attr.LEVEL, attr.NAME, attr.VERDICT, attr.WARNINGS),
    *(attr.FINISH_REASON, attr.CLAIM_STATUS, attr.TRIAL_ID, attr.TRIAL_TASK),
    *(attr.ATTEMPT_NUMBER, attr.ATTEMPT_PREVIOUS_TRACE_ID, attr.ATTEMPT_PREVIOUS_SPAN_ID),
)
_MAX_SHARED = 10_000
_NO_RESOURCE: Mapping[str, Any] = {}


def recent_history(store: Store, selection: Selection, limit: int, on_damage: OnDamage) -> History:
    """Every run and review, with the details of the latest `limit` selected runs and of what is inside them."""
    return History(_DayByDay(selection, limit).newest_first(store, on_damage), str(store.folder))


class _DayByDay:
    """Goes back day by day. A run's parts end before it does, so it has been read by the time that they are."""

    def __init__(self, selection: Selection, limit: int) -> None:
        self._selection, self._rows_left = selection, limit
        self._shown: set[str] = set()
        self._first_start = sys.maxsize
        self._shared: dict[str, Mapping[str, Any]] = {}

    def newest_first(self, store: Store, on_damage: OnDamage) -> Iterator[SpanRecord]:
        files = store.files()
        yield from self._kept(store.spans(on_damage, files=[path for path in files if not is_day_file(path)]))
        for day, paths in newest_days(reversed(files)):
            marks = () if self._may_have_parts(day) else RUNS_AND_REVIEWS
            spans = self._kept(span for path in paths for span in store.spans_in(path, on_damage, marks=marks))
            self._rows_left -= len({key_of(span) for span in spans if self._may_have_a_row(span)})
            yield from (span for span in spans if span.trace_id in self._shown or is_run_or_review(span))

    def _may_have_parts(self, day: str) -> bool:
        since, until = self._selection.since or 0, self._selection.until
        if self._shown and day >= day_of(self._first_start):
            return True
        return self._rows_left > 0 and day_of(since) <= day and (until is None or day <= day_of(until))

    def _may_have_a_row(self, span: SpanRecord) -> bool:
        return self._rows_left > 0 and is_run(span) and self._selection.matches(span)

    def _kept(self, spans: Iterable[SpanRecord]) -> list[SpanRecord]:
        kept = []
        for span in spans:
            span.trace_id, span.parent_span_id = sys.intern(span.trace_id), sys.intern(span.parent_span_id)
            span.name, span.resource, facts = _interned(span.name), _NO_RESOURCE, span.attributes
            if self._may_have_a_row(span):
                self._shown.add(span.trace_id)
                self._first_start = min(self._first_start, span.start_time)
                span.attributes = _compact(facts)
            elif is_run(span):
                span.attributes = self._only(_OF_A_RUN_WITH_NO_ROW, facts)
            elif facts.get(attr.LEVEL) == Level.TOOL and attr.RECEIPT_SOURCE not in facts:
                span.attributes = self._only(_OF_A_CALL, facts)
            else:
                span.attributes = _compact(facts)
            kept.append(span)
        return kept

    def _only(self, names: Iterable[str], facts: Mapping[str, Any]) -> Mapping[str, Any]:
        """Few such selections differ, so spans share them."""
        chosen = {name: facts[name] for name in names if name in facts}
        if len(self._shared) >= _MAX_SHARED:
            self._shared.clear()
        return self._shared.setdefault(repr(chosen), chosen)


def _compact(facts: Mapping[str, Any]) -> Mapping[str, Any]:
    return {sys.intern(name): _interned(value) for name, value in facts.items()}


def _interned(value: Any) -> Any:
    if isinstance(value, list):
        return [_interned(item) for item in value]
    return sys.intern(value) if isinstance(value, str) else value
