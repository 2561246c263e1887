"""Spans grouped by trace, at 48 bytes each, since any later line may add to any trace."""

import struct
from collections.abc import Iterator, Mapping
from functools import lru_cache
from tempfile import SpooledTemporaryFile
from typing import Any

import orjson

from effectspan.model import attributes as attr
from effectspan.otlp.exports import MALFORMED, Json
from effectspan.otlp.spans import decode_attributes, decode_value, error_message, parse_id
from effectspan.otlp.trace_files import OnDamage, SpanBatch
from effectspan.recorded.spans import ATTRIBUTES_READ, SpanSummary, read_span
from effectspan.recorded.tables import EVENTS
from effectspan.recorded.trees import SpanNode

_ROW = struct.Struct("6Q")  # start, end, id, parent, summary, origin
_SPOOL_BYTES = 64 * 2**20
# A span that we enriched can hold its framework's messages too, and those are not passed on.
_FACTS = (
    "gen_ai.work.",
    "vcs.",
    attr.ERROR_TYPE,
    attr.GEN_AI_AGENT_NAME,
    attr.GEN_AI_OPERATION_NAME,
    attr.GEN_AI_TOOL_NAME,
    attr.PROCESS_EXECUTABLE_NAME,
    attr.PROCESS_EXIT_CODE,
)


class SpanIndex:
    """Holds the spans of all the input until it has been read, and then gives them trace by trace.

    What doesn't fit a row goes in a temporary file, the spool. A node's `origin` is the offset of its line there, which
    holds its resource and the facts that it recorded.
    """

    def __init__(self) -> None:
        self._traces: dict[int, bytearray] = {}
        self._summaries: dict[SpanSummary, int] = {}
        self._spool = SpooledTemporaryFile(_SPOOL_BYTES)  # noqa: SIM115  # closed by close()
        self._spooled = 0
        self._resource_origin = lru_cache(maxsize=1024)(self._keep_resource)
        self._line_at = lru_cache(maxsize=1024)(self._read_line)

    def close(self) -> None:
        self._spool.close()

    def add(self, batch: SpanBatch, on_damage: OnDamage) -> None:
        summaries, scope, pack = self._summaries, batch.scope, _ROW.pack
        trace_text, rows, resource = None, bytearray(), None
        for span in batch.spans:
            try:
                if resource is None:
                    resource = self._resource_origin(orjson.dumps(batch.resource))
                error = error_message(span) if span.get("status") else None
                summary = read_span(str(span.get("name") or ""), scope, _attributes_read(span), error)
                parent = span.get("parentSpanId")
                row = pack(
                    int(span.get("startTimeUnixNano") or 0),
                    int(span.get("endTimeUnixNano") or 0),
                    parse_id(span["spanId"]),
                    parse_id(parent) if parent else 0,
                    summaries.setdefault(summary, len(summaries)),
                    self._keep_facts(span, resource) if summary.level else resource,
                )
                if span["traceId"] != trace_text or trace_text is None:
                    rows = self._traces.setdefault(parse_id(span["traceId"]), bytearray())
                    trace_text = span["traceId"]
                rows += row
            except (*MALFORMED, struct.error):
                on_damage(batch.damage(span))

    def traces(self) -> Iterator[tuple[int, dict[int, SpanNode]]]:
        """Each trace's id and its spans by id, both in the order of their start. Copies of a span count once."""
        summaries = list(self._summaries)
        for _, trace_id in sorted((_earliest(rows), trace_id) for trace_id, rows in self._traces.items()):
            nodes: dict[int, SpanNode] = {}
            for start, end, span_id, parent, summary, origin in sorted(_ROW.iter_unpack(self._traces.pop(trace_id))):
                node = SpanNode(start, end, span_id, parent, summaries[summary], origin, [])
                if span_id not in nodes or self._precedence(node) > self._precedence(nodes[span_id]):
                    nodes[span_id] = node
            yield trace_id, nodes

    def resource(self, node: SpanNode) -> Mapping[str, Any]:
        line = self._line_at(node.origin)
        resource: Mapping[str, Any] = self._line_at(line[0]) if node.summary.level else line
        return resource

    def facts(self, node: SpanNode) -> dict[str, Any]:
        """The attributes of ours that the span recorded, which is none for a span of stock instrumentation."""
        return dict(self._line_at(node.origin)[1]) if node.summary.level else {}

    def _precedence(self, node: SpanNode) -> tuple[bool, int, bool, bool]:
        """Ranks the copies of a span: the one with facts wins, then the one written later, then the one judged last."""
        facts = self.facts(node)
        return bool(facts), node.end, attr.VERDICT in facts, facts.get(attr.VERDICT_SOURCE) == "collector"

    def _keep_resource(self, encoded: bytes) -> int:
        return self._keep(decode_attributes(orjson.loads(encoded)))

    def _keep_facts(self, span: Json, resource: int) -> int:
        facts = [pair for pair in span["attributes"] if pair["key"].startswith(_FACTS)]
        return self._keep((resource, decode_attributes(facts)))

    def _keep(self, value: object) -> int:
        offset = self._spooled
        self._spooled += self._spool.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))
        return offset

    def _read_line(self, offset: int) -> Any:
        self._spool.seek(offset)
        return orjson.loads(self._spool.readline())


def _attributes_read(span: Json) -> dict[str, Any]:
    """Those attributes of the span and its events that `read_span` needs."""
    found = {}
    pairs = span.get("attributes") or []
    if events := span.get("events"):
        pairs = [
            pair for event in events if event.get("name") in EVENTS for pair in event.get("attributes") or ()
        ] + pairs
    for pair in pairs:
        if pair["key"] in ATTRIBUTES_READ and (value := pair.get("value")):
            found[pair["key"]] = value.get("stringValue") or _scalar(value)
    return found


def _scalar(value: Json) -> object:
    """An attribute's value, with an array or a map as JSON text."""
    decoded = decode_value(value)
    return orjson.dumps(decoded).decode() if isinstance(decoded, (list, dict)) else decoded


def _earliest(rows: bytearray) -> int:
    return min(memoryview(rows).cast("Q")[:: _ROW.size // 8])
