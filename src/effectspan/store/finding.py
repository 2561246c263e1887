"""Histories that hold only what a command needs, so that its cost follows its question and not the store's size."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from effectspan.otlp.spans import SpanRecord
from effectspan.store.folder import Store, day_of, is_day_file, newest_days
from effectspan.store.history import History, is_review, is_run, is_run_or_review, is_subrun, job_name, key_of
from effectspan.store.index import StoreIndex
from effectspan.store.lines import RUNS_AND_REVIEWS

IsWanted = Callable[[SpanRecord], bool]


def stored_run(store: Store, wanted: str | None, *, with_later_runs: bool = False) -> tuple[History, SpanRecord]:
    """A run as `History.find` chooses it, in a history with all that it holds, its attempts and their reviews."""
    index, source = StoreIndex(store), str(store.folder)
    chosen = History(_candidates(store, index, wanted), source).find(wanted)
    later = store.spans(files=store.files(chosen.start_time), marks=RUNS_AND_REVIEWS) if with_later_runs else ()
    spans = {key_of(span): span for span in (chosen, *filter(is_run_or_review, later))}
    pending: dict[str, int | None] = {chosen.trace_id: chosen.start_time}
    traces = set(pending)
    while pending:
        trace, since = pending.popitem()
        for span in _mentioning(store, index, trace, since):
            linked = span.linked_run() if is_run_or_review(span) else None
            if span.trace_id == trace or (linked and linked[0] == trace):
                spans[key_of(span)] = span
                related = {span.trace_id, linked[0]} - traces if linked else set()
                pending |= {each: span.start_time if each == span.trace_id else None for each in related}
                traces |= related
    return History(spans.values(), source), spans[key_of(chosen)]


def spans_by_id(store: Store, start: str) -> list[SpanRecord]:
    """The spans whose own id starts like this."""
    start = start.lower()
    return [span for span in _mentioning(store, StoreIndex(store), start) if span.span_id.startswith(start)]


def latest_runs(store: Store, is_wanted: IsWanted, count: int | None, since: int | None = None) -> tuple[History, bool]:
    """A history with the latest `count` wanted runs or more, and their reviews, and whether it has every wanted run."""
    spans, is_whole = _newest(store, reversed(store.files(since)), is_wanted, count)
    return History(spans, str(store.folder)), is_whole


def latest_runs_in_full(store: Store, is_wanted: IsWanted, count: int) -> tuple[History, list[SpanRecord]]:
    """The latest `count` wanted runs, newest first, in a history with what they hold."""
    runs = [*filter(is_wanted, latest_runs(store, is_wanted, count)[0].newest_first())][:count]
    traces = {run.trace_id for run in runs}
    spans = list(store.spans(files=[path for path in store.files() if not is_day_file(path)]))
    periods = [(day_of(run.start_time), day_of(run.end_time), run.trace_id.encode()) for run in runs]
    for day, paths in newest_days(reversed(store.files())):
        if marks := [trace for first, last, trace in periods if first <= day <= last]:
            spans += (span for path in paths for span in store.spans_in(path, marks=marks))
    return History((span for span in spans if span.trace_id in traces), str(store.folder)), runs


def _candidates(store: Store, index: StoreIndex, wanted: str | None) -> list[SpanRecord]:
    """Runs, among which are all that `History.find` could choose."""
    if not wanted:
        outermost, _ = _newest(store, reversed(store.files()), lambda run: not is_subrun(run))
        return outermost if any(map(is_run, outermost)) else _newest(store, reversed(store.files()), is_run)[0]
    named, _ = _newest(store, index.with_name(wanted), lambda run: job_name(run) == wanted)
    if any(is_run(run) and job_name(run) == wanted for run in named):
        return named
    start = wanted.lower()
    runs = filter(is_run, _mentioning(store, index, start))
    return [run for run in runs if run.span_id.startswith(start) or run.trace_id.startswith(start)]


def _mentioning(store: Store, index: StoreIndex, start: str, since: int | None = None) -> Iterator[SpanRecord]:
    """Spans, among which are all that have or link to an id that starts like this."""
    mark = b'"' + start.encode(errors="replace")
    return store.spans(files=sorted(index.with_id(start, since)), marks=[mark, mark.upper()])  # OTLP allows either.


def _newest(
    store: Store, files: Iterable[Path], is_wanted: IsWanted, count: int | None = 1
) -> tuple[list[SpanRecord], bool]:
    """The wanted runs and the reviews, as far back as the day that makes it `count` runs, and whether that is all.

    The files come newest first. A review follows its run, so it has been read by the time that the run is.
    """
    undated = [*filter(is_run_or_review, store.spans(files=[path for path in store.files() if not is_day_file(path)]))]
    copied = set(map(key_of, undated))  # A day's copy of one of these stands, even if it isn't wanted.
    spans, found = [span for span in undated if not is_run(span) or is_wanted(span)], set[tuple[str, str]]()
    for _, paths in newest_days(files):
        if count is not None and len(found) >= count:
            return spans, False
        for span in (span for path in paths for span in store.spans_in(path, marks=RUNS_AND_REVIEWS)):
            if is_run(span) and is_wanted(span):
                found.add(key_of(span))
            if key_of(span) in found or key_of(span) in copied or is_review(span):
                spans.append(span)
    return spans, True
