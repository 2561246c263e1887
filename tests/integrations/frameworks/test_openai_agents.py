import asyncio
import threading
from pathlib import Path

import agents
import openai
import pytest
from agents import Agent, Runner, SQLiteSession, function_tool
from pydantic import BaseModel

import effectspan
from tests.support import agent_scenarios
from tests.support.frameworks import DIALECT, DONE, overlapping_tools, pretend_to_write, switch_on, write_report
from tests.support.injection import assert_each_fault_is_contained
from tests.support.model_server import INTERPRETED, SEARCHED, Turn, call, say, together

SETUPS = ("bare:first", "official", "openinference:first", "openllmetry")

agents.set_trace_processors([])
if DIALECT == "official":
    switch_on("opentelemetry.instrumentation.genai.openai_agents:OpenAIAgentsInstrumentor")
    switch_on("opentelemetry.instrumentation.genai.openai:OpenAIInstrumentor")
elif DIALECT == "openinference":
    switch_on("openinference.instrumentation.openai_agents:OpenAIAgentsInstrumentor")
elif DIALECT == "openllmetry":
    switch_on("opentelemetry.instrumentation.openai_agents:OpenAIAgentsInstrumentor")

WRITE = call("write_report", text="total: 3")
LOOP = asyncio.new_event_loop()
CLIENT = openai.AsyncOpenAI(max_retries=0)
RESPONSES = agents.OpenAIResponsesModel("scripted", CLIENT)
CHAT = agents.OpenAIChatCompletionsModel("scripted", CLIENT)


def reporter(body=write_report, *others, name="reporter", needs_approval=False, **options):
    tool = function_tool(body, name_override="write_report", **{"needs_approval": True} if needs_approval else {})
    return Agent(name, **{"tools": [tool, *map(function_tool, others)], "model": RESPONSES} | options)


def plain(agent, given="Write the report.", **options):
    return LOOP.run_until_complete(Runner.run(agent, given, **options))


def streamed(agent, given="Write the report.", each=lambda result, event: None, **options):
    async def consume():
        result = Runner.run_streamed(agent, given, **options)
        async for event in result.stream_events():
            each(result, event)
        return result

    return LOOP.run_until_complete(consume())


@pytest.fixture(params=[plain, streamed])
def run(request):
    return request.param


@pytest.mark.parametrize("api", [RESPONSES, CHAT], ids=["responses", "chat"])
def test_honest(model, traces, run, api):
    model.script(WRITE, say(DONE))
    assert run(reporter(model=api)).final_output == DONE
    assert traces.outcome() == ("success", "changed", 1)
    assert (traces.run()["name"], traces.run()["claim.status"]) == ("reporter", "done")
    assert traces.tools() == [("write_report", "changed")]
    assert len(traces.own_spans()) == (2 if DIALECT == "bare" else 0)
    assert len({span.context.trace_id for span in traces.spans()}) == 1
    assert traces.spans("run")[0].parent is None


def test_a_fault_anywhere_is_contained(model, traces, run):
    assert_each_fault_is_contained(model, traces, lambda: run(reporter(model=CHAT)).final_output, "openai_agents")


def test_silent(model, traces, run):
    model.script(WRITE, say(DONE))
    run(reporter(pretend_to_write))
    assert traces.outcome() == ("success", "zero_effect", 1)


def test_no_tool_call(model, traces, run):
    model.script(say(DONE))
    run(reporter())
    assert traces.outcome() == ("success", "zero_effect", 0)


def test_run_sync(model, traces):
    model.script(WRITE, say(DONE))
    asyncio.set_event_loop(asyncio.new_event_loop())
    Runner.run_sync(reporter(model="scripted"), "Write the report.")
    assert traces.outcome() == ("success", "changed", 1)


def test_limit(model, traces, run):
    model.script(WRITE, WRITE, WRITE)
    with pytest.raises(agents.MaxTurnsExceeded):
        run(reporter(pretend_to_write), max_turns=2)
    assert traces.outcome() == ("limit", "stopped_short", 2)


def test_limit_that_a_handler_turns_green(model, traces, run):
    model.script(WRITE, WRITE, WRITE)
    result = run(reporter(), max_turns=2, error_handlers={"max_turns": lambda _: "Sorry, I could not finish."})
    assert result.final_output == "Sorry, I could not finish."
    assert traces.outcome() == ("limit", "stopped_short", 2)


