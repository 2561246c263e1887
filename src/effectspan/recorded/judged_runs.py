"""The runs in recorded traces, each with its verdict."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from effectspan.model import attributes as attr
from effectspan.model.facts import judgement
from effectspan.model.values import Expectation, FinishReason, Level, Verdict
from effectspan.model.verdict import FLAGGED
from effectspan.otlp.spans import SpanRecord
from effectspan.otlp.trace_files import Damage, OnDamage, Paths, SpanBatch, read_batches
from effectspan.recorded.runs import RecordedRun
from effectspan.recorded.span_index import SpanIndex
from effectspan.recorded.stock_facts import StockJudge
from effectspan.recorded.trees import SpanNode, find_runs, outermost
from effectspan.store.folder import Store

_VERDICTS = {str(verdict): verdict for verdict in Verdict}
_BROKEN_TRACE = "some spans of its trace are missing"


@dataclass(slots=True)
class JudgedRun:
    """A run with its verdict, its tool calls and its subruns.

    Each record holds `gen_ai.work.*` facts and a judgement, and none of the messages that its span captured.
    """

    span: SpanRecord
    tool_calls: list[SpanRecord] = field(default_factory=list)
    """In the order of their start, with those of its subruns."""
    subruns: list[SpanRecord] = field(default_factory=list)
    """At any depth, in the order of their start."""

    @property
    def verdict(self) -> Verdict:
        return _VERDICTS[self.span.attributes[attr.VERDICT]]

    @property
    def flagged(self) -> bool:
        """Whether the run or one of its subruns needs a person."""
        return self.span.attributes[attr.FLAGGED] or any(subrun.attributes[attr.FLAGGED] for subrun in self.subruns)

    def result(self) -> dict[str, Any]:
        """The object that `effectspan check --format json` gives for this run."""
        return self.span.result() | {"subruns": [subrun.result() for subrun in self.subruns]}


def read_runs(
    paths: Paths,
    *,
    write_tools: Sequence[str] = (),
    expectation: Expectation | None = None,
    on_damage: OnDamage = lambda damage: None,
    with_tool_calls: bool = True,
    on_batch: Callable[[SpanBatch], object] = lambda batch: None,
) -> Iterator[JudgedRun]:
    """Every run once, oldest trace first. All of the input is read, and all damage reported, before the first.

    `write_tools` and `expectation` apply only to runs that carry no `gen_ai.work.*` facts. A store's runs that are
    still going are left out, with what they hold.
    """
    paths = list(paths)
    stores = [Store(Path(path)) for path in paths if os.path.isdir(path)]
    running = {span.span_id for store in stores for _, span, is_running in store.unfinished() if is_running}
    with closing(SpanIndex()) as index:
        judge = _TraceJudge(index, StockJudge(write_tools, expectation), with_tool_calls)

        def note(damage: Damage) -> None:
            judge.note(damage)
            on_damage(damage)

        for batch in read_batches(paths, note):
            index.add(batch, note)
            on_batch(batch)
            del batch  # It would keep its line alive while the next is parsed.
        for trace_id, nodes in index.traces():
            yield from (run for run in judge.runs(trace_id, nodes) if run.span.parent_span_id not in running)


class _TraceJudge:
    """Turns the spans of each trace into judged runs, and allows for the input that was skipped."""

    def __init__(self, index: SpanIndex, stock: StockJudge, with_tool_calls: bool) -> None:
        self._index, self._stock, self._with_tool_calls = index, stock, with_tool_calls
        self._damage: defaultdict[int, list[Damage]] = defaultdict(list)
        self._input_is_damaged = False

    def note(self, damage: Damage) -> None:
        self._input_is_damaged = True
        for trace_id in damage.trace_ids:
            self._damage[trace_id].append(damage)

    def runs(self, trace_id: int, nodes: Mapping[int, SpanNode]) -> Iterator[JudgedRun]:
        trace = f"{trace_id:032x}"
        lost = self._lost_spans(trace_id, nodes) if trace_id in self._damage else ""
        for root, is_broken in find_runs(nodes):
            run = RecordedRun(root)
            if root.summary.level:
                attributes = self._recorded(root)
            else:
                missing = lost or (_BROKEN_TRACE if is_broken else "")
                attributes = self._stock.run_attributes(run, missing, self._input_is_damaged)
            judged = JudgedRun(self._record(trace, root, attributes))
            if run.has_facts:
                judged.subruns = [self._record(trace, node, self._recorded(node)) for node in _subruns(root)]
            if self._with_tool_calls:
                judged.tool_calls = self._tool_calls(trace, run)
            yield judged

    def _lost_spans(self, trace_id: int, nodes: Mapping[int, SpanNode]) -> str:
        """Says which skipped line held spans of this trace, or is empty if none is missing."""
        for damage in self._damage[trace_id]:
            # A torn line is often sent again, whole.
            if not damage.span_ids or not damage.span_ids <= nodes.keys():
                return f"line {damage.line} of {damage.file} held some of its spans, and was skipped"
        return ""

    def _tool_calls(self, trace: str, run: RecordedRun) -> list[SpanRecord]:
        records = []
        for call in sorted(run.calls, key=lambda call: call.span.start):
            attributes = self._recorded(call.span) if call.span.summary.level else self._stock.call_attributes(call)
            records.append(self._record(trace, call.span, attributes))
        return records

    def _recorded(self, node: SpanNode) -> dict[str, Any]:
        """The facts that a span recorded, with a verdict.

        A recorded verdict stands, since its judge may have known more than the span holds.
        """
        facts = self._index.facts(node)
        verdict = _VERDICTS.get(str(facts.get(attr.VERDICT)))
        if verdict is None:
            return facts | judgement(facts)
        if not isinstance(facts.get(attr.EXPLANATION), str):
            ours = judgement(facts)
            agreed = ours[attr.VERDICT] == verdict
            facts[attr.EXPLANATION] = ours[attr.EXPLANATION] if agreed else f"It was recorded as {verdict}."
        facts[attr.FLAGGED] = verdict in FLAGGED
        return facts

    def _record(self, trace: str, node: SpanNode, attributes: dict[str, Any]) -> SpanRecord:
        parent = f"{node.parent_id:016x}" if node.parent_id else ""
        name, failed = node.summary.span_name, attributes.get(attr.FINISH_REASON) == FinishReason.ERROR
        resource = self._index.resource(node)
        return SpanRecord(
            trace, f"{node.span_id:016x}", parent, name, node.start, node.end, attributes, resource, failed
        )


def _subruns(root: SpanNode) -> list[SpanNode]:
    found: list[SpanNode] = []
    pending = list(root.children)
    while pending:
        for node in outermost(pending.pop(), lambda summary: summary.level in (Level.RUN, Level.SUBRUN)):
            if node.summary.level is Level.SUBRUN:
                found.append(node)
                pending += node.children
    return sorted(found, key=lambda node: node.start)
