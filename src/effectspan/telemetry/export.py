"""Providers of our own, set up from the OTEL_* variables, for a process that has none. They are never made global."""

import os
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.sampling import DEFAULT_ON, Sampler

from effectspan.context import forks
from effectspan.faults import Guard
from effectspan.interruptions import pass_on
from effectspan.runtime import runtime
from effectspan.settings import settings
from effectspan.telemetry.bad_settings import despite_bad_settings
from effectspan.telemetry.batching import Batching, Ledger, warn_undelivered
from effectspan.telemetry.environment import SAMPLERS_THAT_KEEP_RUNS, exporter_names
from effectspan.telemetry.exporters import NO_ANSWER, SpanDestination, exporters
from effectspan.telemetry.sampler import KeepRunsSampler

_lock = runtime.new_lock("making our meter and logger providers")


class Pipeline:
    """Our own tracer provider, and the meter and logger providers that go with it."""

    def __init__(self, default_service: str | None = None) -> None:
        self._resource = own_resource(default_service)
        self.ledgers = [Ledger(SpanDestination(name)) for name in exporter_names("traces")]
        self.tracer_provider = despite_bad_settings(
            lambda: TracerProvider(_sampler(), self._resource, shutdown_on_exit=False)
        )
        self._providers: list[Any] = [self.tracer_provider]
        self._made: dict[str, Any] = {}
        for ledger in self.ledgers:
            self.tracer_provider.add_span_processor(despite_bad_settings(partial(Batching, ledger)))

    @property
    def meter_provider(self) -> Any:
        return self._made_once("metrics", self._new_meter_provider)

    @property
    def logger_provider(self) -> Any:
        return self._made_once("logs", self._new_logger_provider)

    def _made_once(self, signal: str, make: Callable[[], Any]) -> Any:
        if signal not in self._made:
            with forks.put_off(), _lock:
                if signal not in self._made:
                    self._made[signal] = make()
        return self._made[signal]

    def _new_meter_provider(self) -> Any:
        if not (chosen := exporters("metrics")):
            return None
        from opentelemetry.sdk.metrics import MeterProvider
        from opentelemetry.sdk.metrics.export import MetricReader, PeriodicExportingMetricReader

        readers = [
            each
            if isinstance(each, MetricReader)
            else despite_bad_settings(partial(PeriodicExportingMetricReader, each))
            for each in chosen
        ]
        provider = despite_bad_settings(lambda: MeterProvider(readers, self._resource, shutdown_on_exit=False))
        self._providers.append(provider)
        return provider

    def _new_logger_provider(self) -> Any:
        if not (chosen := exporters("logs")):
            return None
        from effectspan.telemetry.sdk_internals import logs_module

        sdk, batching = logs_module("sdk.{}"), logs_module("sdk.{}.export").BatchLogRecordProcessor
        provider = despite_bad_settings(lambda: sdk.LoggerProvider(self._resource, shutdown_on_exit=False))
        self._providers.append(provider)
        for exporter in chosen:
            provider.add_log_record_processor(despite_bad_settings(partial(batching, exporter)))
        return provider

    def flush(self) -> None:
        """Send what has ended so far, spans first. It takes as long as the endpoint does."""
        for provider in tuple(self._providers):
            provider.force_flush()

    def after_fork(self) -> None:
        """A child answers for its own spans, and counts from zero, on connections of its own."""
        for ledger in self.ledgers:
            ledger.forget()
        del self._providers[1:]
        self._made.clear()

    def close(self, patience: float) -> None:
        """Send what is left, for at most so many seconds, and warn if a span was not delivered."""
        if len(self._providers) == 1 and not self.ledgers:
            return
        deadline = time.monotonic() + patience
        closers = [threading.Thread(target=_shut_down, args=(each,), daemon=True) for each in self._providers]
        for closer in closers:
            try:
                closer.start()
            except RuntimeError:  # Python 3.12 starts no threads at exit.
                closer.run()
        for closer in closers:
            if closer.is_alive():
                closer.join(max(0, deadline - time.monotonic()))
        for ledger in self.ledgers:
            if not ledger.is_settled:
                warn_undelivered(ledger.refusal or NO_ANSWER, settings.chosen_store())


def own_resource(default_service: str | None) -> Resource:
    named = os.environ.get("OTEL_SERVICE_NAME") or "service.name=" in os.environ.get("OTEL_RESOURCE_ATTRIBUTES", "")
    service = {"service.name": default_service} if default_service and not named else {}
    try:
        return despite_bad_settings(lambda: Resource.create(service))
    except RuntimeError:  # It needs a thread pool, and Python has none once the main thread has ended.
        pass_on()
        return Resource({"service.name": "unknown_service", **OTELResourceDetector().detect().attributes, **service})


def _sampler() -> Sampler | None:
    """Unless told otherwise we keep every run, even in a trace that its caller sampled out: it may have to page."""
    chosen = os.environ.get("OTEL_TRACES_SAMPLER", "").strip().lower()
    return KeepRunsSampler(DEFAULT_ON) if chosen in SAMPLERS_THAT_KEEP_RUNS else None


def _shut_down(provider: Any) -> None:
    with Guard("sending telemetry"):
        provider.shutdown()
