"""Which OpenTelemetry providers get our telemetry: the application's, else our own if OTEL_* asks for any."""

import atexit
import os
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from opentelemetry import metrics, trace

from effectspan import faked_files
from effectspan.context import forks, green_threads
from effectspan.context.background import Patience
from effectspan.model import attributes as attr
from effectspan.otlp.spans import SCOPE_NAME
from effectspan.runtime import runtime
from effectspan.settings import settings
from effectspan.telemetry.bad_settings import despite_bad_settings
from effectspan.telemetry.environment import exporter_names
from effectspan.telemetry.sdk_internals import logs_module, processor_of
from effectspan.version import __version__

if TYPE_CHECKING:
    from effectspan.telemetry.export import Pipeline


@dataclass(slots=True)
class _Own:
    pipeline: "Pipeline | None" = None

    def after_fork(self) -> None:
        if self.pipeline:
            green_threads.isolate_child()
            self.pipeline.after_fork()


patience = Patience("the OTLP endpoint", 3.5)
"""Shared by flagged runs and the exit."""
_LEAST_AT_EXIT = 1.0

# A reset keeps them, since they may hold spans still to be sent.
_own = runtime.add("our own providers", _Own(), after_fork=_Own.after_fork)
_lock = runtime.new_lock("our own providers")


def applications_tracer_provider() -> trace.TracerProvider:
    """A proxy until the application has set one."""
    return settings.tracer_provider or despite_bad_settings(trace.get_tracer_provider)


def tracer_provider() -> trace.TracerProvider:
    provider = applications_tracer_provider()
    if isinstance(provider, trace.ProxyTracerProvider) and (_own.pipeline or exporter_names("traces")):
        return provider if faked_files.are_in_use() else own_pipeline().tracer_provider
    return provider


def has_a_destination() -> bool:
    """Whether spans go anywhere, or have been switched off on purpose."""
    is_off = any(map(os.environ.get, ("OTEL_SDK_DISABLED", "OTEL_TRACES_EXPORTER")))
    return is_off or not isinstance(tracer_provider(), trace.ProxyTracerProvider)


def meter_provider() -> metrics.MeterProvider:
    return (_own.pipeline and _own.pipeline.meter_provider) or despite_bad_settings(metrics.get_meter_provider)


def logger_provider() -> Any:
    return (_own.pipeline and _own.pipeline.logger_provider) or despite_bad_settings(_logs_api().get_logger_provider)


@lru_cache(maxsize=4)
def tracer_of(provider: trace.TracerProvider) -> trace.Tracer:
    return provider.get_tracer(SCOPE_NAME, __version__, attr.SCHEMA_URL)


def own_pipeline(default_service: str | None = None) -> "Pipeline":
    """Our own providers, which are made at the first call."""
    with _lock:
        if _own.pipeline is None:
            with forks.put_off():
                from effectspan.telemetry.export import Pipeline

                _own.pipeline = Pipeline(default_service)
            atexit.register(close_own_pipeline)
        return _own.pipeline


def own_pipeline_of(span: trace.Span) -> "Pipeline | None":
    """Our own providers, if the span is theirs."""
    pipeline = _own.pipeline
    return pipeline if pipeline and processor_of(span) is processor_of(pipeline.tracer_provider) else None


def close_own_pipeline() -> None:
    pipeline, _own.pipeline = _own.pipeline, None
    if pipeline:
        pipeline.close(max(_LEAST_AT_EXIT, patience.left))


_logs_api = lru_cache(maxsize=1)(logs_module)
