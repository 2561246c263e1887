import subprocess
import sys

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF, ALWAYS_ON
from opentelemetry.trace import set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from effectspan.telemetry.sampler import KeepRunsSampler, from_argument

PROPAGATOR = TraceContextTextMapPropagator()


def tracer(others=ALWAYS_OFF):
    return TracerProvider(sampler=KeepRunsSampler(others), shutdown_on_exit=False).get_tracer("test")


def kept(span):
    return span.get_span_context().trace_flags.sampled


@pytest.mark.parametrize(
    ("name", "attributes"),
    [
        ("nightly", {"gen_ai.work.level": "run"}),
        ("write", {"gen_ai.work.level": "tool"}),
        ("planner", {"gen_ai.operation.name": "invoke_agent"}),
        ("graph", {"gen_ai.operation.name": "invoke_workflow"}),
        ("planner", {"openinference.span.kind": "AGENT"}),
        ("planner", {"traceloop.span.kind": "agent"}),
        ("invoke_agent planner", {}),
    ],
)
def test_work_is_kept_with_its_attributes(name, attributes):
    span = tracer().start_span(name, attributes=attributes)
    assert kept(span)
    assert dict(span.attributes) == attributes


@pytest.mark.parametrize("attributes", [None, {"gen_ai.operation.name": "chat"}, {"gen_ai.operation.name": ["chat"]}])
@pytest.mark.parametrize(("others", "expected"), [(ALWAYS_OFF, False), (ALWAYS_ON, True)])
def test_other_spans_are_left_to_the_other_sampler(others, expected, attributes):
    span = tracer(others).start_span("GET /", attributes=attributes)
    assert kept(span) is expected
    assert not span.get_span_context().trace_state


def test_a_run_under_a_dropped_request_is_kept_with_its_children_and_not_its_siblings():
    spans = tracer()
    with spans.start_as_current_span("GET /") as request:
        with spans.start_as_current_span("invoke_agent") as run, spans.start_as_current_span("chat") as child:
            grandchild = spans.start_span("POST")
        sibling = spans.start_span("SELECT")
    assert list(map(kept, (request, run, child, grandchild, sibling))) == [False, True, True, True, False]


@pytest.mark.parametrize("state", ["vendor=x", "vendor=x,effectspan=other"])
def test_a_run_is_kept_in_the_next_process_too(state):
    incoming = PROPAGATOR.extract({"traceparent": f"00-{'1' * 32}-{'2' * 16}-00", "tracestate": state})
    headers = {}
    PROPAGATOR.inject(headers, set_span_in_context(tracer().start_span("invoke_agent", incoming)))
    assert headers["tracestate"] == "effectspan=run,vendor=x"
    assert kept(tracer().start_span("POST /tool", PROPAGATOR.extract(headers)))


@pytest.mark.parametrize(("argument", "share"), [(None, 1.0), ("", 1.0), ("0", 0.0), (" 0.25 ", 0.25)])
def test_the_argument_is_the_share_of_other_traces(argument, share, caplog):
    assert f"root:TraceIdRatioBased{{{share}}}" in from_argument(argument).get_description()
    assert not caplog.records


@pytest.mark.parametrize("argument", ["10%", "2", "-1", "nan"])
def test_a_bad_argument_keeps_everything_and_says_so(argument, caplog):
    assert "root:TraceIdRatioBased{1.0}" in from_argument(argument).get_description()
    assert "OTEL_TRACES_SAMPLER_ARG" in caplog.text


def test_the_sdks_automatic_set_up_finds_it_by_name(monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "effectspan_keep_runs")
    monkeypatch.setenv("OTEL_TRACES_SAMPLER_ARG", "0")
    program = """
from opentelemetry import trace
from opentelemetry.sdk._configuration import _OTelSDKConfigurator
_OTelSDKConfigurator().configure()  # as opentelemetry-instrument does
print([trace.get_tracer("test").start_span(name).is_recording() for name in ("invoke_agent", "GET /")])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[True, False]\n"
