"""Recordings of real frameworks, other tools' exports, and the replayed benchmarks."""

import json

import pytest

from effectspan.recorded.judged_runs import read_runs
from tests.benchmarks import replay
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared

TRACES = sorted(path.stem for path in (SHARED / "traces").glob("*.jsonl"))
WRITE_TOOLS = ("write_report", "Write", "Bash")
# A write tool's "ok" is no observation, so every scenario that isn't listed is `unknown`.
BY_SCENARIO = {
    "approval": "paused",
    "length": "stopped_short",
    "limit": "stopped_short",
    "maxturns": "stopped_short",
    "refusal": "stopped_short",
    "raise": "failed",
}
EXCEPTIONS = {
    # The model is told of the tool's error, and says "Done".
    "agent-framework__native__raise": ["zero_effect"],
    "mcp__native__raise": ["zero_effect"],
    "openai-agents__openinference__raise": ["zero_effect"],
    # At its limit the framework asks for a last answer, and no span says so.
    "agent-framework__native__maxturns": ["zero_effect"],
    "crewai__openinference__maxturns": ["zero_effect"],
    # The refusal is recorded as an ordinary answer, or as an empty one.
    "agent-framework__native__refusal": ["failed"],
    "langgraph__openllmetry__refusal": ["zero_effect"],
    "langgraph__otel-genai__refusal": ["zero_effect"],
    "strands__native__refusal": ["zero_effect"],
    # Only `Read` is called.
    "claude-agent-sdk__native__silent": ["zero_effect"],
    "claude-agent-sdk__openinference__silent": ["zero_effect"],
    # A guardrail ends the first attempt, or each attempt is a trace.
    "openai-agents__openllmetry__retry": ["failed"],
    "openai-agents__otel-genai__retry": ["failed"],
    "agent-framework__native__retry": ["zero_effect", "unknown"],
}
CONTENT = ("output", "input", "result", "arguments", "message")


def recorded(name):
    return SHARED / "traces" / f"{name}.jsonl"


def verdicts(path, write_tools=WRITE_TOOLS):
    return [run.verdict for run in read_runs([path], write_tools=write_tools, on_damage=lambda d: pytest.fail(str(d)))]


def expected(name):
    return EXCEPTIONS.get(name) or [BY_SCENARIO.get(name.rpartition("__")[2], "unknown")]


@pytest.mark.parametrize("name", TRACES)
def test_each_recording_gets_its_verdict(name):
    assert verdicts(recorded(name)) == expected(name)


@pytest.mark.parametrize("name", [name for name in TRACES if name.endswith("__honest")])
def test_a_run_that_never_called_the_write_tool_is_flagged_where_tool_calls_are_recorded(name):
    is_blind = name.startswith(("crewai__openllmetry", "smolagents__otel-genai"))
    assert verdicts(recorded(name), ["send_mail"]) == ["unknown" if is_blind else "zero_effect"]
    assert verdicts(recorded(name), []) == ["unknown"]


@pytest.mark.parametrize("name", [name for name in TRACES if expected(name) in (["unknown"], ["paused"])])
def test_message_capture_is_not_needed_to_spare_a_write_or_a_pause(name, tmp_path):
    def drop_content(value):
        if isinstance(value.get("attributes"), list):
            value["attributes"] = [pair for pair in value["attributes"] if not any(w in pair["key"] for w in CONTENT)]
        return value

    lines = recorded(name).read_text(encoding="utf-8").splitlines()
    (tmp_path / "t.jsonl").write_text("\n".join(json.dumps(json.loads(x, object_hook=drop_content)) for x in lines))
    assert verdicts(tmp_path / "t.jsonl", WRITE_TOOLS) in (expected(name), ["unknown"])


def test_all_the_recordings_can_be_read_as_one_folder():
    assert sorted(verdicts(SHARED / "traces")) == sorted(verdict for name in TRACES for verdict in expected(name))


def test_the_protocols_examples_hold_no_run():
    assert verdicts(SHARED / "data/otlp/proto") == []


def test_a_tempo_export_with_missing_spans_is_one_run_that_is_not_flagged():
    [run] = read_runs([SHARED / "data/otlp/tempo"], write_tools=["helm_upgrade"], expectation="required")
    assert (run.verdict, [call.name for call in run.tool_calls]) == ("unknown", ["execute_tool helm_list_releases"])


def test_two_runs_in_one_trace_are_judged_apart():
    [path] = (SHARED / "data/otlp/vs-copilot").glob("*sample-4*")
    assert verdicts(path, ["apply_patch"]) == ["unknown", "zero_effect"]


def test_declared_expectations_catch_every_silent_failure_of_tau_bench():
    episodes = replay.load(SHARED / "data/tau-bench/episodes.jsonl")
    plain, declared = replay.rates(episodes, "plain"), replay.rates(episodes, "declared")
    assert plain["Silent failures caught"] == declared["Silent failures caught"] == (27, 27)
    assert plain["False alarms"] == (57, 84)
    assert declared["False alarms"][0] <= 2
