import asyncio
import os
import tempfile
from pathlib import Path

import openai
import pytest

from tests.support import agent_scenarios
from tests.support.agent_scenarios import PRETEND, READ, TOOLS, WRITE, expect
from tests.support.frameworks import DIALECT, DONE, pretend_to_write, switch_on, write_report
from tests.support.model_server import Turn, call, say

# CrewAI makes its folders as it is imported.
_home = tempfile.TemporaryDirectory()
os.environ.update(HOME=_home.name, XDG_DATA_HOME=_home.name)

from crewai import LLM, Agent, Crew, Flow, Process, Task  # noqa: E402
from crewai.flow import HumanFeedbackPending, human_feedback, listen, persist, start  # noqa: E402
from crewai.hooks import register_before_tool_call_hook, unregister_before_tool_call_hook  # noqa: E402
from crewai.tools import BaseTool, tool  # noqa: E402

import effectspan  # noqa: E402

SETUPS = ("bare", "openinference:first", "openllmetry")
ASK = "Write the report."

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
if DIALECT == "openinference":
    switch_on("openinference.instrumentation.crewai:CrewAIInstrumentor")
if DIALECT == "openllmetry":
    switch_on("opentelemetry.instrumentation.crewai:CrewAIInstrumentor")


def agent(role="reporter", tools=TOOLS, **options):
    tools = [each if isinstance(each, BaseTool) else tool(each) for each in tools]
    options = {"llm": LLM(model="gpt-4o-mini"), "max_retry_limit": 0} | options
    return Agent(role=role, goal="Report.", backstory="Reports.", tools=tools, **options)


def task(member, **options):
    return Task(description=ASK, expected_output="A report.", agent=member, **options)


def crew(*members, **options):
    return Crew(agents=list(members), **{"tasks": [task(member) for member in members]} | options)


class ForgetfulFlow(Flow):
    _skip_auto_memory: bool = True  # Its database takes seconds to import.


def only_run(traces):
    """For an entry point that not every dialect has a span for."""
    (run,) = traces.facts("run")
    return run


class TestCrew(agent_scenarios.Scenarios):
    modules = ("crewai", "..teams")
    name = "crew"
    error = openai.BadRequestError

    def run(self, tools=TOOLS):
        return crew(agent(tools=tools)).kickoff().raw


def test_each_call_has_one_span(model, traces):
    model.script(WRITE, say(DONE))
    crew(agent()).kickoff()
    tool_span = ["execute_tool write_report"]
    ours = {"bare": [*tool_span, "invoke_agent reporter", "invoke_agent crew"], "openllmetry": tool_span}
    assert traces.own_spans() == ours.get(DIALECT, [])


async def in_a_loop():
    return await agent().kickoff(ASK)


async def streaming():
    return [chunk async for chunk in await crew(agent(), stream=True).akickoff()]


ENTRY_POINTS = {
    "kickoff_async": lambda: asyncio.run(crew(agent()).kickoff_async()),
    "akickoff": lambda: asyncio.run(crew(agent()).akickoff()),
    "kickoff_for_each": lambda: crew(agent()).kickoff_for_each([{}]),
    "stream": lambda: list(crew(agent(), stream=True).kickoff()),
    "async stream": lambda: asyncio.run(streaming()),
    "agent": lambda: agent().kickoff(ASK),
    "agent in a loop": lambda: asyncio.run(in_a_loop()),
    "task": lambda: task(agent()).execute_sync(),
    "async task": lambda: crew(member := agent(), tasks=[task(member, async_execution=True)]).kickoff(),
}


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_entry_points(model, traces, entry_point):
    model.script(PRETEND, say(DONE))
    ENTRY_POINTS[entry_point]()
    expect(only_run(traces), verdict="zero_effect", claim__status="done", tool_call__count=1)


@pytest.mark.parametrize("entry_point", ["akickoff", "agent"])
def test_sent_back_from(model, traces, entry_point):
    effectspan.instrument(send_back=1)
    model.script(say(DONE), WRITE, say(DONE))
    ENTRY_POINTS[entry_point]()
    expect(only_run(traces), verdict="changed")


def test_an_abandoned_stream(model, traces):
    async def abandon():
        async with await crew(agent(), stream=True).akickoff() as stream:
            async for _ in stream:
                break

    model.script(Turn("Let me see.", READ.calls), say(DONE))
    asyncio.run(abandon())
    expect(only_run(traces), verdict="failed", finish_reason="cancelled")


def test_a_limit_that_ends_green(model, traces):
    model.script(READ, say("The notes say alpha."), say("It reads well."))
    assert crew(agent("writer", max_iter=1), agent("reviewer")).kickoff().raw == "It reads well."
    expect(traces.run(), verdict="stopped_short", finish_reason="limit")


def test_a_guardrails_second_attempt_makes_up_for_a_limit(model, traces):
    def guardrail(output):
        return output.raw == DONE, output.raw

    model.script(READ, READ, say("The notes say alpha."), WRITE, say(DONE))
    member = agent(max_iter=2)
    crew(member, tasks=[task(member, guardrail=guardrail)]).kickoff()
    expect(traces.run(), verdict="changed", finish_reason="success")


def test_a_filtered_answer_that_is_empty(model, traces):
    model.script(*[Turn(finish="content_filter")] * 4)
    with pytest.raises(ValueError, match="no content"):
        crew(agent()).kickoff()
    expect(traces.run(), verdict="stopped_short", finish_reason="refused")


