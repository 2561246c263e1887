import asyncio
import threading
from pathlib import Path

import openai
import pytest
from google.adk import Agent, Workflow
from google.adk.agents import BaseAgent, ParallelAgent, SequentialAgent
from google.adk.agents.invocation_context import LlmCallsLimitExceededError
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.events import Event, RequestInput
from google.adk.integrations.openai._openai_llm import OpenAILlm
from google.adk.models import BaseLlm, LlmResponse
from google.adk.plugins import BasePlugin
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.telemetry import tracing
from google.adk.tools import AgentTool, FunctionTool, LongRunningFunctionTool
from google.genai import types
from opentelemetry.trace import NoOpTracer

import effectspan
from tests.support import agent_scenarios
from tests.support.agent_scenarios import PRETEND, READ, TOOLS, WRITE, expect
from tests.support.frameworks import DIALECT, DONE, pretend_to_write, switch_on, write_report
from tests.support.model_server import Turn, call, say

SETUPS = ("bare", "native:first", "openinference", "openinference:first")
ASK = types.UserContent("Write the report.")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
if DIALECT == "openinference":
    switch_on("openinference.instrumentation.google_adk:GoogleADKInstrumentor")


@pytest.fixture(autouse=True)
def dialect(traces, monkeypatch):
    if DIALECT == "bare":  # ADK took its tracer as it was imported.
        for name in ("start_span", "start_as_current_span"):
            monkeypatch.setattr(tracing.tracer, name, getattr(NoOpTracer(), name))
    agent_scenarios.without_a_global_provider_if_bare(traces, monkeypatch)


def agent(name="reporter", tools=TOOLS, **options):
    return Agent(name=name, tools=list(tools), **{"model": OpenAILlm(model="scripted")} | options)


def runner(root, **options):
    options.setdefault("session_service", InMemorySessionService())
    return Runner(
        app_name="app",
        auto_create_session=True,
        **{"agent" if hasattr(root, "sub_agents") else "node": root},
        **options,
    )


def events_of(root, message=ASK, stop=lambda event: False, **options):
    async def consume():
        events, runs = [], root if isinstance(root, Runner) else runner(root)
        async for event in runs.run_async(user_id="user", session_id="session", new_message=message, **options):
            events.append(event)
            if stop(event):
                break
        return events

    return asyncio.run(consume())


class TestAgent(agent_scenarios.Scenarios):
    modules = ("google_adk", "..teams")
    error = openai.BadRequestError

    def run(self, tools=TOOLS):
        return events_of(agent(tools=tools))[-1].content.parts[0].text


def test_the_sync_runner(model, traces):
    model.script(WRITE, say(DONE))
    list(runner(agent()).run(user_id="user", session_id="session", new_message=ASK))
    expect(traces.run(), verdict="changed")
    assert traces.own_spans() == (["execute_tool write_report", "invoke_agent reporter"] if DIALECT == "bare" else [])


@pytest.mark.parametrize(
    ("stop", "ending"),
    [(lambda _: False, "success"), (Event.is_final_response, "success"), (lambda event: event.partial, "cancelled")],
    ids=["whole", "left at the final response", "abandoned"],
)
def test_streaming(model, traces, stop, ending):
    model.script(PRETEND, say(DONE))
    events_of(agent(), stop=stop, run_config=RunConfig(streaming_mode=StreamingMode.SSE))
    expect(traces.run(), finish_reason=ending, verdict="zero_effect" if ending == "success" else "failed")


def test_a_caller_that_stops_at_the_final_response_gets_the_last_attempt(model, traces):
    effectspan.instrument(send_back=1)
    model.script(say("Done, I saved it."), WRITE, say(DONE))
    assert events_of(agent(), stop=Event.is_final_response)[-1].content.parts[0].text == DONE
    expect(traces.run(), verdict="changed")


def test_cancelled_between_two_agents(model, traces):
    async def cancel_at_the_second_request():
        team = SequentialAgent(name="team", sub_agents=[agent("first"), agent("second")])
        task = asyncio.ensure_future(runner(team).run_debug("Write the report.", quiet=True))
        while len(model.requests) < 2:
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.wait([task])

    answer = threading.Event()
    model.script(say(DONE), Turn(DONE, wait_for=answer))
    asyncio.run(cancel_at_the_second_request())
    answer.set()
    expect(traces.run(), verdict="failed", finish_reason="cancelled")


def test_aborted(model, traces):
    abort = asyncio.Event()
    model.script(READ, say(DONE))
    events_of(agent(), stop=lambda _: abort.set(), abort_signal=abort)
    expect(traces.run(), finish_reason="cancelled")


def test_call_limit(model, traces):
    model.script(READ, READ, READ)
    with pytest.raises(LlmCallsLimitExceededError):
        events_of(agent(), run_config=RunConfig(max_llm_calls=2))
    expect(traces.run(), verdict="stopped_short", finish_reason="limit")


def test_a_tool_that_raises(model, traces):
    model.script(call("break_down", text="x"))
    with pytest.raises(OSError, match="disk is full"):
        events_of(agent())
    expect(traces.run(), verdict="failed")
    assert traces.tools() == [("break_down", "failed")]


@pytest.mark.parametrize(("earlier", "verdict"), [((), "zero_effect"), ((WRITE,), "unknown")])
def test_pause_and_resume(model, traces, earlier, verdict):
    model.script(*earlier, PRETEND, say(DONE))
    asks = runner(agent(tools=[write_report, FunctionTool(pretend_to_write, require_confirmation=True)]))
    (request,) = [each for event in events_of(asks) for each in event.get_function_calls() if "confirm" in each.name]
    expect(traces.run(), verdict="paused", tool_call__count=len(earlier))
    traces.exporter.clear()
    yes = types.FunctionResponse(id=request.id, name=request.name, response={"confirmed": True})
    events_of(asks, types.UserContent(types.Part(function_response=yes)))
    expect(traces.run(), verdict=verdict, tool_call__count=1)


