"""The counters and the evaluation event of a judged span."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from opentelemetry import metrics, trace

from effectspan.model import attributes as attr
from effectspan.model.explanation import strings
from effectspan.model.values import Level
from effectspan.otlp.spans import SCOPE_NAME
from effectspan.telemetry import providers
from effectspan.version import __version__

_EVALUATION_EVENT = "gen_ai.evaluation.result"
_ROUTE, _EMITTED = "_effectspan_route", "_effectspan_emitted"


class _Counters(NamedTuple):
    runs: metrics.Counter
    tool_calls: metrics.Counter
    effects: metrics.Counter
    warnings: metrics.Counter


def route(span: trace.Span, meter_provider: metrics.MeterProvider | None, logger_provider: Any) -> None:
    """Send this span's signals to other providers than the default ones."""
    if meter_provider or logger_provider:
        vars(span)[_ROUTE] = meter_provider, logger_provider


def emit(judged: Mapping[str, Any], span: trace.Span) -> None:
    """Once for each recorded span, however many of our parts judge it."""
    notes = vars(span) if span.is_recording() else {}
    if _EMITTED in notes:
        return
    notes[_EMITTED] = True
    meter_provider, logger_provider = notes.get(_ROUTE, (None, None))
    level, name, verdict = judged[attr.LEVEL], str(judged.get(attr.NAME, "")), str(judged[attr.VERDICT])
    labels = {attr.NAME: name, attr.VERDICT: verdict}
    counters = _counters(meter_provider or providers.meter_provider())
    if level == Level.TOOL:
        counters.tool_calls.add(1, labels)
        return
    if level == Level.RUN:
        counters.runs.add(1, labels)
        count = judged.get(attr.EFFECT_COUNT)
        if type(count) is int and count >= 0:
            counters.effects.add(count, labels)
        for code in strings(judged, attr.WARNINGS):
            counters.warnings.add(1, {attr.NAME: name, attr.WARNING_CODE: code})
    logger = (logger_provider or providers.logger_provider()).get_logger(SCOPE_NAME, __version__, attr.SCHEMA_URL)
    logger.emit(
        event_name=_EVALUATION_EVENT,
        context=trace.set_span_in_context(span),
        attributes={
            attr.GEN_AI_EVALUATION_NAME: attr.VERDICT,
            attr.GEN_AI_EVALUATION_SCORE_LABEL: verdict,
            attr.GEN_AI_EVALUATION_EXPLANATION: judged.get(attr.EXPLANATION, ""),
            attr.NAME: name,
            attr.FLAGGED: judged[attr.FLAGGED],
        },
    )


@lru_cache(maxsize=4)
def _counters(provider: metrics.MeterProvider) -> _Counters:
    meter = provider.get_meter(SCOPE_NAME, __version__, attr.SCHEMA_URL)
    return _Counters(
        meter.create_counter(attr.METRIC_RUNS, "{run}", "Runs that were judged."),
        meter.create_counter(attr.METRIC_TOOL_CALLS, "{call}", "Tool calls that were judged."),
        meter.create_counter(attr.METRIC_EFFECTS, "{effect}", "Net effects of runs."),
        meter.create_counter(attr.METRIC_WARNINGS, "{warning}", "Warnings of runs."),
    )