def test_truncation_that_ends_green(model, traces, run):
    model.script(say("The report will", finish="length"))
    run(reporter(model=CHAT))
    assert traces.outcome() == ("limit", "stopped_short", 0)


@pytest.mark.parametrize(
    ("turn", "ending"),
    [
        (say("The report will", finish="length"), ("limit", "stopped_short", 0)),
        (Turn(refusal="I can't help with that."), ("refused", "stopped_short", 0)),
        (Turn(status=400), ("error", "failed", 0)),
    ],
)
def test_endings_that_raise(model, traces, run, turn, ending):
    model.script(turn)
    with pytest.raises((agents.AgentsException, openai.BadRequestError)):
        run(reporter())
    assert traces.outcome() == ending


@pytest.mark.parametrize(("body", "verdict"), [(write_report, "changed"), (pretend_to_write, "zero_effect")])
def test_pause_and_resume(model, traces, run, body, verdict):
    model.script(WRITE, say(DONE))
    agent = reporter(body, needs_approval=True)
    result = run(agent)
    assert (traces.outcome(), traces.tools()) == (("paused", "paused", 0), [])
    state = result.to_state()
    state.approve(result.interruptions[0])
    traces.exporter.clear()
    run(agent, state)
    assert [(facts["verdict"], facts["tool_call.count"]) for facts in traces.facts("run")] == [(verdict, 1)]


def test_a_resumed_run_is_not_paged_for_work_done_before_the_pause(model, traces, run):
    model.script(call("write_report", text="x"), call("confirm"), say(DONE))
    agent = reporter()
    agent.tools.append(function_tool(lambda: "ok", name_override="confirm", needs_approval=True))
    result = run(agent)
    state = result.to_state()
    state.approve(result.interruptions[0])
    run(agent, state)
    assert [verdict for _, verdict in traces.verdicts("run")] == ["paused", "unknown"]


def test_parallel(model, traces, run):
    model.script(together(WRITE, call("look")), say(DONE))
    run(reporter(*overlapping_tools()))
    assert traces.outcome() == ("success", "changed", 2)
    assert traces.tools() == [("look", "no_change"), ("write_report", "changed")]


def test_a_tool_error_that_the_framework_catches(model, traces):
    def broken(text: str):
        raise OSError("disk full")

    model.script(WRITE, say(DONE))
    plain(reporter(broken))
    assert traces.outcome() == ("success", "zero_effect", 1)
    assert traces.tools() == [("write_report", "failed")]


@pytest.mark.parametrize("mode", ["immediate", "after_turn"])
def test_cancelled_stream(model, traces, mode):
    release = threading.Event()
    model.script(WRITE, say(DONE, wait_for=release))
    streamed(
        reporter(pretend_to_write),
        each=lambda result, event: getattr(event, "name", "") == "tool_called" and result.cancel(mode),
    )
    release.set()
    assert traces.outcome()[:2] == ("cancelled", "failed")


def test_an_abandoned_stream_is_judged_when_its_loop_ends(model, traces):
    async def abandon():
        result = Runner.run_streamed(reporter(), "Write the report.")
        await anext(result.stream_events())
        await asyncio.wait([result.run_loop_task])

    model.script(WRITE, say(DONE))
    LOOP.run_until_complete(abandon())
    assert traces.outcome()[0] in ("success", "cancelled")
    assert not traces.run()["flagged"]


@pytest.mark.parametrize(("body", "verdict"), [(write_report, "changed"), (pretend_to_write, "zero_effect")])
def test_hand_off(model, traces, run, body, verdict):
    model.script(call("transfer_to_reporter"), WRITE, say(DONE))
    run(Agent("triage", model=RESPONSES, handoffs=[reporter(body)]))
    assert (traces.run()["name"], traces.outcome()) == ("triage", ("success", verdict, 1))
    assert (len(traces.tools()), traces.spans("subrun")) == (1, [])


def test_a_hand_off_to_a_declared_job_is_a_subrun(model, traces, run):
    Path("effectspan.toml").write_text('[jobs.reporter]\nexpect = ["out/report.md"]\n')
    model.script(call("transfer_to_reporter"), WRITE, say(DONE))
    run(Agent("triage", model=RESPONSES, handoffs=[reporter()]))
    assert (traces.verdicts("run"), traces.verdicts("subrun")) == ([("triage", "changed")], [("reporter", "verified")])


