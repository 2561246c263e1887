"""On recordings of real frameworks, the processor agrees with `effectspan check`."""

import hashlib
import json

import pytest

from effectspan.recorded.judged_runs import read_runs
from tests.support.collector import value_of
from tests.support.processor import own_metric, runs_of, with_processor
from tests.support.servers import eventually, fetch
from tests.support.shared import SHARED, needs_shared

AGENTS = [
    'ContainsValue(["invoke_agent", "invoke_workflow"], span.attributes["gen_ai.operation.name"])',
    'ContainsValue(["AGENT", "CHAIN"], span.attributes["openinference.span.kind"])',
    'ContainsValue(["agent", "workflow"], span.attributes["traceloop.span.kind"])',
]
FACTS = ("verdict", "name", "finish_reason", "effect.count", "tool_call.count", "observation.status")


def one_request(paths):
    """Recordings may share ids, so each gets trace ids of its own."""
    resources = []
    for path in paths:

        def renamed(value, path=path):
            if "traceId" in value:
                value["traceId"] = hashlib.sha256((path.name + value["traceId"]).encode()).hexdigest()[:32]
            return value

        for line in path.read_text(encoding="utf-8").splitlines():
            resources += json.loads(line, object_hook=renamed)["resourceSpans"]
    return {"resourceSpans": resources}


@needs_shared
@pytest.mark.parametrize("write_tools", [["write_report", "Write", "Bash"], ["send_*"], []], ids=str)
def test_every_recording_gets_the_same_runs_facts_and_verdicts(tmp_path, write_tools):
    request = one_request(sorted((SHARED / "traces").glob("*.jsonl")))
    (tmp_path / "all.json").write_text(json.dumps(request))
    expected = {
        (run.span.trace_id, run.span.span_id): [str(run.span.attributes.get(f"gen_ai.work.{fact}")) for fact in FACTS]
        for run in read_runs([tmp_path / "all.json"], write_tools=write_tools, expectation="required")
    }
    assert len(expected) > 100
    sent = sum(len(scope["spans"]) for resource in request["resourceSpans"] for scope in resource["scopeSpans"])

    rule = {"conditions": AGENTS, "expectation": "required", "write_tools": write_tools}
    with with_processor(tmp_path / "collector", replay=True, runs=[rule]) as collector:
        fetch(collector.port["otlp_http"], "/v1/traces", request)
        eventually(lambda: len(collector.exported()), sent.__eq__)
        eventually(lambda: own_metric(collector, "processor_gen_ai_work_held_runs") == 0)
        found = {(run["traceId"], run["spanId"]): [str(value_of(run, f)) for f in FACTS] for run in runs_of(collector)}
    assert found == expected
