"""Providers of our own, set up from the OTEL_* variables, for a process that has none. They are never made global."""

import os
import sys
import threading
import time
from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import entry_points
from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult
from opentelemetry.sdk.trace.sampling import DEFAULT_ON, Sampler
from opentelemetry.trace import format_span_id

from effectspan.faults import Guard, warn_once
from effectspan.settings import settings
from effectspan.store.unsent import note_unsent
from effectspan.telemetry.environment import SAMPLERS_THAT_KEEP_RUNS, exporter_names
from effectspan.telemetry.sampler import KeepRunsSampler

_MOST_REMEMBERED = 100_000
EXIT_PATIENCE = 3.5
"""Seconds that a dead endpoint can delay the exit."""


class Pipeline:
    """Our own tracer provider, and the meter and logger providers that go with it."""

    def __init__(self, default_service: str | None = None) -> None:
        named = os.environ.get("OTEL_SERVICE_NAME") or "service.name=" in os.environ.get("OTEL_RESOURCE_ATTRIBUTES", "")
        self._resource = Resource.create({"service.name": default_service} if default_service and not named else {})
        self._span_exporters = [_Watched(exporter) for exporter in exporters("traces")]
        self.tracer_provider = TracerProvider(_sampler(), self._resource, shutdown_on_exit=False)
        self._providers: list[Any] = [self.tracer_provider]
        for exporter in self._span_exporters:
            self.tracer_provider.add_span_processor(_Batching(exporter))

    @cached_property
    def meter_provider(self) -> Any:
        if not (chosen := exporters("metrics")):
            return None
        from opentelemetry.sdk.metrics import MeterProvider
        from opentelemetry.sdk.metrics.export import MetricReader, PeriodicExportingMetricReader

        readers = [each if isinstance(each, MetricReader) else PeriodicExportingMetricReader(each) for each in chosen]
        self._providers.append(provider := MeterProvider(readers, self._resource, shutdown_on_exit=False))
        return provider

    @cached_property
    def logger_provider(self) -> Any:
        if not (chosen := exporters("logs")):
            return None
        from effectspan.telemetry.sdk_internals import logs_module

        self._providers.append(provider := logs_module("sdk.{}").LoggerProvider(self._resource, shutdown_on_exit=False))
        for exporter in chosen:
            provider.add_log_record_processor(logs_module("sdk.{}.export").BatchLogRecordProcessor(exporter))
        return provider

    def close(self) -> bool:
        """Send what is left, for a bounded time. Whether every span was delivered."""
        if len(self._providers) == 1 and not self._span_exporters:
            return True
        deadline = time.monotonic() + EXIT_PATIENCE
        closers = [threading.Thread(target=_shut_down, args=(each,), daemon=True) for each in self._providers]
        for closer in closers:
            try:
                closer.start()
            except RuntimeError:  # Python 3.12 starts no threads at exit.
                closer.run()
        for closer in closers:
            if closer.is_alive():
                closer.join(max(0, deadline - time.monotonic()))
        undelivered = set[int]().union(*(exporter.undelivered.copy() for exporter in self._span_exporters))
        if undelivered and (store := settings.chosen_store()):
            with Guard(f"writing to the store in {store.folder}"):
                note_unsent(store, [format_span_id(span_id) for span_id in undelivered])
        return not undelivered


def _sampler() -> Sampler | None:
    """Unless told otherwise we keep every run, even in a trace that its caller sampled out: it may have to page."""
    chosen = os.environ.get("OTEL_TRACES_SAMPLER", "").strip().lower()
    return KeepRunsSampler(DEFAULT_ON) if chosen in SAMPLERS_THAT_KEEP_RUNS else None


def _shut_down(provider: Any) -> None:
    with Guard("sending telemetry"):
        provider.shutdown()


class _Watched(SpanExporter):
    """The SDK only logs a failed export. We have to say so, and remember what to send later."""

    def __init__(self, exporter: SpanExporter) -> None:
        self._exporter = exporter
        self.undelivered: set[int] = set()

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        result = self._exporter.export(spans)
        if result is SpanExportResult.SUCCESS:
            self.undelivered.difference_update([span.context.span_id for span in spans if span.context])
        return result

    def shutdown(self) -> None:
        self._exporter.shutdown()


class _Batching(BatchSpanProcessor):
    def __init__(self, exporter: _Watched) -> None:
        super().__init__(exporter)
        self._undelivered = exporter.undelivered

    def on_end(self, span: ReadableSpan) -> None:
        if span.context and len(self._undelivered) < _MOST_REMEMBERED:
            self._undelivered.add(span.context.span_id)
        super().on_end(span)


def exporters(signal: str) -> list[Any]:
    made = []
    for name in exporter_names(signal):
        found = entry_points(group=f"opentelemetry_{signal}_exporter", name=name)
        if not found:
            warn_once(f"no {signal} are sent to '{name}': that exporter or protocol is not installed")
            continue
        with Guard(f"setting up the {name} exporter for {signal}"):
            exporter = next(iter(found)).load()
            # Standard output is the agent's.
            made.append(exporter(out=sys.stderr) if name == "console" else exporter())
    return made
