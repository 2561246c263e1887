"""Finds an instrumentation's span for one of Claude's tool calls. It makes them from the messages, outside any hook."""

from typing import Any
from weakref import WeakValueDictionary

from opentelemetry import trace

from effectspan.context.patching import Patches
from effectspan.telemetry import processor

_CALL_IDS = ("tool.id", "gen_ai.tool.call.id")

_started: WeakValueDictionary[int, Any] = WeakValueDictionary()


def install(patches: Patches) -> None:
    processor.listeners.append(_remember)


def _remember(span: Any) -> None:
    if "claude_agent_sdk" in getattr(span.instrumentation_scope, "name", ""):  # Its attributes may come later.
        _started[id(span)] = span


def of_tool_call(call_id: str) -> trace.Span | None:
    open_spans = (span for span in (ref() for ref in _started.valuerefs()) if span and span.is_recording())
    return next((span for span in open_spans if call_id in map(span.attributes.get, _CALL_IDS)), None)
