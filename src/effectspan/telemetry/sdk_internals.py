from importlib import import_module
from importlib.util import find_spec
from typing import Any


def logs_module(pattern: str = "{}") -> Any:
    """A module of OpenTelemetry's logs API or SDK, which is `_logs` up to 1.45 and warns under that name after."""
    is_public = find_spec("opentelemetry." + pattern.partition("{}")[0] + "logs") is not None
    return import_module("opentelemetry." + pattern.format("logs" if is_public else "_logs"))
