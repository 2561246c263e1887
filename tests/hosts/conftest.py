"""These tests start real hosts, which are installed in .venvs/hosts: `make test-hosts`."""

import importlib.util
import os
from pathlib import Path

import pytest

from tests.support.hosts import Services, sink
from tests.support.otlp import http_receiver

collect_ignore_glob = [] if importlib.util.find_spec("gunicorn") else ["test_*.py"]


@pytest.fixture
def services(work, monkeypatch):
    """A collector and an API on loopback. The programs that a test starts know of no other address."""
    with http_receiver() as collector, sink() as api:
        for name in [name for name in os.environ if name.startswith(("DD_", "SENTRY_")) or "proxy" in name.lower()]:
            monkeypatch.delenv(name)
        variables = {
            "PYTHONPATH": str(Path(__file__).with_name("programs")),
            "API": api,
            "OTEL_EXPORTER_OTLP_ENDPOINT": collector.endpoint,
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
            "OTEL_BSP_SCHEDULE_DELAY": "100",
            "DD_TRACE_AGENT_URL": api,
            "DD_INSTRUMENTATION_TELEMETRY_ENABLED": "false",
            "DD_REMOTE_CONFIGURATION_ENABLED": "false",
            "DD_CRASHTRACKING_ENABLED": "false",
            "EVENTLET_NO_GREENDNS": "yes",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield Services(collector)
