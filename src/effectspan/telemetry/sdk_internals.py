"""Every use of OpenTelemetry's private names, so that a new release of it has one place to break."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any

from opentelemetry import context, trace

from effectspan.context.patching import Patches


def logs_module(pattern: str = "{}") -> Any:
    """A module of OpenTelemetry's logs API or SDK, which is `_logs` up to 1.45 and warns under that name after."""
    is_public = find_spec("opentelemetry." + pattern.partition("{}")[0] + "logs") is not None
    return import_module("opentelemetry." + pattern.format("logs" if is_public else "_logs"))


def processor_of(owner: Any) -> Any:
    """The processor that stands for all those of a tracer provider or of a span, or None."""
    return getattr(owner, "_active_span_processor", None) or getattr(owner, "_span_processor", None)


def processors_of(owner: Any) -> tuple[Any, ...]:
    """The span processors of a tracer provider or of a span."""
    return tuple(getattr(processor_of(owner), "_span_processors", ()))


def exporters_of(owner: Any) -> list[Any]:
    """The exporters behind those processors, where they are the SDK's own kinds or derive from them."""
    found = (getattr(each, "span_exporter", None) for each in processors_of(owner))
    return [each for each in found if hasattr(each, "__dict__")]


def remove_processor(provider: Any, processor: object) -> None:
    if processor in (processors := processors_of(provider)):
        provider._active_span_processor._span_processors = tuple(each for each in processors if each is not processor)


def belongs_to(provider: Any, span_or_tracer: Any) -> bool:
    """Whether a span or a tracer is this provider's. True where that can't be told."""
    chosen = getattr(provider, "_active_span_processor", None)
    theirs = getattr(span_or_tracer, "_span_processor", None) or getattr(span_or_tracer, "span_processor", chosen)
    return chosen is None or theirs is chosen


def make_room(span: trace.Span, count: int) -> None:
    """Raise a span's limit on attributes, if that is needed for `count` more to fit."""
    stored: Any = getattr(span, "_attributes", None)
    limit = getattr(stored, "maxlen", None)
    if limit is not None and len(stored) + count > limit:
        stored.maxlen = len(stored) + count


def when_provider_is_set(patches: Patches, callback: Callable[[], object]) -> None:
    """Call back after the application has set the global tracer provider."""

    def setting(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        wrapped(*args, **kwargs)
        callback()

    # Not the public function, which applications import by name, often before we could wrap it.
    if hasattr(trace, "_set_tracer_provider"):
        patches.wrap(trace, "_set_tracer_provider", setting)


def is_switched_on(instrumentor: type) -> bool:
    """Whether a subclass of upstream's BaseInstrumentor is in use."""
    return bool(getattr(getattr(instrumentor, "_instance", None), "is_instrumented_by_opentelemetry", False))


def showing_grpc_replies(exporter: type, listener: Callable[[Any], object]) -> type:
    """A subclass of a gRPC exporter that shows each reply to the listener. It makes a new stub when it reconnects."""

    def keep(self: Any, stub: Any) -> None:
        self._listened_to = stub and SimpleNamespace(
            Export=lambda *args, **kwargs: listener(stub.Export(*args, **kwargs))
        )

    return type(exporter.__name__, (exporter,), {"_client": property(lambda self: self._listened_to, keep)})


@contextmanager
def untraced() -> Iterator[None]:
    """Upstream's instrumentations make no spans for the block's requests."""
    token = context.attach(context.set_value(context._SUPPRESS_INSTRUMENTATION_KEY, True))
    try:
        yield
    finally:
        context.detach(token)
