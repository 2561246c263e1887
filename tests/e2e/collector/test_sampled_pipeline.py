"""The manual's recipe for a Collector of one's own, as it is printed, around each kind of sampler."""

import secrets
import time

import pytest
import yaml

from tests.support.alerting import edited, printed
from tests.support.collector import SILENT, Collector, span, value_of
from tests.support.servers import eventually

SAMPLERS = {
    "probabilistic_sampler": {"sampling_percentage": 10},
    "tail_sampling": {
        "decision_wait": "1s",
        "decision_cache": {"sampled_cache_size": 10000, "non_sampled_cache_size": 10000},
        "policies": [{"name": "a tenth", "type": "probabilistic", "probabilistic": {"sampling_percentage": 10}}],
    },
}


def own_collector(folder, sampler):
    recipe = edited(printed("collector.md", "your_sampler"), {"your_sampler": sampler, "your_exporter": "file"})
    theirs = {
        "receivers": {"otlp": {"protocols": {"http": {"endpoint": "127.0.0.1:${env:EFFECTSPAN_OTLP_HTTP_PORT}"}}}},
        "processors": {"memory_limiter": {"check_interval": "1s", "limit_mib": 512}, sampler: SAMPLERS[sampler]},
        "exporters": {"file": {"path": "spans.jsonl"}},
        "service": {"telemetry": {"metrics": {"level": "none"}}},
    }
    configs = ["verdict.yaml", "metrics.yaml", "agent-spans.yaml", theirs, yaml.safe_load(recipe)]
    collector = Collector(folder, configs, traces_port=1)
    collector.ports = [collector.port[name] for name in ("otlp_http", "metrics", "recent_metrics")]
    return collector


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_page_and_its_trace_is_kept_once_and_the_rest_is_sampled(tmp_path, sampler):
    traces = [secrets.token_hex(16) for _ in range(200)]
    inside = [span({}, {"gen_ai.operation.name": "chat"}, traceId=trace) for trace in traces]
    inside += [span(name="GET", traceState="effectspan=run", traceId=trace) for trace in traces]
    runs = [span(SILENT, traceId=trace) for trace in traces]
    with own_collector(tmp_path, sampler) as collector:
        collector.send([*inside, *(span(name="checkout") for _ in range(400))])
        # A run ends after a tail sampler has decided its trace.
        eventually(lambda: any(each["name"] == "checkout" for each in collector.exported()))
        time.sleep(1)
        collector.send(runs)
        flagged = eventually(lambda: collector.series("gen_ai_work_flagged_run_seconds"))
        collector.stop()

    assert {labels["trace_id"] for labels, _ in flagged} == set(traces)
    agents = [each for each in collector.exported() if each["name"] != "checkout"]
    assert sorted(each["spanId"] for each in agents) == sorted(each["spanId"] for each in inside + runs)
    assert sum(value_of(each, "verdict") == "zero_effect" for each in agents) == 200
    assert len(collector.exported()) - len(agents) < 100
