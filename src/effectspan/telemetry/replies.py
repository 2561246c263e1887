"""Reads an OTLP endpoint's replies. The SDK's exporters take a redirect, a web page or a rejection for a success."""

import json
from typing import TYPE_CHECKING, Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

if TYPE_CHECKING:
    from requests import Response


def http_refusal(response: "Response") -> str | None:
    """Why this reply is no delivery, or None."""
    kind, body = response.headers.get("Content-Type", "").lower(), response.content
    if response.status_code >= 400:
        return f"the endpoint answered {response.status_code}"
    if response.status_code >= 300 or response.request.method != "POST":
        return "the endpoint redirected them, perhaps to a sign-in page"
    if "html" in kind and body.lstrip().startswith(b"<"):
        return "the endpoint answered with a web page, perhaps a sign-in page"
    try:
        if body.lstrip(b" ").startswith(b"{"):
            return _rejection(int(json.loads(body)["partialSuccess"]["rejectedSpans"]))
        return message_refusal(ExportTraceServiceResponse.FromString(body))
    except (DecodeError, ValueError, LookupError, TypeError):
        return None  # Some back ends accept spans with a body of their own.


def message_refusal(message: Any) -> str | None:
    """The same for an ExportTraceServiceResponse."""
    return _rejection(message.partial_success.rejected_spans)


def _rejection(count: int) -> str | None:
    return "the endpoint rejected some of them" if count > 0 else None
