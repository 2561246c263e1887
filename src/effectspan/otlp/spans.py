"""A finished span as plain data, and its form in OTLP/JSON."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from effectspan.model import attributes as attr
from effectspan.version import __version__

SCOPE_NAME = "effectspan"

_json = json.JSONEncoder(separators=(",", ":")).encode
_SCOPE = f'"scope":{_json({"name": SCOPE_NAME, "version": __version__})},"schemaUrl":{_json(attr.SCHEMA_URL)}'
_SCALARS = frozenset({str, int, bool, float})
_KIND_INTERNAL = 1
_STATUS_ERROR = 2
_ERROR_CODES = (_STATUS_ERROR, "STATUS_CODE_ERROR", "ERROR", "2")
_LINKS = (
    (attr.ATTEMPT_PREVIOUS_TRACE_ID, attr.ATTEMPT_PREVIOUS_SPAN_ID),
    (attr.REVIEW_RUN_TRACE_ID, attr.REVIEW_RUN_SPAN_ID),
)


@dataclass(slots=True)
class SpanRecord:
    """A finished span as plain data. Ids are lower-case hex, and times are nanoseconds since the epoch."""

    trace_id: str
    span_id: str
    parent_span_id: str = ""
    name: str = ""
    start_time: int = 0
    end_time: int = 0
    attributes: Mapping[str, Any] = field(default_factory=dict)
    resource: Mapping[str, Any] = field(default_factory=dict)
    error: bool = False

    def result(self) -> dict[str, Any]:
        """The object that `--json` and `--format json` give for a run."""
        return {
            "verdict": self.attributes.get(attr.VERDICT),
            "flagged": self.attributes.get(attr.FLAGGED),
            "trace_id": self.trace_id,
            "span_id": self.span_id,
            "start_time_unix_nano": self.start_time,
            "end_time_unix_nano": self.end_time,
            "attributes": dict(self.attributes),
        }

    def linked_run(self) -> tuple[str, str] | None:
        """The trace id and span id of the attempt that this run retries, or of the run that this review is about."""
        for names in _LINKS:
            trace_id, span_id = map(self.attributes.get, names)
            if isinstance(trace_id, str) and isinstance(span_id, str):
                return trace_id, span_id
        return None


def to_json(span: SpanRecord) -> str:
    """An export request that holds this one span, on one line of ASCII.

    It is put together as text, since every tool call is stored and most of its attributes are those of the last one.
    """
    status = _json({"code": _STATUS_ERROR}) if span.error else "{}"
    linked = span.linked_run()
    links = f',"links":{_json([{"traceId": linked[0], "spanId": linked[1]}])}' if linked else ""
    encoded = (
        f'"traceId":{_json(span.trace_id)},"spanId":{_json(span.span_id)},"parentSpanId":{_json(span.parent_span_id)},'
        f'"name":{_json(span.name)},"kind":{_KIND_INTERNAL},'
        f'"startTimeUnixNano":"{span.start_time}","endTimeUnixNano":"{span.end_time}",'
        f'"attributes":[{_json_pairs(span.attributes)}],"status":{status}{links}'
    )
    resource = f'"resource":{{"attributes":[{_json_pairs(span.resource)}]}}'
    return f'{{"resourceSpans":[{{{resource},"scopeSpans":[{{{_SCOPE},"spans":[{{{encoded}}}]}}]}}]}}'


def from_otlp(request: Mapping[str, Any]) -> Iterator[SpanRecord]:
    """The spans of an export request. A malformed one raises one of `exports.MALFORMED`."""
    for encoded_resource, _, spans in scope_groups(request["resourceSpans"]):
        resource = decode_attributes(encoded_resource)
        for span in spans:
            yield decode_span(span, resource)


def scope_groups(resource_spans: Iterable[Mapping[str, Any]]) -> Iterator[tuple[list[Any], str, list[Any]]]:
    """The resource's attributes, the scope's name and the spans of each group, all still in OTLP's form."""
    for batch in resource_spans:
        resource = (batch.get("resource") or {}).get("attributes") or []
        # Tempo still uses the names from before OTLP 0.15.
        for group in batch.get("scopeSpans") or batch.get("instrumentationLibrarySpans") or ():
            scope = group.get("scope") or group.get("instrumentationLibrary") or {}
            yield resource, str(scope.get("name") or ""), list(group.get("spans") or ())


def decode_span(span: Mapping[str, Any], resource: Mapping[str, Any]) -> SpanRecord:
    parent = parse_id(span.get("parentSpanId") or "0")
    return SpanRecord(
        trace_id=f"{parse_id(span['traceId']):032x}",
        span_id=f"{parse_id(span['spanId']):016x}",
        parent_span_id=f"{parent:016x}" if parent else "",
        name=span.get("name") or "",
        start_time=int(span.get("startTimeUnixNano") or 0),
        end_time=int(span.get("endTimeUnixNano") or 0),
        attributes=decode_attributes(span.get("attributes") or ()),
        resource=resource,
        error=error_message(span) is not None,
    )


def parse_id(text: str) -> int:
    """A trace's or a span's id, from OTLP's hex or from the base64 of protobuf's own JSON."""
    try:
        return int(text, 16)
    except ValueError:
        raw = base64.b64decode(text.rstrip("=") + "=" * (-len(text.rstrip("=")) % 4), altchars=b"-_", validate=True)
        if len(raw) not in (8, 16):
            raise
        return int.from_bytes(raw)


def error_message(span: Mapping[str, Any]) -> str | None:
    """The message of an error status, which may be empty, or None for any other status."""
    status = span.get("status") or {}
    return str(status.get("message") or "") if status.get("code") in _ERROR_CODES else None


def decode_attributes(pairs: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {pair["key"]: decode_value(pair.get("value") or {}) for pair in pairs}


def decode_value(value: Mapping[str, Any]) -> Any:
    """The Python value of an OTLP `AnyValue`."""
    if "stringValue" in value:
        return value["stringValue"]
    if "arrayValue" in value:
        return [decode_value(item) for item in value["arrayValue"].get("values") or ()]
    if "intValue" in value:
        return int(value["intValue"])
    if "kvlistValue" in value:
        return decode_attributes(value["kvlistValue"].get("values") or ())
    return next(iter(value.values()), None)


def _json_pairs(attributes: Mapping[str, Any]) -> str:
    return ",".join(
        [_recent_pair(*pair) if type(pair[1]) in _SCALARS else _json_pair(*pair) for pair in attributes.items()]
    )


def _json_pair(key: str, value: object) -> str:
    return _json({"key": key, "value": _encode(value)})


_recent_pair = lru_cache(maxsize=256, typed=True)(_json_pair)


def _encode(value: object) -> dict[str, Any]:
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int):
        return {"intValue": str(value)}
    if isinstance(value, float):
        return {"doubleValue": value}
    if isinstance(value, list | tuple):
        return {"arrayValue": {"values": [_encode(item) for item in value]}}
    return {"stringValue": str(value)}
