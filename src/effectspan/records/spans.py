"""A finished span as plain data, and its form in OTLP/JSON."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from effectspan.model import attributes as attr
from effectspan.version import __version__

SCOPE_NAME = "effectspan"

_KIND_INTERNAL = 1
_STATUS_ERROR = 2


@dataclass(slots=True)
class SpanRecord:
    """Ids are lower-case hex, and times are nanoseconds since the epoch."""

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


def to_otlp(span: SpanRecord) -> dict[str, Any]:
    """An export request that holds this one span."""
    encoded = {
        "traceId": span.trace_id,
        "spanId": span.span_id,
        "parentSpanId": span.parent_span_id,
        "name": span.name,
        "kind": _KIND_INTERNAL,
        "startTimeUnixNano": str(span.start_time),
        "endTimeUnixNano": str(span.end_time),
        "attributes": _encode_attributes(span.attributes),
        "status": {"code": _STATUS_ERROR} if span.error else {},
    }
    scope = {"scope": {"name": SCOPE_NAME, "version": __version__}, "schemaUrl": attr.SCHEMA_URL, "spans": [encoded]}
    return {"resourceSpans": [{"resource": {"attributes": _encode_attributes(span.resource)}, "scopeSpans": [scope]}]}


def from_otlp(request: Mapping[str, Any]) -> Iterator[SpanRecord]:
    for resource_spans in request["resourceSpans"]:
        resource = decode_attributes(resource_spans.get("resource", {}).get("attributes", ()))
        for scope_spans in resource_spans.get("scopeSpans", ()):
            for span in scope_spans.get("spans", ()):
                yield SpanRecord(
                    trace_id=span["traceId"],
                    span_id=span["spanId"],
                    parent_span_id=span.get("parentSpanId", ""),
                    name=span.get("name", ""),
                    start_time=int(span.get("startTimeUnixNano", 0)),
                    end_time=int(span.get("endTimeUnixNano", 0)),
                    attributes=decode_attributes(span.get("attributes", ())),
                    resource=resource,
                    error=span.get("status", {}).get("code") == _STATUS_ERROR,
                )


def decode_attributes(pairs: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {pair["key"]: _decode(pair.get("value", {})) for pair in pairs}


def _decode(value: Mapping[str, Any]) -> Any:
    if "intValue" in value:
        return int(value["intValue"])
    if "arrayValue" in value:
        return [_decode(item) for item in value["arrayValue"].get("values", ())]
    if "kvlistValue" in value:
        return decode_attributes(value["kvlistValue"].get("values", ()))
    return next(iter(value.values()), None)


def _encode_attributes(attributes: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key, "value": _encode(value)} for key, value in attributes.items()]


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
