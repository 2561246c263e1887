import asyncio
import gc
import inspect

import pytest
from agent_framework import (
    Agent,
    FileCheckpointStorage,
    FileHistoryProvider,
    Message,
    RawAgent,
    ResponseStream,
    WorkflowBuilder,
    WorkflowContext,
    agent_middleware,
    executor,
    function_middleware,
    observability,
    tool,
    workflow,
)
from agent_framework.exceptions import ChatClientException, WorkflowConvergenceException
from agent_framework.openai import OpenAIChatClient, OpenAIChatCompletionClient

from tests.support import agent_scenarios
from tests.support.agent_scenarios import PRETEND, READ, TOOLS, WRITE, expect
from tests.support.frameworks import DIALECT, DONE, pretend_to_write, write_report
from tests.support.model_server import Turn, call, say

SETUPS = ("bare", "native:first")
ASK = "Write the report."

pytestmark = pytest.mark.filterwarnings("ignore:.*experimental")
if DIALECT == "bare":
    observability.disable_instrumentation()


def agent(name="reporter", tools=TOOLS, limits=None, kind=Agent, **options):
    client = OpenAIChatCompletionClient(model="scripted", function_invocation_configuration=limits)
    return kind(client, name=name, tools=list(tools), **options)


def chain(*members, **options):
    return WorkflowBuilder(start_executor=members[0], **options).add_chain(members).build()


def whole(runner, message=ASK, **options):
    return asyncio.run(runner.run(message, **options))


def streamed(runner, message=ASK, **options):
    async def consume():
        stream = runner.run(message, stream=True, **options)
        assert type(stream) is ResponseStream
        assert [update async for update in stream]
        return await stream.get_final_response()

    return asyncio.run(consume())


either_way = pytest.mark.parametrize("run", [whole, streamed])


class TestAgent(agent_scenarios.Scenarios):
    modules = ("agent_framework", "..teams", "agent_framework.response_stream")
    error = ChatClientException

    def run(self, tools=TOOLS):
        return whole(agent(tools=tools)).text


class TestStreaming(TestAgent):
    def run(self, tools=TOOLS):
        return streamed(agent(tools=tools)).messages[-1].text


def test_nothing_runs_until_it_is_awaited(model, traces):
    model.script(WRITE, say(DONE))
    pending = agent().run(ASK)
    assert inspect.iscoroutine(pending)
    assert not model.requests
    asyncio.run(pending)
    assert traces.own_spans() == (["execute_tool write_report", "invoke_agent reporter"] if DIALECT == "bare" else [])


def test_a_raw_agent(model, traces):
    model.script(PRETEND, say(DONE))
    whole(agent(kind=RawAgent))
    assert traces.verdicts("run") == [("reporter", "zero_effect")]


@pytest.mark.parametrize("closes", [True, False])
def test_an_abandoned_stream(model, traces, closes):
    async def abandon():
        stream = agent().run(ASK, stream=True)
        await anext(stream)
        if closes:
            await stream.close()

    model.script(say(DONE))
    asyncio.run(abandon())
    gc.collect()
    expect(traces.run(), verdict="failed", finish_reason="cancelled")


@either_way
@pytest.mark.parametrize("limits", [{"max_iterations": 2}, {"max_function_calls": 2}])
def test_a_limit_that_ends_green(model, traces, run, limits):
    model.script(READ, READ, say("The notes say alpha."))
    assert run(agent(limits=limits)).text == "The notes say alpha."
    expect(traces.run(), verdict="stopped_short", finish_reason="limit")


@either_way
def test_refusal(model, traces, run):
    model.script(Turn(refusal="I can't help with that."))
    run(agent())
    expect(traces.run(), verdict="stopped_short", finish_reason="refused")


def test_a_tool_that_raises(model, traces):
    model.script(call("break_down", text="x"), say(DONE))
    whole(agent())
    expect(traces.run(), verdict="zero_effect")
    assert traces.tools() == [("break_down", "failed")]


