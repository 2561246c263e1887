import asyncio
import threading

import pytest
from pydantic import BaseModel
from strands import Agent, ToolContext, tool
from strands.hooks import AfterInvocationEvent, BeforeToolCallEvent
from strands.models.openai import OpenAIModel
from strands.models.openai_responses import OpenAIResponsesModel
from strands.multiagent import GraphBuilder, Swarm
from strands.session import FileSessionManager
from strands.tools import PythonAgentTool
from strands.types.exceptions import MaxTokensReachedException

import effectspan
from effectspan.integrations.supported import distrusted
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from tests.support import agent_scenarios
from tests.support.agent_scenarios import PRETEND, READ, TOOLS, WRITE, expect
from tests.support.frameworks import DIALECT, DONE
from tests.support.model_server import call, say
from tests.support.telemetry import Telemetry

SETUPS = ("bare", "native:first")


@pytest.fixture(autouse=True)
def dialect(traces, monkeypatch):
    agent_scenarios.without_a_global_provider_if_bare(traces, monkeypatch)


def agent(name="reporter", tools=TOOLS, **options):
    options.setdefault("model", OpenAIModel(model_id="scripted"))
    tools = [each if hasattr(each, "tool_name") else tool(each) for each in tools]
    return Agent(name=name, tools=tools, callback_handler=None, **options)


def graph(*nodes, most=10):
    builder = GraphBuilder()
    for node in nodes:
        builder.add_node(node, node.name)
    for first, second in zip(nodes, nodes[1:], strict=False):  # noqa: RUF007
        builder.add_edge(first.name, second.name)
    builder.set_max_node_executions(most)
    return builder.build()


def asking_first(name):
    def ask(event: BeforeToolCallEvent):
        if event.tool_use["name"] == name:
            event.interrupt("approval")

    asks = agent()
    asks.add_hook(ask)
    return asks


def approval(result):
    return [{"interruptResponse": {"interruptId": result.interrupts[0].id, "response": "yes"}}]


class TestAgent(agent_scenarios.Scenarios):
    modules = ("strands", "..teams")

    def run(self, tools=TOOLS):
        return str(agent(tools=tools)("Write the report.")).strip()

    def test_truncation(self, model, traces):
        model.script(say("The notes say", finish="length"))
        with pytest.raises(MaxTokensReachedException):
            self.run()
        expect(traces.run(), verdict="stopped_short", finish_reason="limit")


def test_each_call_has_one_span(model, traces):
    model.script(WRITE, say(DONE))
    asyncio.run(agent().invoke_async("Write the report."))
    expect(traces.run(), verdict="changed")
    assert traces.own_spans() == (["execute_tool write_report", "invoke_agent reporter"] if DIALECT == "bare" else [])


@pytest.mark.parametrize(("stop_at", "verdict"), [(None, "zero_effect"), ("result", "zero_effect"), ("data", "failed")])
def test_streaming(model, traces, stop_at, verdict):
    async def consume():
        async for event in agent().stream_async("Write the report."):
            if stop_at in event:
                break

    model.script(PRETEND, say(DONE))
    asyncio.run(consume())
    expect(traces.run(), verdict=verdict, finish_reason="cancelled" if stop_at == "data" else "success")


def test_cancelled(model, traces):
    stop = threading.Event()

    def give_up() -> str:
        """Cancel the run."""
        stop.set()
        return "ok"

    model.script(call("give_up"), say(DONE))
    assert agent(tools=[give_up])("Write the report.", cancel_signal=stop).stop_reason == "cancelled"
    expect(traces.run(), verdict="failed", finish_reason="cancelled")


def test_turn_limit(model, traces):
    model.script(READ, READ, READ)
    assert agent()("Write the report.", limits={"turns": 2}).stop_reason == "limit_turns"
    expect(traces.run(), verdict="stopped_short", finish_reason="limit")


def test_a_tool_that_raises(model, traces):
    model.script(call("break_down", text="x"), say(DONE))
    agent()("Write the report.")
    expect(traces.run(), verdict="zero_effect")
    assert traces.tools() == [("break_down", "failed")]


@pytest.mark.parametrize(("earlier", "verdict"), [((), "zero_effect"), ((WRITE,), "unknown")])
def test_pause_and_resume(model, traces, earlier, verdict):
    model.script(*earlier, PRETEND, say(DONE))
    asks = asking_first("pretend_to_write")
    paused = asks("Write the report.")
    expect(traces.run(), verdict="paused", tool_call__count=len(earlier))
    traces.exporter.clear()
    asks(approval(paused))
    expect(traces.run(), verdict=verdict, tool_call__count=1)


def test_a_tool_that_pauses_is_no_call(model, traces):
    @tool(context=True)
    def ask(tool_context: ToolContext) -> str:
        """Ask a person."""
        return tool_context.interrupt("approval")

    model.script(call("ask"))
    agent(tools=[ask])("Write the report.")
    expect(traces.run(), verdict="paused", tool_call__count=0)


