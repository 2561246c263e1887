"""Finds runs, and what they hold, among stored spans."""

from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest

from effectspan.model import attributes as attr
from effectspan.model.errors import InputError
from effectspan.model.values import Level
from effectspan.records.spans import SpanRecord
from effectspan.records.store import Store


def latest_runs(store: Store, limit: int) -> list[SpanRecord]:
    """Newest first."""
    return nlargest(limit, (span for span in store.spans() if _level(span) == Level.RUN), key=_ended)


def find_run(store: Store, wanted: str | None) -> SpanRecord:
    """The run whose span id or trace id starts with `wanted`, or the latest of the job of that name, or of all."""
    runs = [span for span in store.spans() if _level(span) in (Level.RUN, Level.SUBRUN)]
    outermost = [run for run in runs if _level(run) == Level.RUN]
    if wanted is None:
        if not runs:
            raise InputError(f"no runs are stored in {store.folder}")
        return max(outermost or runs, key=_ended)
    if named := [run for run in runs if run.attributes.get(attr.NAME) == wanted]:
        return max(named, key=_ended)
    found = [run for run in runs if run.span_id.startswith(wanted.lower())]
    found = found or [run for run in outermost if run.trace_id.startswith(wanted.lower())]
    if len(found) != 1:
        raise InputError(f"{len(found) or 'no'} runs in {store.folder} match '{wanted}'; see `effectspan runs`")
    return found[0]


def descendants(spans: Iterable[SpanRecord], run: SpanRecord) -> list[tuple[int, SpanRecord]]:
    """The tool calls and subruns of a run, in order of their start, each with its depth."""
    children = defaultdict(list)
    for span in spans:
        if span.start_time >= run.start_time:
            children[span.parent_span_id].append(span)
    found, pending = [], [(0, run)]
    while pending:
        depth, span = pending.pop()
        found.append((depth, span))
        inner = sorted(children.pop(span.span_id, ()), key=lambda child: child.start_time, reverse=True)
        pending += [(depth + 1, child) for child in inner]
    return found[1:]


def _level(span: SpanRecord) -> object:
    return span.attributes.get(attr.LEVEL)


def _ended(span: SpanRecord) -> int:
    return span.end_time
