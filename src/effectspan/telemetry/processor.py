"""The span processor."""

from collections.abc import Callable
from typing import Any

from opentelemetry.context import Context
from opentelemetry.metrics import MeterProvider
from opentelemetry.sdk.trace import Span, SpanProcessor
from opentelemetry.trace import StatusCode

from effectspan.context import operations
from effectspan.faults import Guard
from effectspan.model import attributes as attr
from effectspan.model.facts import judgement
from effectspan.model.values import Level
from effectspan.model.verdict import FLAGGED
from effectspan.runtime import runtime
from effectspan.settings import settings
from effectspan.telemetry import signals, spans
from effectspan.telemetry.span_handle import SpanHandle

listeners = runtime.add("span listeners", list[Callable[[Span], None]](), reset=list.clear)
"""Each is shown every span that starts, for integrations whose framework starts its spans outside our hooks."""


class WorkSpanProcessor(SpanProcessor):
    """Judges every span that has `gen_ai.work.level`, whoever set its facts, just before the span ends.

    Its place among the provider's processors doesn't matter. A verdict that is already there is kept.

    Args:
        meter_provider: For the counters. By default, the global one.
        logger_provider: For the evaluation event. By default, the global one.
        error_status: Also give a flagged span the status ERROR, unless its status is already set.
    """

    _holds_no_spans = True  # So delivery.py starts no thread to flush it.

    def __init__(
        self, *, meter_provider: MeterProvider | None = None, logger_provider: Any = None, error_status: bool = False
    ) -> None:
        self._meter_provider = meter_provider
        self._logger_provider = logger_provider
        self._error_status = error_status

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        spans.before_end(span, self._judge)
        signals.route(span, self._meter_provider, self._logger_provider)
        with Guard("finding the framework's span"):
            if (current := operations.current()) and (handle := current.find(SpanHandle)):
                handle.offer(span)
            for listener in listeners:
                listener(span)

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        return True

    def _judge(self, span: Span) -> None:
        facts = span.attributes or {}
        if attr.LEVEL not in facts:
            return
        verdict = facts.get(attr.VERDICT)
        if verdict is None:
            spans.write(span, judgement(facts))
        else:
            spans.write(span, {attr.FLAGGED: isinstance(verdict, str) and verdict in FLAGGED})
        judged = span.attributes or {}
        if (self._error_status or settings.error_status) and judged[attr.FLAGGED] and span.status.is_unset:
            span.set_status(StatusCode.ERROR, str(judged.get(attr.EXPLANATION, judged[attr.VERDICT])))
        if judged[attr.LEVEL] in tuple(Level):
            signals.emit(judged, span)
