"""What the environment says about where telemetry goes, and about an `effectspan run` around this process."""

import os
import re
from pathlib import Path

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from effectspan.store.folder import Store

INBOX_VARIABLE = "EFFECTSPAN_INBOX"
SAMPLERS_THAT_KEEP_RUNS = ("", "always_on", "parentbased_always_on", "effectspan_keep_runs")

_PROTOCOLS = {"grpc": "otlp_proto_grpc", "http/protobuf": "otlp_proto_http", "http/json": "otlp_json_http"}
_ORIGIN = re.compile(r"(\w+://)?(?:.*@)?([^/?#]*)", re.DOTALL)


def exporter_names(signal: str) -> list[str]:
    """The entry points that OTEL_* asks for. With none set there is no default, so nothing goes on the network."""
    if _setting("OTEL_SDK_DISABLED").lower() == "true":
        return []
    endpoint = otlp_setting(signal, "ENDPOINT")
    chosen = _setting(f"OTEL_{signal.upper()}_EXPORTER").lower() or ("otlp" if endpoint else "")
    protocol = otlp_setting(signal, "PROTOCOL").lower()
    protocol = protocol or ("grpc" if endpoint.rstrip("/").endswith(":4317") else "http/protobuf")
    names = [name.strip() for name in chosen.split(",")]
    return [
        _PROTOCOLS.get(protocol, protocol) if name == "otlp" else name for name in names if name not in ("", "none")
    ]


def otlp_setting(signal: str, name: str) -> str:
    return _setting(f"OTEL_EXPORTER_OTLP_{signal.upper()}_{name}") or _setting(f"OTEL_EXPORTER_OTLP_{name}")


def safe_endpoint() -> str:
    """The host and port that spans go to, with no credentials."""
    return scheme_and_host(otlp_setting("traces", "ENDPOINT"))[1] or "its default address"


def scheme_and_host(endpoint: str) -> tuple[str, ...]:
    """Such as `https://` and `example.com:4318`, without the user, path and query, which may hold credentials."""
    match = _ORIGIN.match(endpoint)
    return match.groups("") if match else ("", "")


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def inherited_context() -> Context:
    """The trace that TRACEPARENT names. The SDK doesn't read it."""
    carrier = {name: os.environ[name.upper()] for name in ("traceparent", "tracestate") if name.upper() in os.environ}
    return TraceContextTextMapPropagator().extract(carrier)


def inherited_span() -> trace.SpanContext:
    """The span that TRACEPARENT names, or an invalid one."""
    return trace.get_current_span(inherited_context()).get_span_context()


def context_variables(span: trace.SpanContext) -> dict[str, str]:
    """The variables that make a child process part of this span's trace."""
    carrier: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(carrier, trace.set_span_in_context(trace.NonRecordingSpan(span)))
    return {name.upper(): value for name, value in carrier.items()}


def enclosing_inbox() -> Store | None:
    """Where the `effectspan run` that started this process hears from it, while that run lasts."""
    folder = os.environ.get(INBOX_VARIABLE)
    return Store(Path(folder)) if folder and os.path.isdir(folder) else None
