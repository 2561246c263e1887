"""Keeps one WorkSpanProcessor on the application's tracer provider, whenever that is set."""

from typing import Any

from opentelemetry import trace

from effectspan.context.patching import Patches
from effectspan.faults import Guard
from effectspan.runtime import runtime
from effectspan.telemetry import sdk_internals
from effectspan.telemetry.processor import WorkSpanProcessor

_Added = list[tuple[Any, WorkSpanProcessor]]


def _detach_all(added: _Added) -> None:
    while added:
        sdk_internals.remove_processor(*added.pop())


_added = runtime.add("span processors that we added", _Added(), reset=_detach_all)
_lock = runtime.new_lock("adding span processors")


def attach(provider: Any) -> None:
    """Add our processor to an SDK's provider, unless it has one."""
    if not hasattr(provider, "add_span_processor"):
        return
    with _lock, Guard("adding the span processor"):
        ours = any(provider is known for known, _ in _added)
        if not (ours or any(isinstance(each, WorkSpanProcessor) for each in sdk_internals.processors_of(provider))):
            _added.append((provider, WorkSpanProcessor()))
            provider.add_span_processor(_added[-1][1])


def attach_when_set(patches: Patches) -> None:
    sdk_internals.when_provider_is_set(patches, lambda: attach(trace.get_tracer_provider()))
