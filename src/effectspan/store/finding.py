"""Histories that hold only what a command needs, so that its cost follows its question and not the store's size."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from effectspan.otlp.spans import SpanRecord
from effectspan.store.folder import Store, is_day_file
from effectspan.store.history import History, Selection, is_run, is_run_or_review, is_subrun, job_name, key_of
from effectspan.store.index import StoreIndex

_MAX_SHARED = 10_000


def stored_run(store: Store, wanted: str | None, *, with_later_runs: bool = False) -> tuple[History, SpanRecord]:
    """A run as `History.find` chooses it, in a history with all that it holds, its attempts and their reviews."""
    index, source = StoreIndex(store), str(store.folder)
    chosen = History(_candidates(store, index, wanted), source).find(wanted)
    later = store.spans(files=store.files(chosen.start_time)) if with_later_runs else ()
    spans = {key_of(span): span for span in (chosen, *filter(is_run_or_review, later))}
    pending: dict[str, int | None] = {chosen.trace_id: chosen.start_time}
    traces = set(pending)
    while pending:
        trace, since = pending.popitem()
        for span in store.spans(files=sorted(index.with_id(trace, since))):
            linked = span.linked_run() if is_run_or_review(span) else None
            if span.trace_id == trace or (linked and linked[0] == trace):
                spans[key_of(span)] = span
                related = {span.trace_id, linked[0]} - traces if linked else set()
                pending |= {each: span.start_time if each == span.trace_id else None for each in related}
                traces |= related
    return History(spans.values(), source), spans[key_of(chosen)]


def _candidates(store: Store, index: StoreIndex, wanted: str | None) -> list[SpanRecord]:
    """Runs, among which are all that `History.find` could choose."""
    if wanted is None:
        return _newest(store, reversed(store.files()), lambda run: not is_subrun(run))
    named = _newest(store, index.with_name(wanted), lambda run: job_name(run) == wanted)
    if not wanted or any(job_name(run) == wanted for run in named):
        return named
    start = wanted.lower()
    spans = store.spans(files=sorted(index.with_id(start)))
    return [span for span in spans if span.span_id.startswith(start) or span.trace_id.startswith(start)]


def _newest(store: Store, files: Iterable[Path], is_wanted: Callable[[SpanRecord], bool]) -> list[SpanRecord]:
    """The runs of the files, which come newest first, as far back as the first day that has a wanted one."""
    runs = [*store.spans(files=[path for path in store.files() if not is_day_file(path)])]
    last_day = None
    for path in filter(is_day_file, files):
        day = path.name.partition(".")[0]
        if last_day not in (None, day):
            break
        found = list(filter(is_run, store.spans_in(path)))
        last_day = day if any(map(is_wanted, found)) else last_day
        runs += found
    return runs


def recent_history(store: Store, selection: Selection, limit: int, on_damage: Callable[[object], object]) -> History:
    """Every run and review, and what is inside the latest `limit` selected runs. Equal values are kept once."""
    return History(_newest_first(store, selection, limit, on_damage), str(store.folder))


def _newest_first(
    store: Store, selection: Selection, limit: int, on_damage: Callable[[object], object]
) -> Iterator[SpanRecord]:
    # A run's parts end before it does, so it has been read by the time that they are.
    interrupted = list(store.spans(on_damage, files=[]))
    shown = {span.trace_id for span in interrupted}
    yield from interrupted
    files = store.files()
    others = [path for path in files if not is_day_file(path)]
    for path in (*others, *filter(is_day_file, reversed(files))):
        spans = list(_compacted(store.spans_in(path, on_damage)))
        selected = [span for span in spans if is_run(span) and selection.matches(span)]
        if limit > 0:
            shown.update(run.trace_id for run in selected)
        if path not in others and "." not in path.stem:  # A day's own file is the last of that day to be read.
            limit -= len(selected)
        yield from (span for span in spans if path in others or span.trace_id in shown or is_run_or_review(span))


def _compacted(spans: Iterable[SpanRecord]) -> Iterator[SpanRecord]:
    shared: dict[str, Mapping[str, Any]] = {}

    def compact(attributes: Mapping[str, Any]) -> Mapping[str, Any]:
        key = repr(attributes)
        if key not in shared:
            if len(shared) >= _MAX_SHARED:
                shared.clear()
            shared[key] = {sys.intern(name): _interned(value) for name, value in attributes.items()}
        return shared[key]

    for span in spans:
        span.attributes, span.resource = compact(span.attributes), compact(span.resource)
        span.trace_id, span.name = sys.intern(span.trace_id), _interned(span.name)
        yield span


def _interned(value: Any) -> Any:
    if isinstance(value, list):
        return [_interned(item) for item in value]
    return sys.intern(value) if isinstance(value, str) else value
