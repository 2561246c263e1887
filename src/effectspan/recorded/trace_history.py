"""A history made from trace files, which hold more than the store does, and not always our own spans."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from effectspan.model import attributes as attr
from effectspan.otlp.exports import MALFORMED
from effectspan.otlp.spans import SpanRecord, decode_span
from effectspan.otlp.trace_files import OnDamage, SpanBatch
from effectspan.recorded.judged_runs import JudgedRun, read_runs
from effectspan.store.history import History


def read_history(paths: Sequence[str], write_tools: Sequence[str], on_damage: OnDamage) -> History:
    """The judged runs in trace files, with their receipts and reviews."""
    spans: list[SpanRecord] = []
    receipts: dict[str, list[SpanRecord]] = defaultdict(list)

    def keep_unjudged(batch: SpanBatch) -> None:
        for encoded in batch.spans:
            with suppress(*MALFORMED):  # It is reported when it is indexed.
                names = {pair["key"] for pair in encoded.get("attributes") or ()}
                if attr.ACCEPTANCE_STATUS in names:
                    spans.append(decode_span(encoded, {}))
                elif attr.RECEIPT_SOURCE in names:
                    receipt = decode_span(encoded, {})
                    receipts[receipt.trace_id].append(receipt)

    by_trace: dict[str, list[JudgedRun]] = defaultdict(list)
    for run in read_runs(paths, write_tools=write_tools, on_damage=on_damage, on_batch=keep_unjudged):
        by_trace[run.span.trace_id].append(run)
    for trace_id, runs in by_trace.items():
        spans += _reparented(runs, receipts[trace_id])
    return History(spans, ", ".join(paths))


def _reparented(runs: list[JudgedRun], receipts: list[SpanRecord]) -> Iterator[SpanRecord]:
    """The spans of a trace's runs, each with a parent that is kept.

    The spans between a run and what it holds are dropped, so a child of one gets the run around it as its parent.
    """
    known = {span.span_id for run in runs for span in (run.span, *run.subruns, *run.tool_calls)}

    def attached(span: SpanRecord, owners: list[SpanRecord], otherwise: str) -> SpanRecord:
        if span.parent_span_id in known:
            return span
        around = (
            owner.span_id
            for owner in reversed(owners)
            if owner is not span and owner.start_time <= span.start_time and span.end_time <= owner.end_time
        )
        return replace(span, parent_span_id=next(around, otherwise))

    for run in runs:
        yield run.span
        yield from (attached(span, run.subruns, run.span.span_id) for span in (*run.subruns, *run.tool_calls))
    every_run = [span for run in runs for span in (run.span, *run.subruns)]
    yield from (attached(receipt, every_run, "") for receipt in receipts)