def test_a_long_running_tool_is_a_pause(model, traces):
    model.script(PRETEND, say("I have started the job."))
    events_of(agent(tools=[LongRunningFunctionTool(pretend_to_write)]))
    expect(traces.run(), verdict="paused")


def test_a_call_that_a_plugin_answers_is_no_call(model, traces):
    class Cache(BasePlugin):
        async def before_tool_callback(self, **_):
            return {"result": "ok"}

    model.script(WRITE, say(DONE))
    events_of(runner(agent(), plugins=[Cache("cache")]))
    expect(traces.run(), verdict="zero_effect", tool_call__count=0)


def test_the_session_store_is_not_work(model, traces, work):
    model.script(PRETEND, say(DONE))
    events_of(runner(agent(), session_service=SqliteSessionService(str(work / "sessions.db"))))
    assert (work / "sessions.db").stat().st_size
    expect(traces.run(), verdict="zero_effect")


def test_a_transfer_is_no_call(model, traces):
    model.script(call("transfer_to_agent", agent_name="writer"), PRETEND, say(DONE))
    events_of(agent(tools=(), sub_agents=[agent("writer")]))
    expect(traces.run(), name="reporter", verdict="zero_effect", expectation=None, tool_call__count=1)


def test_an_agent_as_a_tool(model, traces):
    model.script(call("writer", request="Write it."), WRITE, say(DONE), say(DONE))
    events_of(agent(tools=[AgentTool(agent("writer"))]))
    expect(traces.run(), verdict="changed", effect__count=1, tool_call__count=2)


def test_a_single_turn_sub_agents_model_calls_are_no_gap(model, traces):
    model.script(call("writer", request="Write it."), PRETEND, say(DONE), say(DONE))
    events_of(agent(tools=(), sub_agents=[agent("writer", mode="single_turn")]))
    expect(traces.run(), verdict="zero_effect", tool_call__count=2)


def test_a_tasks_result_is_its_final_message(model, traces):
    model.script(READ, call("finish_task", result="The notes say alpha."))
    events_of(agent(mode="task"))
    expect(traces.run(), verdict="no_change", claim__status="answered", tool_call__count=1)


def test_a_declared_member_is_a_subrun(model, traces, work):
    (work / "effectspan.toml").write_text('[jobs.writer]\nexpect = ["out/report.md"]\n')
    model.script(PRETEND, say(DONE), say("It reads well."))
    events_of(SequentialAgent(name="team", sub_agents=[agent("writer"), agent("reviewer")]))
    expect(traces.run(), name="team", claim__status="answered")
    assert traces.verdicts("subrun") == [("writer", "zero_effect")]
    assert bool(traces.own_spans()) == (DIALECT == "bare")


@pytest.mark.parametrize("team", [SequentialAgent, ParallelAgent])
def test_a_member_that_is_cut_short(model, traces, team):
    model.script(say("The notes", finish="length"), say("It reads well."))
    events_of(team(name="team", sub_agents=[agent("writer"), agent("reviewer")]))
    expect(traces.run(), verdict="stopped_short")


@pytest.mark.parametrize(("save", "verdict"), [(write_report, "changed"), (pretend_to_write, "zero_effect")])
def test_a_workflows_own_steps_are_observed(model, traces, save, verdict):
    def step(node_input: str):
        return save(node_input)

    model.script(say(DONE))
    events_of(Workflow(name="nightly", edges=[("START", agent(tools=()), step)]))
    expect(traces.run(), name="nightly", verdict=verdict, claim__status="done", tool_call__count=0)


def test_a_workflow_with_a_tool_node_and_a_pause(traces):
    def prepare():
        return {"text": "Total: 3"}

    def ask():
        yield RequestInput(message="Send it?")

    events_of(Workflow(name="nightly", edges=[("START", prepare, FunctionTool(write_report), ask)]))
    expect(traces.run(), verdict="paused", effect__count=1, tool_call__count=1)


def test_a_custom_agents_own_code_is_observed(model, traces):
    class Saver(BaseAgent):
        async def _run_async_impl(self, context):
            async for event in self.sub_agents[0].run_async(context):
                yield event
            Path("out/report.md").write_text("Total: 3")

    model.script(say(DONE))
    events_of(Saver(name="saver", sub_agents=[agent()]))
    expect(traces.run(), verdict="changed", effect__count=1, observation__status="complete")


def test_code_that_the_provider_ran_is_a_gap(traces):
    class Gemini(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            ran = types.Part.from_code_execution_result(outcome="OUTCOME_OK", output="")
            yield LlmResponse(content=types.ModelContent([ran, types.Part(text=DONE)]))

    events_of(agent(model=Gemini(model="scripted")))
    expect(traces.run(), verdict="unknown", tool_call__count=1)


def test_a_conversation_remembers(model, traces):
    same = runner(agent())

    def ask(text):
        message = types.Content(role="user", parts=[types.Part(text=text)])
        list(same.run(user_id="ann", session_id="thread", new_message=message))

    agent_scenarios.assert_a_conversation_remembers(model, traces, ask)


@pytest.mark.parametrize(
    ("second", "is_cached"), [({"result": "written"}, True), ({"error": "not allowed"}, False), (None, False)]
)
def test_a_write_that_a_callback_answers_is_warned_of(model, traces, second, is_cached):
    answers = [None, second]
    model.script(WRITE, WRITE, say(DONE))
    events_of(agent(before_tool_callback=lambda **_: answers.pop(0)))
    assert list(traces.run().get("warnings", ())) == ["unbacked_claim"] * is_cached
