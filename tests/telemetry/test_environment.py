import pytest

from effectspan.telemetry.environment import safe_endpoint


@pytest.mark.parametrize(
    "endpoint",
    ["host:4318", "https://me:secret@host:4318/secret", "https://host:4318/?k=a://secret", "https://host:4318#secret"],
)
def test_an_endpoint_is_named_by_its_host_alone(monkeypatch, endpoint):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
    assert safe_endpoint() == "host:4318"
