"""Hears whether the application's own exporters took a flagged run. The SDK's processors drop that answer."""

from collections.abc import Callable
from typing import Any

from opentelemetry import trace

from effectspan.context.operations import muted
from effectspan.context.patching import Patches
from effectspan.faults import Guard
from effectspan.runtime import runtime
from effectspan.telemetry import sdk_internals

_MOST_AWAITED = 4096


class _Listening:
    def __init__(self) -> None:
        self.patches = Patches()
        self.awaited: dict[int, tuple[set[int], Callable[[], object]]] = {}
        """For a span's id: the ids of the exporters that have yet to answer, and what to do if one fails."""

    def stop(self) -> None:
        self.patches.undo()
        self.patches, self.awaited = Patches(), {}


_listening = runtime.add(
    "the application's exporters", _Listening(), reset=_Listening.stop, after_fork=lambda each: each.awaited.clear()
)
_lock = runtime.new_lock("the application's exporters")


def on_failure(span: trace.Span, callback: Callable[[], object]) -> None:
    """Call back once if an exporter fails to send this span, which must not have ended yet."""
    if not (exporters := sdk_internals.exporters_of(span)):
        return
    with _lock:
        for exporter in exporters:
            if not any(patch.owner is exporter for patch in _listening.patches.wrapped):
                _listening.patches.wrap(exporter, "export", _listener(id(exporter)))
        if len(_listening.awaited) >= _MOST_AWAITED:  # A full queue drops spans, which are then never answered for.
            del _listening.awaited[next(iter(_listening.awaited))]
        _listening.awaited[span.get_span_context().span_id] = set(map(id, exporters)), callback


def _listener(exporter_id: int) -> Callable[..., Any]:
    def exporting(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        from opentelemetry.sdk.trace.export import SpanExportResult

        result = SpanExportResult.FAILURE
        try:
            result = wrapped(*args, **kwargs)
        finally:
            with muted(), Guard("noting what was delivered"):
                for span in (args[0] if args else kwargs["spans"]) if _listening.awaited else ():
                    _settle(span.context.span_id, exporter_id, has_failed=result is SpanExportResult.FAILURE)
        return result

    return exporting


def _settle(span_id: int, exporter_id: int, *, has_failed: bool) -> None:
    with _lock:
        if span_id not in _listening.awaited:
            return
        silent, callback = _listening.awaited[span_id]
        silent.discard(exporter_id)
        if has_failed or not silent:
            del _listening.awaited[span_id]
    if has_failed:
        callback()
