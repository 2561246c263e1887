"""Langfuse's observations, as its trace page, its tables and its API give them."""

import hashlib
import re
from typing import Any

import orjson

from effectspan.otlp.plain_spans import batch, nanoseconds, pairs, status
from effectspan.parsing.json_text import parsed

TYPE, OUTPUT = "langfuse.observation.type", "langfuse.observation.output"
"""The names under which Langfuse's own SDKs send these."""
UNTYPED_SCOPE = "langfuse.untyped"
"""Given to the agents of a trace in which a tool call may be a plain span, or may have been asked for unseen."""

_UNDERSCORE = re.compile("_([a-z])")
_TOOL_REQUEST = re.compile(r'"(tool_calls":\s*\[\s*\{|type":\s*"(tool_use|function_call|tool-call)"|toolCallId")')
_TYPED_FACT = re.compile(r"gen_ai\.work\..*(count|flagged|s)")


def resource_spans(document: Any) -> list[dict[str, Any]] | None:
    """Those of an observation, a list of them, or a trace that holds such a list. None for any other document."""
    if isinstance(document, dict) and "observations" in document:
        return _converted(document["observations"], document.get("trace") or document)
    if isinstance(document, dict):
        return _converted([document], {}) if "type" in document else None
    return _converted(document, {}) if document else None


def _is_observation(value: object) -> bool:
    keys = value.keys() if isinstance(value, dict) else set()
    return keys >= {"id", "type", "traceId", "startTime"} or keys >= {"id", "type", "trace_id", "start_time"}


def _converted(observations: Any, trace: dict[str, Any]) -> list[dict[str, Any]] | None:
    if not (isinstance(observations, list) and all(map(_is_observation, observations))):
        return None
    rows = [{_UNDERSCORE.sub(lambda at: at[1].upper(), key): row[key] for key in row} for row in observations]
    untyped = {row["traceId"] for row in rows if _may_hide_a_tool(row)}
    return [_batch(row, trace, is_untyped=row["traceId"] in untyped) for row in rows]


def _may_hide_a_tool(row: dict[str, Any]) -> bool:
    if _section(row, "scope").get("name") not in (None, "langfuse-sdk"):
        return False
    is_a_step = row["type"] == "SPAN" and bool(row.get("parentObservationId"))
    return is_a_step or (row["type"] == "GENERATION" and not _text(row.get("output")))


def _batch(row: dict[str, Any], trace: dict[str, Any], *, is_untyped: bool) -> dict[str, Any]:
    parent, kind = row.get("parentObservationId"), str(row["type"]).lower()
    is_root = not parent or parent == f"t-{row['traceId']}"
    output = _text(row.get("output")) or (_text(trace.get("output")) if is_root else "")
    attributes = {key: _fact(key, value) for key, value in _section(row, "attributes").items()}
    attributes |= {TYPE: "chain" if is_root and kind == "span" else kind, OUTPUT: output or None}
    if kind == "generation" and (row.get("toolCallNames") or _TOOL_REQUEST.search(output)):
        attributes.setdefault("finish_reason", "tool_calls")
    if kind == "agent" and not row.get("endTime"):  # It is still going, or its process died.
        attributes["finish_reason"] = "paused"
    span = {
        "traceId": _id(row["traceId"], 32),
        "spanId": _id(row["id"], 16),
        "parentSpanId": "" if is_root else _id(str(parent), 16),
        "name": row.get("name"),
        "startTimeUnixNano": nanoseconds(row["startTime"]),
        "endTimeUnixNano": nanoseconds(row.get("endTime") or row["startTime"]),
        "attributes": pairs(attributes),
        "status": status(row.get("level") == "ERROR", row.get("statusMessage")),
    }
    is_blind = is_untyped and (is_root or kind == "agent")
    scope = UNTYPED_SCOPE if is_blind else _section(row, "scope").get("name") or ""
    return batch(span, scope, _section(row, "resourceAttributes"))


def _section(row: dict[str, Any], name: str) -> dict[str, Any]:
    """What the metadata keeps of the OpenTelemetry span, nested or under dotted keys."""
    metadata = _decoded(row.get("metadata"))
    if not isinstance(metadata, dict):
        return {}
    nested = _decoded(metadata.get(name))
    dotted = {key.removeprefix(f"{name}."): value for key, value in metadata.items() if key.startswith(f"{name}.")}
    return dotted | (nested if isinstance(nested, dict) else {})


def _decoded(value: Any) -> Any:
    """Langfuse keeps values as JSON text, and some downloads encode that once more."""
    while isinstance(value, str) and value.startswith(('"', "{", "[")) and (inner := parsed(value)) is not None:
        value = inner
    return value


def _text(value: Any) -> str:
    value = _decoded(value)
    return "" if value is None else value if isinstance(value, str) else orjson.dumps(value).decode()


def _fact(key: str, value: Any) -> Any:
    """Every attribute has become a text, and our counts, flags and lists need their types back."""
    typed = parsed(value) if isinstance(value, str) and _TYPED_FACT.fullmatch(key) else None
    return value if typed is None else typed


def _id(text: str, length: int) -> str:
    """Older SDKs, and users, choose ids of any form."""
    digits = text.replace("-", "").lower()
    is_hex = len(digits) == length and re.fullmatch("[0-9a-f]+", digits)
    return digits if is_hex else hashlib.sha256(text.encode()).hexdigest()[:length]
