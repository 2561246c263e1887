import json
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from effectspan.telemetry.sampler import KeepRunsSampler
from tests.support.collector import SHIPPED, Collector, key_values, span
from tests.support.servers import eventually, fetch

SILENT = {
    "level": "run",
    "name": "job",
    "finish_reason": "success",
    "observation.status": "complete",
    "effect.count": 0,
}
HONEST = SILENT | {"effect.count": 2}


def series(collector, metric):
    """The labels, without their prefix, and the value of each series that either of the Collector's ports serves."""
    text = "".join(fetch(collector.port[port], "/metrics") for port in ("metrics", "recent_metrics"))
    return [
        (
            {name: json.loads(value) for name, value in re.findall(r'gen_ai_work_(\w+)=("(?:[^"\\]|\\.)*")', labels)},
            float(number),
        )
        for labels, number in re.findall(rf"^{metric}(\{{.*\}})? (\S+)$", text, re.MULTILINE)
    ]


def expect(collector, metric, values):
    eventually(lambda: [value for _, value in series(collector, metric)], lambda found: found == values, seconds=30)


def test_it_listens_on_loopback_only(collector):
    sockets = psutil.Process(collector.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_runs_from_many_processes_at_once_add_up_in_one_series(collector):
    def send(number):
        spans = [span(HONEST), span(HONEST | {"level": "subrun"}), *(span(HONEST | {"level": "tool"}) for _ in "abc")]
        collector.send([*spans, span()], resource={"service.name": "agent", "service.instance.id": str(number)})

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(send, range(400)))
    for metric, total in {"runs": 400, "subruns": 400, "tool_calls": 1200, "effects": 800}.items():
        expect(collector, f"gen_ai_work_{metric}_total", [total])


@pytest.mark.parametrize("instance", ["collector-0", None])
def test_a_restart_begins_new_series_whatever_the_collector_calls_itself(tmp_path, instance):
    def counted(total):
        collector.send([span(HONEST)])
        expect(collector, "gen_ai_work_runs_total", [total])
        return series(collector, "gen_ai_work_runs_total")[0][0]["collector_id"]

    named = {"service": {"telemetry": {"resource": {"service.instance.id": instance}}}}
    with Collector(tmp_path, [*SHIPPED, named]) as collector:
        first = counted(1)
        assert counted(2) == first
        collector.stop()
        collector.start()
        assert counted(1) != first


def test_the_sdks_counters_are_dropped_and_other_metrics_pass(collector):
    labels = key_values({"gen_ai.work.name": "job", "gen_ai.work.verdict": "changed"})
    point = {"asInt": "1", "timeUnixNano": str(time.time_ns()), "attributes": labels}
    one = {"aggregationTemporality": 2, "isMonotonic": True, "dataPoints": [point]}
    names = ["gen_ai.work.runs", "gen_ai.work.tool_calls", "gen_ai.work.effects", "orders"]
    scope = {"scope": {"name": "effectspan"}, "metrics": [{"name": name, "sum": one} for name in names]}
    fetch(collector.port["otlp_http"], "/v1/metrics", {"resourceMetrics": [{"scopeMetrics": [scope]}]})
    collector.send([span(HONEST)])

    for metric, values in {"runs": [1], "effects": [2], "tool_calls": []}.items():
        expect(collector, f"gen_ai_work_{metric}_total", values)
    expect(collector, "orders_total", [1])


def test_each_flagged_run_has_a_series_whatever_its_span_holds(collector):
    nameless = {name: value for name, value in SILENT.items() if name != "name"}
    cases = [
        (span(SILENT | {"check.names": ["a.md", "b.md"]}), "job", "a.md, b.md"),
        (span(SILENT | {"level": "subrun", "name": 'a "b"\n{{ c }}\\'}), 'a "b"\\n{{ c }}\\', "an effect"),
        (span(SILENT | {"name": "é" * 5000}), "é" * 1024, "an effect"),
        (span(SILENT | {"name": "a\x1b[2J\r"}), "a\ufffd[2J\ufffd", "an effect"),
        (span(SILENT | {"name": 7, "check.names": "a.md", "explanation": [1]}), "service", "an effect"),
        (span(SILENT | {"verdict": "zero_effect", "effect.count": "0"}), "job", "an effect"),
        (span(SILENT | {"effect.forbidden_count": 1, "check.names": ["a.md"]}), "job", "no forbidden change"),
        (span(nameless, {"gen_ai.agent.name": "planner"}), "planner", "an effect"),
    ]
    others = [span(SILENT | {"level": "tool"}), span(HONEST)]
    collector.send([each for each, _, _ in cases] + others, resource={"service.name": "service"})

    found = eventually(lambda: series(collector, "gen_ai_work_flagged_run_seconds"))
    assert {labels["trace_id"]: (labels["name"], labels["expected"], ended) for labels, ended in found} == {
        each["traceId"]: (name, expected, pytest.approx(int(each["endTimeUnixNano"]) / 1e9, abs=1e-5))
        for each, name, expected in cases
    }


