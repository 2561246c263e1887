import socket
import subprocess
import sys

import pytest

from effectspan.telemetry.environment import exporter_names
from tests.support.commands import effectspan, run_agent
from tests.support.otlp import grpc_receiver, http_receiver, text_attributes

pytestmark = pytest.mark.usefixtures("work")
each_protocol = pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])


@pytest.fixture
def received(protocol, monkeypatch):
    with (grpc_receiver if protocol == "grpc" else http_receiver)() as receiver:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.endpoint)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
        yield receiver


@each_protocol
def test_the_command_line_sends_the_span_the_counters_and_the_event(received, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-tenant=blue")
    monkeypatch.setenv("OTEL_SERVICE_NAME", "reports")
    done = run_agent("echo x > \"$(printf 'a\\377')\"", "--name", "nightly\udcff", "--expect", "b")

    (span,) = received.spans()
    assert span.span_id.hex() == done.result["span_id"]
    assert text_attributes(span)["gen_ai.work.verdict"] == "contradicted"
    assert text_attributes(received.requests["traces"][0].resource_spans[0].resource)["service.name"] == "reports"
    assert received.headers["x-tenant"] == "blue"
    (point,) = received.metrics()["gen_ai.work.runs"].sum.data_points
    assert (point.as_int, text_attributes(point)["gen_ai.work.name"]) == (1, r"nightly\xff")
    (event,) = received.events()
    assert (event.event_name, event.span_id) == ("gen_ai.evaluation.result", span.span_id)
    assert "could not be exported" not in done.stderr


@each_protocol
def test_the_library_exports_by_itself_when_the_application_has_no_provider(received):
    script = "import effectspan\nwith effectspan.run('job'): effectspan.tool(dir)()"
    done = subprocess.run([sys.executable, "-W", "error", "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.returncode, len(done.stderr.splitlines())) == (0, 1)  # that it is flagged
    assert [span.name for span in received.spans()] == ["execute_tool dir", "invoke_agent job"]


@pytest.mark.parametrize("protocol", ["http/protobuf"])
@pytest.mark.parametrize("sampler", ["", "parentbased_always_on", "always_on"])
def test_a_run_is_exported_even_if_its_caller_was_sampled_out(received, monkeypatch, sampler):
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", sampler)
    monkeypatch.setenv("TRACEPARENT", f"00-{'a' * 32}-{'b' * 16}-00")
    run_agent("true")
    assert [span.parent_span_id.hex() for span in received.spans()] == ["b" * 16]


@pytest.mark.slow
@each_protocol
@pytest.mark.parametrize("listening", [False, True], ids=["refuses", "never answers"])
def test_a_dead_endpoint_is_reported_and_loses_nothing(monkeypatch, protocol, listening):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listening:
            dead.listen()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{dead.getsockname()[1]}")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600000")  # Waiting for the exporter would fail the test.
        done = run_agent("true")
    assert done.returncode == 86
    assert "could not be exported" in done.stderr.splitlines()[-1]
    assert done.result["span_id"] in effectspan("runs").stdout


@pytest.mark.parametrize("protocol", ["http/protobuf"])
def test_what_was_not_delivered_is_sent_later_and_only_once(received, monkeypatch):
    delivered = run_agent("true").result["span_id"]
    with socket.socket() as dead, monkeypatch.context() as outage:
        dead.bind(("127.0.0.1", 0))
        outage.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{dead.getsockname()[1]}")
        outage.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "1")
        missed = run_agent("true").result
        assert effectspan("send").returncode == 1

    assert [effectspan("send").stdout for _ in range(2)] == ["Sent 1 span.\n", "Sent 0 spans.\n"]
    assert [span.span_id.hex() for span in received.spans()] == [delivered, missed["span_id"]]
    late = received.spans()[1]
    assert (late.end_time_unix_nano > 0, text_attributes(late)["gen_ai.work.verdict"]) == (True, "zero_effect")
    assert effectspan("send", "--all").stdout == "Sent 2 spans.\n"


@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({}, []),
        ({"OTEL_SERVICE_NAME": "a", "OTEL_EXPORTER_OTLP_ENDPOINT": " "}, []),
        ({"OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": "http://localhost"}, []),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://localhost"}, ["otlp_proto_http"]),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "http://localhost:4317"}, ["otlp_proto_grpc"]),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "http://localhost", "OTEL_TRACES_EXPORTER": "none"}, []),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "http://localhost", "OTEL_SDK_DISABLED": "TRUE"}, []),
        ({"OTEL_TRACES_EXPORTER": "console, otlp"}, ["console", "otlp_proto_http"]),
    ],
)
def test_exporters_follow_the_variables(monkeypatch, variables, names):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert exporter_names("traces") == names


@pytest.mark.parametrize(
    "variable", ["OTEL_TRACES_EXPORTER=nonsense", "OTEL_TRACES_SAMPLER=always_off", "OTEL_SPAN_EVENT_COUNT_LIMIT=x"]
)
def test_no_setting_keeps_a_run_from_the_store(monkeypatch, variable):
    monkeypatch.setenv(*variable.split("="))
    done = run_agent("echo x > a")
    assert done.returncode == 0
    assert done.result["span_id"] in effectspan("runs").stdout