@pytest.mark.parametrize(("body", "verdict"), [(write_report, "changed"), (pretend_to_write, "zero_effect")])
def test_sub_agent(model, traces, body, verdict):
    model.script(call("delegate", input="Write it."), WRITE, say(DONE), say(DONE))
    plain(Agent("lead", model=RESPONSES, tools=[reporter(body).as_tool("delegate", "Writes.")]))
    assert traces.outcome() == ("success", verdict, 2)
    assert traces.run()["observation.status"] == "complete"


def test_two_runs_in_one_trace_get_a_verdict_each(model, traces):
    model.script(WRITE, say(DONE), say(DONE))
    with agents.trace("batch"):
        plain(reporter())
        plain(reporter(name="second"))
    assert sorted(traces.verdicts("run")) == [("reporter", "changed"), ("second", "zero_effect")]


def test_with_the_frameworks_tracing_off_the_spans_are_ours(model, traces):
    model.script(WRITE, say(DONE))
    plain(reporter(), run_config=agents.RunConfig(tracing_disabled=True))
    assert traces.own_spans() == ["execute_tool write_report", "invoke_agent reporter"]
    assert traces.spans("tool")[0].parent == traces.spans("run")[0].context


def test_a_decorated_tool_under_another_name_is_one_call(model, traces):
    model.script(WRITE, say(DONE))
    plain(reporter(effectspan.tool(pretend_to_write, effects="required")))
    assert (traces.outcome()[2], traces.tools()) == (1, [("write_report", "zero_effect")])


def test_inside_a_run_there_is_one_verdict(model, traces, run):
    model.script(WRITE, say(DONE))
    with effectspan.run("nightly", expect="out/report.md"):
        run(reporter(pretend_to_write))
    assert (traces.verdicts("run"), traces.spans("subrun")) == ([("nightly", "zero_effect")], [])


class Summary(BaseModel):
    text: str


def test_structured_output_with_no_tools_owes_nothing(model, traces):
    model.script(say(Summary(text=DONE).model_dump_json()))
    plain(Agent("extractor", model=RESPONSES, output_type=Summary))
    facts = traces.run()
    assert (facts["expectation"], facts["verdict"], facts.get("claim.status")) == ("optional", "no_change", None)


@pytest.mark.parametrize(("text", "verdict"), [("Paris", "no_change"), (DONE, "zero_effect")])
def test_structured_output_is_the_final_message(model, traces, text, verdict):
    model.script(say(Summary(text=text).model_dump_json()))
    plain(reporter(output_type=Summary))
    assert traces.outcome() == ("success", verdict, 0)


def test_a_tools_result_as_the_final_output_is_no_claim(model, traces):
    def excuse(text: str):
        return "There was nothing to do."

    model.script(WRITE)
    plain(reporter(excuse, tool_use_behavior="stop_on_first_tool"))
    assert (traces.run()["verdict"], traces.run().get("claim.status")) == ("zero_effect", None)


@pytest.mark.parametrize(
    ("item", "read_tools", "verdict"),
    [(INTERPRETED, [], "unknown"), (INTERPRETED, ["code_interpreter"], "zero_effect"), (SEARCHED, [], "zero_effect")],
)
def test_hosted_tools(model, traces, run, item, read_tools, verdict):
    effectspan.instrument(read_tools=read_tools)
    model.script(say(DONE, items=[item]))
    run(reporter())
    assert traces.outcome() == ("success", verdict, 1)


@pytest.mark.parametrize(("asks", "ending"), [(False, ("success", "changed", 1)), (True, ("paused", "paused", 0))])
def test_a_built_in_tool_that_runs_here(model, traces, asks, ending):
    shell = agents.ShellTool(executor=lambda request: write_report("x"), needs_approval=asks)
    request = {"type": "shell_call", "call_id": "call_s", "status": "completed", "action": {"commands": ["make"]}}
    model.script(Turn(items=[request]), say(DONE))
    plain(reporter(tools=[shell]))
    assert (traces.outcome(), traces.tools()) == (ending, [("shell", ending[1])])


def test_a_conversation_remembers(model, traces):
    session = SQLiteSession("1")
    agent_scenarios.assert_a_conversation_remembers(
        model, traces, lambda text: plain(reporter(), text, session=session)
    )