def test_a_run_that_arrives_late_does_not_hide_a_later_one(collector):
    now = int(time.time())
    for ages in ([200, 100, 300], [400]):
        collector.send([span(HONEST, endTimeUnixNano=str((now - age) * 10**9)) for age in ages])
    expect(collector, "gen_ai_work_runs_total", [4])
    for metric in ("last_run", "last_effect"):
        expect(collector, f"gen_ai_work_{metric}_time_seconds", [now - 100])


@pytest.mark.parametrize("ended", [0, 2**62])
def test_an_impossible_end_time_counts_as_now(collector, ended):
    before = time.time()
    collector.send([span(HONEST, endTimeUnixNano=str(ended))])
    ((_, found),) = eventually(lambda: series(collector, "gen_ai_work_last_run_time_seconds"))
    assert before <= found <= time.time()


def test_sampling_keeps_agents_spans_and_drops_others(tmp_path):
    with Collector(
        tmp_path, [*SHIPPED, "sampling.yaml"], environment={"EFFECTSPAN_SAMPLING_PERCENTAGE": 0}
    ) as collector:
        provider = TracerProvider(sampler=KeepRunsSampler(ALWAYS_ON))
        provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(f"{collector.endpoint}/v1/traces")))
        tracer = provider.get_tracer("test")
        tracer.start_span("checkout").end()
        with tracer.start_as_current_span("invoke_agent planner"):
            tracer.start_span("GET under the run").end()
        provider.shutdown()
        collector.send([span(name="other"), span({}, {"gen_ai.operation.name": "chat"}, name="chat")])
        collector.send([span(HONEST, name="run")])

        names = eventually(lambda: [each["name"] for each in collector.exported()], lambda found: "run" in found)
        assert names == ["GET under the run", "invoke_agent planner", "chat", "run"]


def test_metrics_are_made_before_sampling(tmp_path):
    drop_all = {"service": {"pipelines": {"traces/export": {"processors": ["probabilistic_sampler"]}}}}
    configs = [*SHIPPED, "sampling.yaml", drop_all]
    with Collector(tmp_path, configs, environment={"EFFECTSPAN_SAMPLING_PERCENTAGE": 0}) as collector:
        collector.send([span(HONEST) for _ in range(20)])
        expect(collector, "gen_ai_work_runs_total", [20])
        collector.stop()
        assert collector.exported() == []


def test_acknowledged_spans_survive_a_kill_while_the_backend_is_down(tmp_path_factory):
    backend = Collector(tmp_path_factory.mktemp("backend"))
    spans = [span(HONEST) for _ in range(30)]
    with Collector(tmp_path_factory.mktemp("front"), traces_port=backend.port["otlp_grpc"]) as collector:
        for each in spans:
            collector.send([each])
        collector.stop(signal.SIGKILL)
        with backend:
            collector.start()
            sent = {each["spanId"] for each in spans}
            eventually(lambda: {each["spanId"] for each in backend.exported()}, lambda found: found == sent)


def test_the_build_can_replay_a_file_and_balance_it_by_trace(tmp_path_factory):
    """These two components are pinned at other versions than the rest."""
    folder, spans = tmp_path_factory.mktemp("front"), [span(HONEST) for _ in range(5)]
    (folder / "in.jsonl").write_text(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}) + "\n")
    with Collector(tmp_path_factory.mktemp("backend")) as backend:
        balancer = {
            "protocol": {"otlp": {"tls": {"insecure": True}}},
            "resolver": {"static": {"hostnames": [f"127.0.0.1:{backend.port['otlp_grpc']}"]}},
        }
        replay = {
            "receivers": {"otlpjsonfile": {"include": ["in.jsonl"], "start_at": "beginning"}},
            "exporters": {"load_balancing": balancer},
            "service": {"pipelines": {"traces/in": {"receivers": ["otlpjsonfile"], "exporters": ["load_balancing"]}}},
        }
        with Collector(folder, [*SHIPPED, replay]):
            expect(backend, "gen_ai_work_runs_total", [5])
