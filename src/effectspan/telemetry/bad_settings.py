"""Setting the SDK up in spite of an OTEL_* value that it refuses."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TypeVar

from effectspan.faults import warn_once
from effectspan.interruptions import pass_on, suppress
from effectspan.runtime import runtime

Built = TypeVar("Built")

# Never an endpoint, a header or a certificate: without those, telemetry would go where it was not meant to.
_HAS_A_HARMLESS_DEFAULT = re.compile(
    r"OTEL_(BSP_.*|BLRP_.*|PROPAGATORS|PYTHON_(TRACER|METER|LOGGER)_PROVIDER"
    r"|.*_(LIMIT|TIMEOUT|COMPRESSION|INTERVAL|DETECTORS|FILTER|SAMPLER|SAMPLER_ARG))"
)
_refused = runtime.add("OTEL_* variables that were refused", set[str](), reset=set.clear)
_lock = runtime.new_lock("hiding OTEL_* variables")


def despite_bad_settings(build: Callable[[], Built]) -> Built:
    """Build a part of the SDK. If it raises, find the variable to blame, warn of it once, and build without it.

    The SDK reads only the real environment, so a suspect is taken out of that while the part is built.
    """
    try:
        if not _refused:
            return build()
        with _hidden(_refused):
            return build()
    except Exception:
        pass_on()
        suspects = sorted(set(filter(_HAS_A_HARMLESS_DEFAULT.fullmatch, os.environ)) - _refused)
        for names in (*([name] for name in suspects), suspects):
            with suppress(Exception):
                with _hidden({*names, *_refused}):
                    built = build()
                _refused.update(names)
                warn_once(f"OpenTelemetry refuses the value of {' or '.join(names)}, so the default is used")
                return built
        raise


def import_sdk_if_it_may_refuse() -> None:
    """The SDK reads the limits as it is imported."""
    if any(name.startswith("OTEL_") and name.endswith("_LIMIT") for name in os.environ):
        despite_bad_settings(lambda: import_module("opentelemetry.sdk.trace"))


@contextmanager
def _hidden(names: Collection[str]) -> Iterator[None]:
    with _lock:
        values = {name: os.environ.pop(name) for name in names if name in os.environ}
        try:
            yield
        finally:
            os.environ.update(values)
