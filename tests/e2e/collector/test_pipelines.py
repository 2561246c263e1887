import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from effectspan.model.values import WarningCode
from effectspan.telemetry.sampler import KeepRunsSampler
from tests.support.collector import HONEST, SHIPPED, SILENT, Collector, key_values, span
from tests.support.servers import eventually, fetch


def expect(collector, metric, values):
    eventually(lambda: [value for _, value in collector.series(metric)], lambda found: found == values, seconds=30)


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
        return collector.series("gen_ai_work_runs_total")[0][0]["collector_id"]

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
    names = ["gen_ai.work.runs", "gen_ai.work.tool_calls", "gen_ai.work.effects", "gen_ai.work.warnings", "orders"]
    scope = {"scope": {"name": "effectspan"}, "metrics": [{"name": name, "sum": one} for name in names]}
    fetch(collector.port["otlp_http"], "/v1/metrics", {"resourceMetrics": [{"scopeMetrics": [scope]}]})
    collector.send([span(HONEST)])

    for metric, values in {"runs": [1], "effects": [2], "tool_calls": [], "warnings": []}.items():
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

    found = eventually(lambda: collector.series("gen_ai_work_flagged_run_seconds"))
    assert {labels["trace_id"]: (labels["name"], labels["expected"]) for labels, _ in found} == {
        each["traceId"]: (name, expected) for each, name, expected in cases
    }


def test_a_place_is_read_from_the_resource_and_stays_text(tmp_path):
    resources = [
        {"deployment.environment.name": "prod\n", "deployment.environment": "old", "service.namespace": "shop"},
        {"deployment.environment": "old", "team": "data", "k8s.cluster.name": "eu-1", "teams": "x", "host.name": "a"},
        {"deployment.environment.name": 7, "service.namespace": "", "k8s.pod.name": "a"},
        {"k8s.pod.name": "b"},
    ]
    with Collector(tmp_path, environment={"EFFECTSPAN_RESOURCE_LABELS": "team|k8s.cluster.name"}) as collector:
        for resource in resources:
            collector.send([span(HONEST, {"service.namespace": "not the resource's"})], resource)
        found = eventually(
            lambda: collector.series("gen_ai_work_runs_total"), lambda rows: sum(n for _, n in rows) == 4
        )
    places = ("deployment_environment_name", "service_namespace", "resource")
    assert {tuple(map(labels.get, places)): runs for labels, runs in found} == {
        ("prod\\n", "shop", None): 1,
        ("old", None, "k8s.cluster.name=eu-1,team=data"): 1,
        (None, None, None): 2,
    }


def test_each_warning_of_a_run_is_counted_by_its_code(collector):
    codes = [code.value for code in WarningCode]
    others = [HONEST | {"warnings": value} for value in (["made_up", 7], codes[0])]
    others += [HONEST, HONEST | {"level": "subrun", "warnings": codes}]
    collector.send([span(each) for each in (HONEST | {"warnings": codes}, HONEST | {"warnings": codes[:1]}, *others)])
    found = eventually(lambda: collector.series("gen_ai_work_warnings_total"))
    assert {labels["warning_code"]: count for labels, count in found} == dict.fromkeys(codes, 1) | {codes[0]: 2}
    assert "\twarn\t" not in "".join(line for line in collector.log.open() if "ottl" in line)


def test_only_a_good_run_that_changed_nothing_is_idle(collector):
    idle = SILENT | {"expectation": "optional"}
    runs = [HONEST, idle, idle | {"check.passed_count": 1}, SILENT, idle | {"finish_reason": "error"}]
    collector.send([span(each) for each in (*runs, idle | {"level": "tool"})])
    expect(collector, "gen_ai_work_working_runs_total", [1])
    expect(collector, "gen_ai_work_idle_runs_total", [2])


def test_a_run_that_arrives_late_does_not_hide_a_later_one(collector):
    now = int(time.time())
    for ages in ([200, 100, 300], [400]):
        collector.send([span(HONEST, endTimeUnixNano=str((now - age) * 10**9)) for age in ages])
    expect(collector, "gen_ai_work_runs_total", [4])
    for metric in ("last_run", "last_effect"):
        expect(collector, f"gen_ai_work_{metric}_time_seconds", [now - 100])


def test_a_run_from_a_wrong_clock_ends_when_it_arrives(collector):
    before, now = time.time(), time.time_ns()
    clocks = {"none": 0, "absurd": 2**62, "slow": now - 45 * 10**9, "fast": now + 50 * 60 * 10**9}
    collector.send([span(SILENT | {"name": name}, endTimeUnixNano=str(ended)) for name, ended in clocks.items()])
    for metric in ("last_run_time", "flagged_run"):
        found = eventually(lambda metric=metric: collector.series(f"gen_ai_work_{metric}_seconds"))
        assert {labels["name"] for labels, ended in found if before <= ended <= time.time()} == set(clocks)
    ((labels, ended),) = eventually(lambda: collector.series("gen_ai_work_last_run_node_time_seconds"))
    assert (labels["name"], ended) == ("fast", pytest.approx(clocks["fast"] / 1e9, abs=0.01))


def test_a_clock_that_is_a_little_fast_is_believed(collector):
    ended = int(time.time()) + 25
    collector.send([span(HONEST, endTimeUnixNano=str(ended * 10**9))])
    ((_, found),) = eventually(lambda: collector.series("gen_ai_work_last_run_time_seconds"))
    assert found >= ended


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
