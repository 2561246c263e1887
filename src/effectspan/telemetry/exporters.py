"""The exporters that OTEL_* asks for."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from effectspan.faults import Guard, warn_once
from effectspan.telemetry import sdk_internals
from effectspan.telemetry.bad_settings import despite_bad_settings
from effectspan.telemetry.environment import exporter_names

NO_ANSWER = "the OTLP endpoint is down or slow"
_CREDENTIAL_PROVIDERS = [f"OTEL_PYTHON_EXPORTER_OTLP_HTTP_{part}CREDENTIAL_PROVIDER" for part in ("", "TRACES_")]


def exporters(signal: str) -> list[Any]:
    """Those for metrics or logs."""
    return [each for name in exporter_names(signal) if (each := _exporter(signal, name))]


def _exporter(signal: str, name: str, adapt: Any = None) -> Any:
    """None, with a warning, if it can't be made. `adapt` takes the exporter's class, and gives what to call instead."""
    from importlib.metadata import entry_points

    found = entry_points(group=f"opentelemetry_{signal}_exporter", name=name)
    if not found:
        warn_once(f"nothing is sent to '{name}': that exporter or protocol is not installed")
        return None
    with Guard(f"setting up the {name} exporter from the OTEL_EXPORTER_* variables"):
        make = despite_bad_settings(next(iter(found)).load)
        if name == "console":  # Standard output is the agent's.
            return make(out=sys.stderr)
        return despite_bad_settings(adapt(make) if adapt else make)
    return None


class SpanDestination:
    """One span exporter, with the truth about each export."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._refusal: str | None = None
        self._connect()

    def _connect(self) -> None:
        self._pid = os.getpid()
        self._exporter: SpanExporter | None = _exporter("traces", self.name, self._listening)

    def send(self, spans: Sequence[ReadableSpan]) -> str | None:
        """None if all of them were delivered, and otherwise why not. One call at a time."""
        if self._pid != os.getpid():  # A connection that is shared with the parent would mix up their replies.
            self._connect()
        if self._exporter is None:
            return f"the exporter '{self.name}' could not be set up"
        self._refusal = None
        with Guard("exporting spans"):
            if self._exporter.export(spans) is SpanExportResult.SUCCESS:
                return self._refusal
        return self._refusal or NO_ANSWER

    def close(self) -> None:
        if self._exporter and self._pid == os.getpid():
            self._exporter.shutdown()

    def _listening(self, exporter: Any) -> Any:
        if not self.name.startswith("otlp_"):
            return exporter
        from effectspan.telemetry import replies

        def hear(read: Any, reply: Any, **_: Any) -> None:
            self._refusal = read(reply)

        if self.name == "otlp_proto_grpc":
            return sdk_internals.showing_grpc_replies(exporter, partial(hear, replies.message_refusal))
        if self.name != "otlp_proto_http" or any(map(os.environ.get, _CREDENTIAL_PROVIDERS)):
            return exporter  # The provider's session must not be displaced.
        import requests

        session = requests.Session()
        session.hooks["response"].append(partial(hear, replies.http_refusal))
        return partial(exporter, session=session)