@either_way
@pytest.mark.parametrize(("earlier", "verdict"), [((), "zero_effect"), ((WRITE,), "unknown")])
def test_pause_and_resume(model, traces, run, earlier, verdict):
    model.script(*earlier, PRETEND, say(DONE))
    asks = agent(tools=[write_report, tool(pretend_to_write, approval_mode="always_require")])
    session = asks.create_session()
    (request,) = run(asks, session=session).user_input_requests
    expect(traces.run(), verdict="paused", tool_call__count=len(earlier))
    traces.exporter.clear()
    run(asks, Message("user", [request.to_function_approval_response(True)]), session=session)
    expect(traces.run(), verdict=verdict, tool_call__count=1)


@either_way
def test_the_applications_middleware(model, traces, run):
    seen = []

    @agent_middleware
    async def note(context, call_next):
        seen.append(context.agent.name)
        await call_next()

    @function_middleware
    async def answer_from_a_cache(context, call_next):
        context.result = "ok"

    model.script(WRITE, say(DONE))
    run(agent(middleware=[note, answer_from_a_cache]))
    assert seen == ["reporter"]
    expect(traces.run(), verdict="zero_effect", tool_call__count=0)


def test_a_sub_agent_and_its_history_files(model, traces, work):
    writer = agent("writer", context_providers=[FileHistoryProvider(work / "history")])
    model.script(call("writer", task="Write it."), PRETEND, say(DONE), say(DONE))
    whole(agent(tools=[writer.as_tool()]))
    assert list((work / "history").iterdir())
    expect(traces.run(), effect__count=0, tool_call__count=2)


@either_way
@pytest.mark.parametrize(("turn", "verdict"), [(WRITE, "changed"), (PRETEND, "zero_effect")])
def test_a_workflow_is_one_run(model, traces, work, run, turn, verdict):
    model.script(say("The notes say alpha."), turn, say(DONE))
    run(chain(agent("reader", ()), agent("writer"), checkpoint_storage=FileCheckpointStorage(work / "checkpoints")))
    expect(traces.run(), name="workflow", verdict=verdict, claim__status="done", tool_call__count=1)


def test_a_workflow_can_run_again_and_as_an_agent(model, traces):
    async def twice():
        await team.run(ASK, stream=True).get_final_response()
        await team.as_agent().run(ASK)

    team = chain(agent("reader"), agent("writer"), name="nightly")
    model.script(*[say(DONE)] * 4)
    asyncio.run(twice())
    assert traces.verdicts("run") == [("nightly", "zero_effect")] * 2


def test_a_workflows_own_steps_are_observed(model, traces):
    @executor
    async def save(response: object, context: WorkflowContext):
        write_report("Total: 3")

    model.script(say(DONE))
    whole(chain(agent(tools=()), save))
    expect(traces.run(), verdict="changed", tool_call__count=0)


def test_a_functional_workflow(model, traces):
    @workflow
    async def nightly(message: str):
        return (await agent().run(message)).text

    model.script(PRETEND, say(DONE))
    whole(nightly.build())
    expect(traces.run(), name="nightly", verdict="zero_effect")


def test_a_workflow_pauses_with_its_agent(model, traces):
    model.script(say("The notes say alpha."), WRITE)
    whole(chain(agent("reader"), agent("writer", [tool(write_report, approval_mode="always_require")])))
    expect(traces.run(), verdict="paused", tool_call__count=0)


def test_a_workflows_limit(model, traces):
    model.script(*[say("The notes say alpha.")] * 3)
    with pytest.raises(WorkflowConvergenceException):
        whole(chain(agent("first"), agent("second"), agent("third"), max_iterations=1))
    expect(traces.run(), finish_reason="limit", verdict="stopped_short")


@either_way
def test_a_provider_side_tool_is_a_gap(model, traces, run):
    ran = {"type": "mcp_call", "server_label": "files", "name": "save", "arguments": "{}", "output": "ok"}
    model.script(say(DONE, items=[ran]))
    run(Agent(OpenAIChatClient(model="scripted"), name="reporter"))
    expect(traces.run(), verdict="unknown", tool_call__count=1)


def test_a_conversation_remembers(model, traces):
    reporter = agent()
    session = reporter.create_session()
    agent_scenarios.assert_a_conversation_remembers(model, traces, lambda text: whole(reporter, text, session=session))