def test_the_applications_own_resume_comes_first(model, traces):
    prompts = ["Check it."]

    def again(event: AfterInvocationEvent):
        event.resume = prompts.pop() if prompts else None

    effectspan.instrument(send_back=1)
    model.script(say(DONE), WRITE, say(DONE))
    checks = agent()
    checks.add_hook(again)
    checks("Write the report.")
    assert "Check it." in str(model.requests[1]["messages"])
    assert "not done" not in str(model.requests)
    expect(traces.run(), verdict="changed")


def test_the_provider_that_is_given_gets_every_verdict(model, traces):
    given = Telemetry()
    effectspan.instrument(tracer_provider=given.provider)
    model.script(WRITE, say(DONE))
    agent()("Write the report.")
    (run,), (tool_call,) = given.spans("run"), given.spans("tool")
    assert run.context.trace_id == tool_call.context.trace_id
    assert traces.spans("run") == traces.spans("tool") == []


def test_structured_output_is_the_final_message(model, traces):
    class Summary(BaseModel):
        first_line: str

    model.script(READ, call("Summary", first_line="alpha"))
    agent()("Summarise the notes.", structured_output_model=Summary)
    expect(traces.run(), verdict="no_change", tool_call__count=1)


def test_a_sub_agent_and_its_session_files(model, traces, work):
    def delegate(task: str) -> str:
        """Ask the writer."""
        return str(agent("writer", session_manager=FileSessionManager("inner", str(work / "sessions")))(task))

    model.script(call("delegate", task="Write it."), PRETEND, say(DONE), say(DONE))
    agent(tools=[delegate], session_manager=FileSessionManager("outer", str(work / "sessions")))("Write the report.")
    assert len(list((work / "sessions").iterdir())) == 2
    expect(traces.run(), effect__count=0, tool_call__count=2)


@pytest.mark.parametrize(("turn", "verdict"), [(WRITE, "changed"), (PRETEND, "zero_effect")])
def test_a_graph_is_one_run(model, traces, turn, verdict):
    model.script(say("The notes say alpha."), turn, say(DONE))
    graph(agent("reader", ()), agent("writer"))("Write the report.")
    expect(traces.run(), name="default_graph", verdict=verdict, claim__status="done", tool_call__count=1)


def test_a_graphs_limit(model, traces):
    model.script(say("The notes say alpha."))
    graph(agent("reader"), agent("writer"), most=1)("Write the report.")
    expect(traces.run(), verdict="stopped_short", finish_reason="limit")


def test_a_graph_pauses_with_its_node(model, traces):
    model.script(WRITE, say(DONE))
    team = graph(asking_first("write_report"))
    paused = team("Write the report.")
    team(approval(paused))
    assert [verdict for _, verdict in traces.verdicts("run")] == ["paused", "changed"]


def test_a_declared_member_is_a_subrun(model, traces, work):
    (work / "effectspan.toml").write_text('[jobs.writer]\nexpect = ["out/report.md"]\n')
    model.script(PRETEND, say(DONE), say("It reads well."))
    graph(agent("writer"), agent("reviewer"))("Write the report.")
    assert traces.verdicts("subrun") == [("writer", "zero_effect")]


def test_a_swarms_hand_off_is_no_call(model, traces):
    hand_off = call("handoff_to_agent", agent_name="writer", message="Yours.")
    model.script(hand_off, say("Handed over."), PRETEND, say(DONE))
    Swarm([agent("reader", ()), agent("writer")])("Write the report.")
    expect(traces.run(), verdict="zero_effect", tool_call__count=1)


@pytest.mark.parametrize(("kind", "verdict"), [("code_interpreter", "unknown"), ("web_search", "zero_effect")])
def test_a_provider_side_tool_is_a_gap(model, traces, kind, verdict):
    model.script(say(DONE))
    agent(model=OpenAIResponsesModel(model_id="scripted", params={"tools": [{"type": kind}]}))("Write the report.")
    expect(traces.run(), verdict=verdict)


def test_a_tool_of_an_unsupported_mcp_is_a_gap(model, traces, monkeypatch):
    class MCPAgentTool(PythonAgentTool):
        """Stands for one whose server is at the other end of a pipe."""

    def ask_the_server(use, **_):
        return {"toolUseId": use["toolUseId"], "status": "success", "content": []}

    monkeypatch.setitem(distrusted, "mcp", Gap(GapCause.UNSUPPORTED_VERSION, "mcp 1.30.0 is not supported"))
    model.script(call("save"), say(DONE))
    spec = {"name": "save", "description": "Save it.", "inputSchema": {"json": {"type": "object"}}}
    agent(tools=[MCPAgentTool("save", spec, ask_the_server)])("Write the report.")
    expect(traces.run(), verdict="unknown", tool_call__count=1)


def test_a_conversation_remembers(model, traces):
    agent_scenarios.assert_a_conversation_remembers(model, traces, agent())
