"""Keeps one WorkSpanProcessor on the application's tracer provider, whenever that is set."""

import threading
from typing import Any

from opentelemetry import trace

from effectspan.context.patching import Patches
from effectspan.faults import Guard
from effectspan.telemetry.processor import WorkSpanProcessor

_added: list[tuple[Any, WorkSpanProcessor]] = []
_lock = threading.Lock()


def processors_of(provider: Any) -> tuple[Any, ...]:
    """The SDK has no public way to list them."""
    return tuple(getattr(getattr(provider, "_active_span_processor", None), "_span_processors", ()))


def attach(provider: Any) -> None:
    if not hasattr(provider, "add_span_processor"):
        return
    with _lock, Guard("adding the span processor"):
        ours = any(provider is known for known, _ in _added)
        if not (ours or any(isinstance(each, WorkSpanProcessor) for each in processors_of(provider))):
            _added.append((provider, WorkSpanProcessor()))
            provider.add_span_processor(_added[-1][1])


def attach_when_set(patches: Patches) -> None:
    def setting(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        wrapped(*args, **kwargs)
        attach(trace.get_tracer_provider())

    # Not the public function, which applications import by name, often before we could wrap it.
    if hasattr(trace, "_set_tracer_provider"):
        patches.wrap(trace, "_set_tracer_provider", setting)


def detach_all() -> None:
    with _lock:
        while _added:
            provider, ours = _added.pop()
            if ours in (processors := processors_of(provider)):
                provider._active_span_processor._span_processors = tuple(p for p in processors if p is not ours)
