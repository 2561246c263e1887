"""Puts a span whose attributes are a plain mapping, as most tools print them, into OTLP's form."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson

_EPOCH = datetime.fromtimestamp(0, UTC)


def batch(span: dict[str, Any], scope: str, resource: Mapping[str, Any] | None) -> dict[str, Any]:
    """One item of `resourceSpans`."""
    return {"resource": {"attributes": pairs(resource)}, "scopeSpans": [{"scope": {"name": scope}, "spans": [span]}]}


def pairs(attributes: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in (attributes or {}).items() if value is not None]


def status(has_failed: bool, message: object) -> dict[str, Any]:
    return {"code": 2, "message": message or ""} if has_failed else {}


def nanoseconds(text: str) -> int:
    """Since the epoch, of a time in ISO 8601. One with no zone is in UTC."""
    moment = datetime.fromisoformat(text)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000


def _value(value: object) -> dict[str, Any]:
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int):
        return {"intValue": value}
    if isinstance(value, float):
        return {"doubleValue": value}
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return {"arrayValue": {"values": [_value(item) for item in value]}}
    return {"stringValue": value if isinstance(value, str) else orjson.dumps(value).decode()}
