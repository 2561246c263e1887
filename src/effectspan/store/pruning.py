"""Removes old runs from the store, while others write to it.

A decision or a retry that is stored during a prune stays, but may come too late to keep the old run that it links to.
"""

import json
import os
import stat
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from effectspan.faults import warn_once
from effectspan.model import attributes as attr
from effectspan.model.values import Level
from effectspan.otlp import locks
from effectspan.otlp.exports import MALFORMED
from effectspan.otlp.spans import SpanRecord, from_otlp
from effectspan.store.folder import Store, is_day_file
from effectspan.store.index import StoreIndex


@dataclass(frozen=True, slots=True)
class _StaleTraces:
    """The traces to remove, and the time before which their spans must have ended."""

    cutoff: int
    traces: frozenset[str]

    def holds(self, span: SpanRecord) -> bool:
        # The time is asked again, since a span may have joined its trace after the traces were chosen.
        return span.trace_id in self.traces and span.end_time < self.cutoff


def prune(store: Store, cutoff: int, *, dry_run: bool = False) -> int:
    """Remove each trace that ended before `cutoff`, unless a newer retry or review needs it. Gives how many runs."""
    unfinished = list(store.unfinished())  # first, so that a run that ends meanwhile is seen in one place or the other
    running = [span for _, span, is_running in unfinished if is_running]
    stale = _StaleTraces(
        cutoff, _stale_traces(chain(running, store.spans()), {span.trace_id for span in running}, cutoff)
    )
    if dry_run:
        return len(_run_ids(filter(stale.holds, store.spans())))
    removed: set[str] = set()
    for path in store.files():
        if path.name.startswith("spans-"):
            with suppress(FileNotFoundError):
                removed |= _prune_file(path, stale)
    for path, span, is_running in unfinished:
        if not is_running and stale.holds(span):
            path.unlink(missing_ok=True)
            removed |= _run_ids([span])
    StoreIndex(store).forget_missing_files()
    return len(removed)


def _stale_traces(spans: Iterable[SpanRecord], running: set[str], cutoff: int) -> frozenset[str]:
    """The traces that ended before `cutoff`, less those that a newer or a running one needs."""
    stale, pending = set(), list(running)
    needs: dict[str, list[str]] = defaultdict(list)
    for span in spans:
        stale.add(span.trace_id)
        if span.end_time >= cutoff:
            pending.append(span.trace_id)
        if linked := span.linked_run():
            needs[span.trace_id].append(linked[0])
            if attr.ACCEPTANCE_STATUS in span.attributes:  # A run that stays keeps every decision about it.
                needs[linked[0]].append(span.trace_id)
    while pending:
        stale.discard(trace_id := pending.pop())
        pending += needs.pop(trace_id, ())
    return frozenset(stale)


def _prune_file(path: Path, stale: _StaleTraces) -> set[str]:
    """Rewrites a file without its stale lines, and gives the ids of the runs that went.

    A writer that waited for the lock finds the file replaced, and opens it again.
    """
    with path.open("rb") as file:
        if not any(_is_stale_line(spans, stale, path, file.fileno()) for spans in map(_spans_in, file)):
            return set()
        if not (locks.lock(file.fileno()) and locks.is_current(file.fileno(), path)):
            warn_once(f"{path} is in use, and was not pruned")
            return set()
        file.seek(0)
        removed: set[str] = set()
        descriptor, scratch = tempfile.mkstemp(dir=path.parent, prefix=".pruning-")
        try:
            with open(descriptor, "wb") as kept:
                for line in file:
                    spans = _spans_in(line)
                    if _is_stale_line(spans, stale, path, file.fileno()):
                        removed |= _run_ids(spans)
                    else:
                        kept.write(line)
                kept.flush()
                os.fsync(descriptor)
            if os.path.getsize(scratch):
                _copy_metadata(scratch, os.fstat(file.fileno()))
                os.replace(scratch, path)
            else:
                path.unlink()
        finally:
            Path(scratch).unlink(missing_ok=True)
        return removed


def _is_stale_line(spans: list[SpanRecord], stale: _StaleTraces, path: Path, descriptor: int) -> bool:
    """Whether the line that holds these spans is to be removed.

    A line that we can't read may be as new as its file, or in a form that only a reader knows.
    """
    if spans:
        return all(map(stale.holds, spans))
    return is_day_file(path) and os.fstat(descriptor).st_mtime_ns < stale.cutoff


def _copy_metadata(path: str, original: os.stat_result) -> None:
    """Gives a file the times, mode and owner of the one that it replaces.

    A prune from root's crontab must leave the file to its writers, and to a Collector that was let in.
    """
    os.utime(path, ns=(original.st_atime_ns, original.st_mtime_ns))
    os.chmod(path, stat.S_IMODE(original.st_mode))
    if hasattr(os, "chown"):
        for owner in (-1, original.st_uid):  # Its group may be ours to give when its user is not.
            with suppress(PermissionError):
                os.chown(path, owner, original.st_gid)


def _spans_in(line: bytes) -> list[SpanRecord]:
    try:
        return list(from_otlp(json.loads(line)))
    except MALFORMED:
        return []


def _run_ids(spans: Iterable[SpanRecord]) -> set[str]:
    return {span.span_id for span in spans if span.attributes.get(attr.LEVEL) == Level.RUN}
