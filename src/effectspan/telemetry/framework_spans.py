"""Recognises the span that a framework, or an instrumentation of it, makes for a run or a tool call."""

import sys
from collections.abc import Callable
from typing import Any

from opentelemetry import trace

from effectspan.model import attributes as attr
from effectspan.recorded import tables
from effectspan.recorded.tables import Role
from effectspan.settings import settings
from effectspan.telemetry import sdk_internals
from effectspan.telemetry.span_handle import SpanHandle, is_adopted

_AGENT_SCOPES = (*tables.SCOPES_WITH_TOOL_SPANS, *tables.SCOPES_WITHOUT_TOOL_SPANS)


def instrumentations(framework: str) -> list[str]:
    """The modules of the OpenTelemetry instrumentors of this framework that are switched on."""
    base = getattr(sys.modules.get("opentelemetry.instrumentation.instrumentor"), "BaseInstrumentor", None)
    return [
        kind.__module__
        for kind in (base.__subclasses__() if base else ())
        if framework in kind.__module__ and sdk_internals.is_switched_on(kind)
    ]


def find(
    handle: SpanHandle, recognises: Callable[[Any], bool], *, expected: bool, outside: "trace.Span | bool"
) -> None:
    """Give `handle` the span that is open around our hook, or have it wait for one that is `expected` inside."""
    span: Any = trace.get_current_span() if outside is True else outside
    span = getattr(span, "__wrapped__", span)  # OpenInference hands out proxies, and ends the span behind them.
    is_free = span and span.is_recording() and not is_adopted(span)
    if is_free and gets_verdicts(span) and (outside is not True or recognises(span)):
        handle.adopt(span)
    elif expected:
        handle.awaited = lambda started: gets_verdicts(started) and recognises(started)


def gets_verdicts(span_or_tracer: Any) -> bool:
    """Whether it belongs to the provider that `instrument()` was given. A framework may trace to another."""
    return sdk_internals.belongs_to(settings.tracer_provider, span_or_tracer)


def is_run(span: Any) -> bool:
    return _scope(span).startswith(_AGENT_SCOPES) and _role(span) in (Role.AGENT, Role.CHAIN, None)


def is_tool_call(name: str, span: Any) -> bool:
    role, attributes = _role(span), span.attributes or {}
    if attr.LEVEL in attributes:
        return False
    if role is None:
        return _scope(span).startswith(_AGENT_SCOPES) and name in span.name
    named = next((attributes[key] for key in tables.TOOL_NAMES if key in attributes), name)
    return role is Role.TOOL and (named == name or name in span.name)


def _role(span: Any) -> Role | None:
    """None for a span that doesn't say yet: several instrumentations set attributes only as it ends."""
    attributes = span.attributes or {}
    stated = [roles.get(str(attributes[key]), Role.OTHER) for key, roles in tables.ROLES.items() if key in attributes]
    return next((role for role in stated if role is not Role.OTHER), Role.OTHER) if stated else None


def _scope(span: Any) -> str:
    return str(getattr(getattr(span, "instrumentation_scope", None), "name", ""))