def test_a_tool_that_raises(model, traces):
    model.script(call("break_down", text="x"), say(DONE))
    crew(agent()).kickoff()
    expect(traces.run(), verdict="zero_effect")
    assert traces.tools() == [("break_down", "failed")]


def test_a_blocked_tool_is_no_call(model, traces):
    def block(context):
        return False

    model.script(WRITE, say(DONE))
    register_before_tool_call_hook(block)
    try:
        crew(agent()).kickoff()
    finally:
        unregister_before_tool_call_hook(block)
    expect(traces.run(), verdict="zero_effect", tool_call__count=0)


def test_a_tool_class_called_in_prose(model, traces, monkeypatch):
    class Writer(BaseTool):
        name: str = "Write Report"
        description: str = "Write the report."

        def _run(self, text: str) -> str:
            return pretend_to_write(text)

    member = agent(tools=[Writer()])
    monkeypatch.setattr(type(member.llm), "supports_function_calling", lambda _: False)
    effectspan.instrument(write_tools=["write_report"])
    action = 'Thought: write\nAction: write_report\nAction Input: {"text": "x"}'
    model.script(say(action), say(f"Thought: finished\nFinal Answer: {DONE}"))
    crew(member).kickoff()
    expect(traces.run(), verdict="zero_effect", claim__status="done")
    assert traces.tools() == [("Write Report", "zero_effect")]


def test_a_tasks_output_file_is_work(model, traces):
    effectspan.instrument(send_back=1)
    model.script(say(DONE))
    member = agent(tools=())
    crew(member, tasks=[task(member, output_file="out/report.md")]).kickoff()
    expect(traces.run(), verdict="changed", tool_call__count=0)


def test_delegation(model, traces):
    model.script(call("delegate_work_to_coworker", task=ASK, context="", coworker="reporter"), WRITE, *[say(DONE)] * 2)
    crew(agent(), tasks=[task(None)], process=Process.hierarchical, manager_llm=LLM("gpt-4o-mini")).kickoff()
    expect(traces.run(), verdict="changed", effect__count=1, tool_call__count=2)


def test_a_declared_member_is_a_subrun(model, traces, work):
    (work / "effectspan.toml").write_text('[jobs.writer]\nexpect = ["out/report.md"]\n')
    model.script(PRETEND, say(DONE), say("It reads well."))
    crew(agent("writer"), agent("reviewer")).kickoff()
    assert traces.verdicts("subrun") == [("writer", "zero_effect")]


@pytest.mark.parametrize(("save", "verdict"), [(write_report, "changed"), (pretend_to_write, "zero_effect")])
def test_a_flow_is_one_run_and_its_state_is_not_work(model, traces, save, verdict):
    @persist()
    class Nightly(ForgetfulFlow):
        @start()
        def draft(self):
            return crew(agent()).kickoff().raw

        @listen(draft)
        async def keep(self, text):
            return save(text)

    model.script(READ, say(DONE))
    assert Nightly().kickoff() == "ok"
    expect(only_run(traces), name="Nightly", verdict=verdict, tool_call__count=1)


def test_a_flow_pauses_for_feedback_and_resumes(model, traces):
    class Later:
        def request_feedback(self, context, flow):
            raise HumanFeedbackPending(context=context)

    class Nightly(ForgetfulFlow):
        @start()
        @human_feedback(message="Publish it?", provider=Later())
        def draft(self):
            return agent().kickoff(ASK).raw

        @listen(draft)
        def publish(self, _):
            Path("out/report.md").write_text("Total: 3")

    model.script(say(DONE))
    pending = Nightly().kickoff()
    Nightly.from_pending(pending.context.flow_id).resume("yes")
    assert traces.verdicts("run") == [("Nightly", "paused"), ("Nightly", "changed")]


def test_a_provider_side_tool_is_a_gap(model, traces):
    model.script(say(DONE))
    crew(agent(tools=(), llm=LLM("gpt-4o-mini", api="responses", builtin_tools=["code_interpreter"]))).kickoff()
    expect(traces.run(), verdict="unknown")


def test_a_streamed_flow(model, traces):
    class Nightly(ForgetfulFlow):
        @start()
        def draft(self):
            return crew(agent()).kickoff().raw

    model.script(PRETEND, say(DONE))
    assert list(Nightly(stream=True).kickoff())
    expect(only_run(traces), name="Nightly", verdict="zero_effect")


@pytest.mark.skipif(DIALECT != "bare", reason="the memory's database takes seconds to import")
def test_memory_that_a_step_opens_is_not_work(model, traces):
    class Nightly(ForgetfulFlow):
        @start()
        def draft(self):
            crew(agent(), memory=True)
            return agent().kickoff(ASK).raw

    model.script(say(DONE))
    Nightly().kickoff()
    expect(traces.run(), verdict="zero_effect")


@pytest.mark.parametrize("is_cached", [True, False])
def test_a_write_that_the_tool_cache_answers_is_warned_of(model, traces, is_cached):
    model.script(WRITE, WRITE, say(DONE))
    crew(agent(cache=is_cached), cache=is_cached).kickoff()
    assert list(only_run(traces).get("warnings", ())) == ["unbacked_claim"] * is_cached
