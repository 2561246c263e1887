"""The forms in which traces are exported, each brought to OTLP's list of `resourceSpans`."""

import re
from typing import Any

import orjson

from effectspan.otlp import console, langfuse

Json = dict[str, Any]

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)
"""What taking a value of the wrong shape apart can raise."""

_OTHER_SIGNALS = frozenset({"resourceLogs", "resourceMetrics", "resourceProfiles", "resource_logs", "resource_metrics"})
_JAEGER_TYPES = {"bool": "boolValue", "int64": "intValue", "float64": "doubleValue"}
_UNDERSCORE = re.compile("_([a-z])")


def resource_spans(document: Any) -> list[Json] | None:
    """The `resourceSpans` of a document in any known form, or None when it is not telemetry.

    Logs and metrics give an empty list.
    """
    if (observed := langfuse.resource_spans(document)) is not None:
        return observed
    if isinstance(document, list):
        parts = [resource_spans(item) for item in document]
        return None if None in parts else [batch for part in parts for batch in part or ()]
    if not isinstance(document, dict):
        return None
    for key in ("resourceSpans", "batches"):  # the second is Tempo's
        if key in document:
            return list(document[key] or ())
    if "resource_spans" in document:
        return resource_spans(_camel_case(document))
    if "spans" in document and ("processes" in document or "traceID" in document):
        return [_jaeger_or_malformed(span, document.get("processes") or {}) for span in document["spans"]]
    if console.is_span(document):
        return [console.from_console(document)]
    for envelope in ("trace", "result", "data"):  # Tempo's API, Jaeger's two, and Langfuse's
        if envelope in document:
            return resource_spans(document[envelope])
    return [] if not document or not _OTHER_SIGNALS.isdisjoint(document) else None


def _camel_case(value: Any) -> Any:
    """The value with its keys in camel case, since protobuf's JSON may keep the names of its fields."""
    if isinstance(value, dict):
        return {_UNDERSCORE.sub(lambda match: match[1].upper(), key): _camel_case(item) for key, item in value.items()}
    return [_camel_case(item) for item in value] if isinstance(value, list) else value


def _jaeger_or_malformed(span: Json, processes: Json) -> Json:
    """One Jaeger span in OTLP's form.

    A span that can't be converted goes on without its id, so that it alone is reported and skipped.
    """
    try:
        return _from_jaeger(span, processes)
    except MALFORMED:
        return {"scopeSpans": [{"spans": [{"traceId": span.get("traceID")}]}]}


def _from_jaeger(span: Json, processes: Json) -> Json:
    tags = {tag["key"]: tag.get("value") for tag in span.get("tags") or ()}
    references = [link for link in span.get("references") or () if link["traceID"] == span["traceID"]]
    references.sort(key=lambda link: link.get("refType") != "CHILD_OF")
    failed = tags.get("otel.status_code") == "ERROR" or tags.get("error") in (True, "true")
    start = int(span.get("startTime") or 0)
    converted = {
        "traceId": span["traceID"],
        "spanId": span["spanID"],
        "parentSpanId": references[0]["spanID"] if references else span.get("parentSpanID", ""),
        "name": span.get("operationName", ""),
        "startTimeUnixNano": start * 1000,
        "endTimeUnixNano": (start + int(span.get("duration") or 0)) * 1000,
        "attributes": _jaeger_attributes(span.get("tags")),
        "events": [_jaeger_event(log.get("fields") or []) for log in span.get("logs") or ()],
        "status": {"code": 2, "message": tags.get("otel.status_description", "")} if failed else {},
    }
    process = span.get("process") or processes.get(span.get("processID", ""), {})
    service = {"key": "service.name", "value": process.get("serviceName", "")}
    scope = {"name": tags.get("otel.scope.name") or tags.get("otel.library.name", "")}
    return {
        "resource": {"attributes": _jaeger_attributes([service, *(process.get("tags") or ())])},
        "scopeSpans": [{"scope": scope, "spans": [converted]}],
    }


def _jaeger_event(fields: list[Json]) -> Json:
    name = next((field["value"] for field in fields if field["key"] == "event"), "")
    return {"name": name, "attributes": _jaeger_attributes(fields)}


def _jaeger_attributes(tags: list[Json] | None) -> list[Json]:
    return [{"key": tag["key"], "value": _jaeger_value(tag)} for tag in tags or ()]


def _jaeger_value(tag: Json) -> Json:
    value = tag.get("value")
    # Jaeger has no arrays, and holds each as JSON text.
    if isinstance(value, str) and value.startswith('["') and value.endswith('"]'):
        try:
            return {"arrayValue": {"values": [{"stringValue": item} for item in orjson.loads(value)]}}
        except orjson.JSONDecodeError:
            pass
    return {_JAEGER_TYPES.get(str(tag.get("type")).lower(), "stringValue"): value}
