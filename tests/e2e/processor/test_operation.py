"""Replicas, kills and shutdowns."""

import json
import os
import random
import signal
import subprocess
from contextlib import ExitStack

import pytest

from tests.support.collector import span, value_of
from tests.support.processor import gateway, own_metric, runs_of, verdicts_of, with_processor
from tests.support.servers import free_port

GAP = "save used an unknown network client"
OBSERVED = {"finish_reason": "success", "effect.count": 0, "observation.status": "complete"}
BLIND = OBSERVED | {"observation.status": "partial", "observation.gaps": [GAP]}
REPORTS = {"changed": {"effect.count": 1}, "zero_effect": {}, "unknown": BLIND}


def fleet(size):
    """The agents' spans, their servers' spans, and the verdict that each run deserves."""
    agents, servers, verdicts = [], [], {}
    for number in range(size):
        run = span(BLIND | {"level": "run", "name": "job", "verdict": "unknown"})
        trace = {"traceId": run["traceId"]}
        call = span(BLIND | {"level": "tool", "name": "save"}, parentSpanId=run["spanId"], **trace)
        verdict = verdicts[run["spanId"]] = list(REPORTS)[number % len(REPORTS)]
        servers.append(span(OBSERVED | REPORTS[verdict] | {"level": "tool"}, parentSpanId=call["spanId"], **trace))
        agents += [call, run]
    return agents, servers, verdicts


def test_two_replicas_behind_the_load_balancer_agree_with_one_collector(tmp_path):
    with ExitStack() as stack:
        alone, *replicas = (stack.enter_context(with_processor(tmp_path / x, grace_period="10s")) for x in "abc")
        hosts = {"EFFECTSPAN_REPLICAS": json.dumps([f"127.0.0.1:{each.port['otlp_grpc']}" for each in replicas])}
        gateways = [stack.enter_context(gateway(tmp_path / x, "scale-out/load-balancing.yaml", hosts)) for x in "de"]
        agents, servers, deserved = fleet(60)
        # The spans of one trace go through both gateways, in any order.
        batches = [(agents[i::5], {"service.name": "agent"}) for i in range(5)]
        batches += [(servers[i::3], {"service.name": "server"}) for i in range(3)]
        random.Random(0).shuffle(batches)
        for number, batch in enumerate(batches):
            alone.send(*batch)
            gateways[number % 2].send(*batch)

        assert verdicts_of(*replicas, count=60) == verdicts_of(alone, count=60) == deserved
        assert all(map(runs_of, replicas))


def test_a_kill_loses_no_held_run(tmp_path):
    with with_processor(tmp_path, grace_period="1h") as collector:
        agents, servers, deserved = fleet(30)
        for i in range(3):
            collector.send(agents[i::3], {"service.name": "agent"})
        assert own_metric(collector, "processor_gen_ai_work_held_runs") == 30
        assert not runs_of(collector)

    with with_processor(tmp_path, grace_period="3s") as collector:
        collector.send(servers, {"service.name": "server"})
        # The links from those reports to the runs died with the first process.
        assert verdicts_of(collector, count=30) == dict.fromkeys(deserved, "unknown")
        assert all("restarted" in value_of(run, "explanation") for run in runs_of(collector))
        collector.stop()

    with with_processor(tmp_path, grace_period="1h") as collector:
        assert own_metric(collector, "processor_gen_ai_work_held_runs") == 0


def test_a_shutdown_flushes(tmp_path):
    with with_processor(tmp_path, grace_period="1h") as collector:
        agents, servers, deserved = fleet(3)
        collector.send(agents, {"service.name": "agent"})
        collector.send(servers, {"service.name": "server"})
        collector.stop(signal.SIGTERM)
        assert collector.process.returncode == 0
        assert verdicts_of(collector, count=3) == dict(zip(deserved, ["changed", "unknown", "unknown"], strict=True))
        assert "shut down" in value_of(runs_of(collector)[1], "explanation")


def run_to_the_end(server, *subcommand):
    program, *configs = server.command
    environment = {"PATH": os.environ["PATH"]} | server.environment
    return subprocess.run([program, *subcommand, *configs], env=environment, capture_output=True, text=True, timeout=60)


def validate(server):
    return run_to_the_end(server, "validate")


@pytest.mark.parametrize("side", ["producer", "consumer"])
def test_the_kafka_configurations_are_valid(tmp_path, side):
    config = f"scale-out/kafka-{side}.yaml"
    environment = {"EFFECTSPAN_KAFKA_BROKERS": f'["127.0.0.1:{free_port()}"]', "EFFECTSPAN_REPLICA_NAME": "one"}
    result = validate((gateway if side == "producer" else with_processor)(tmp_path, config, environment=environment))
    assert result.returncode == 0, result.stderr


def test_a_bad_configuration_is_refused_with_its_place(tmp_path):
    result = validate(with_processor(tmp_path, runs=[{"conditions": ["true"], "expectation": "always"}]))
    assert result.returncode != 0
    assert 'gen_ai_work::runs::0: expectation must be required, optional or forbidden, not "always"' in result.stderr


def test_two_pipelines_that_would_share_their_storage_are_told_so(tmp_path):
    second = {"receivers": ["otlp"], "processors": ["gen_ai_work"], "exporters": ["nop"]}
    result = run_to_the_end(with_processor(tmp_path, {"service": {"pipelines": {"traces/second": second}}}))
    assert result.returncode != 0
    assert "another pipeline or Collector uses it" in result.stderr
