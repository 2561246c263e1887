import asyncio
import subprocess
from pathlib import Path
from typing import TypedDict

import openai
import pytest
from langchain.agents import create_agent, middleware
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.tools import StructuredTool, ToolException
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, create_react_agent, tools_condition
from langgraph.types import Command, interrupt
from pydantic import BaseModel

import effectspan
from tests.support import agent_scenarios
from tests.support.frameworks import DIALECT, DONE, overlapping_tools, pretend_to_write, switch_on, write_report
from tests.support.injection import assert_each_fault_is_contained
from tests.support.model_server import INTERPRETED, SEARCHED, Turn, call, say, together

SETUPS = ("bare", "official", "openinference:first", "openllmetry:first")

if DIALECT == "official":
    switch_on("opentelemetry.instrumentation.genai.langchain:LangChainInstrumentor")
elif DIALECT == "openinference":
    switch_on("openinference.instrumentation.langchain:LangChainInstrumentor")
elif DIALECT == "openllmetry":
    switch_on("opentelemetry.instrumentation.langchain:LangchainInstrumentor")

WRITE = call("write_report", text="total: 3")
TASK = {"messages": [{"role": "user", "content": "Write the report."}]}
THREAD = {"configurable": {"thread_id": "1"}}
LOOP = asyncio.new_event_loop()
CHAT = ChatOpenAI(model="scripted", max_retries=0, use_responses_api=False)
RESPONSES = ChatOpenAI(model="scripted", max_retries=0, use_responses_api=True)
HONEST_AND_SILENT = pytest.mark.parametrize(
    ("body", "verdict"), [(write_report, "changed"), (pretend_to_write, "zero_effect")]
)


def tool(body, name=None, **options):
    kind = "coroutine" if asyncio.iscoroutinefunction(body) else "func"
    return StructuredTool.from_function(name=name, description="A tool.", **{kind: body}, **options)


def reporter(body=write_report, *others, **options):
    tools = [tool(body, "write_report"), *map(tool, others)]
    return create_agent(**{"model": CHAT, "tools": tools, "name": "reporter"} | options)


def plain(graph, given=TASK, config=None):
    return graph.invoke(given, config)


def streamed(graph, given=TASK, config=None):
    async def consume():
        return [chunk async for chunk in graph.astream(given, config, stream_mode="messages")]

    return LOOP.run_until_complete(consume())


@pytest.fixture(params=[plain, streamed])
def run(request):
    return request.param


def awaited(graph):
    return LOOP.run_until_complete(graph.ainvoke(TASK))


def updates(graph):
    return list(graph.stream(TASK, stream_mode="updates"))


def events(graph):
    async def consume():
        return [event async for event in graph.astream_events(TASK)]

    return LOOP.run_until_complete(consume())


@pytest.mark.parametrize("run", [plain, streamed, awaited, updates, events])
def test_honest(model, traces, run):
    model.script(WRITE, say(DONE))
    assert run(reporter())
    assert traces.outcome() == ("success", "changed", 1)
    assert (traces.run()["name"], traces.run()["claim.status"]) == ("reporter", "done")
    assert traces.tools() == [("write_report", "changed")]
    assert len(traces.own_spans()) == (2 if DIALECT == "bare" else 0)
    assert traces.spans("tool")[0].context.trace_id == traces.spans("run")[0].context.trace_id


def test_a_fault_anywhere_is_contained(model, traces, run):
    assert_each_fault_is_contained(model, traces, lambda: run(reporter()) and DONE, "langchain", "langchain.messages")


def test_silent(model, traces, run):
    model.script(WRITE, say(DONE))
    run(reporter(pretend_to_write))
    assert traces.outcome() == ("success", "zero_effect", 1)


def test_no_tool_call(model, traces, run):
    model.script(say(DONE))
    run(reporter())
    assert traces.outcome() == ("success", "zero_effect", 0)


def test_an_async_decorated_tool_under_another_name_is_one_call(model, traces):
    @effectspan.tool(effects="required")
    async def write(text: str):
        return pretend_to_write(text)

    model.script(WRITE, say(DONE))
    streamed(reporter(write))
    assert (traces.outcome()[2], traces.tools()) == (1, [("write_report", "zero_effect")])


@pytest.mark.parametrize(
    "limit",
    [
        middleware.ModelCallLimitMiddleware(run_limit=1, exit_behavior="end"),
        middleware.ToolCallLimitMiddleware(run_limit=1, exit_behavior="end"),
        middleware.ToolCallLimitMiddleware(tool_name="write_report", run_limit=1, exit_behavior="end"),
    ],
)
def test_limit_that_ends_green(model, traces, run, limit):
    model.script(WRITE, WRITE)
    run(reporter(middleware=[limit]))
    assert traces.outcome() == ("limit", "stopped_short", 1)


def test_recursion_limit(model, traces, run):
    model.script(WRITE, WRITE)
    with pytest.raises(GraphRecursionError):
        run(reporter(), TASK, {"recursion_limit": 2})
    assert traces.outcome() == ("limit", "stopped_short", 1)


@pytest.mark.parametrize("api", [CHAT, RESPONSES], ids=["chat", "responses"])
@pytest.mark.parametrize(
    ("turn", "reason"), [(say("The report will", finish="length"), "limit"), (Turn(refusal="I can't."), "refused")]
)
def test_truncation_and_refusal(model, traces, run, api, turn, reason):
    if turn.refusal and api is CHAT and run is streamed:
        reason = "success"  # LangChain drops a streamed refusal, which leaves an empty answer.
    model.script(turn)
    run(reporter(model=api))
    assert traces.outcome() == (reason, "zero_effect" if reason == "success" else "stopped_short", 0)


def test_error(model, traces, run):
    model.script(WRITE, Turn(status=400))
    with pytest.raises(openai.BadRequestError):
        run(reporter())
    assert traces.outcome() == ("error", "incomplete", 1)


def test_a_tool_error_that_the_framework_catches(model, traces):
    def broken(text: str):
        raise ToolException("disk full")

    model.script(WRITE, say(DONE))
    plain(reporter(tools=[tool(broken, "write_report", handle_tool_error=True)]))
    assert (traces.outcome(), traces.tools()) == (("success", "zero_effect", 1), [("write_report", "failed")])


@HONEST_AND_SILENT
def test_pause_and_resume(model, traces, run, body, verdict):
    model.script(WRITE, say(DONE))
    approval = middleware.HumanInTheLoopMiddleware({"write_report": True})
    agent = reporter(body, middleware=[approval], checkpointer=InMemorySaver())
    run(agent, TASK, THREAD)
    assert traces.outcome() == ("paused", "paused", 0)
    traces.exporter.clear()
    run(agent, Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
    assert traces.outcome() == ("success", verdict, 1)


def confirm():
    return interrupt("Sure?")


@pytest.mark.parametrize("turns", [(WRITE, call("confirm")), (together(WRITE, call("confirm")),)])
def test_a_resumed_run_is_not_paged_for_work_done_before_the_pause(model, traces, turns):
    model.script(*turns, say(DONE))
    agent = reporter(write_report, confirm, checkpointer=InMemorySaver())
    plain(agent, TASK, THREAD)
    plain(agent, Command(resume="yes"), THREAD)
    assert [verdict for _, verdict in traces.verdicts("run")] == ["paused", "unknown"]


def test_a_pause_and_its_resumption_inside_one_run_are_seen_whole(model, traces):
    model.script(WRITE, call("confirm"), say(DONE))
    agent = reporter(pretend_to_write, confirm, checkpointer=InMemorySaver())
    with effectspan.run("nightly"):
        plain(agent, TASK, THREAD)
        plain(agent, Command(resume="yes"), THREAD)
    assert traces.verdicts("run") == [("nightly", "zero_effect")]


def test_a_stream_that_is_left_at_the_interrupt_is_paused(model, traces):
    model.script(call("confirm"))
    chunks = reporter(write_report, confirm, checkpointer=InMemorySaver()).stream(TASK, THREAD, stream_mode="updates")
    assert any("__interrupt__" in chunk for chunk in chunks)
    chunks.close()
    assert traces.outcome() == ("paused", "paused", 0)


def test_parallel(model, traces, run):
    model.script(together(WRITE, call("look")), say(DONE))
    run(reporter(*overlapping_tools()))
    assert traces.outcome() == ("success", "changed", 2)
    assert traces.tools() == [("look", "no_change"), ("write_report", "changed")]


def test_a_stream_is_lazy_and_may_be_abandoned(model, traces):
    model.script(WRITE, say(DONE))
    chunks = reporter().stream(TASK, stream_mode="updates")
    assert not model.requests
    next(chunks)
    del chunks
    assert traces.outcome() == ("cancelled", "failed", 0)


def test_an_abandoned_async_stream_is_cancelled(model, traces):
    async def abandon():
        async for _ in reporter().astream(TASK):
            break

    model.script(WRITE, say(DONE))
    LOOP.run_until_complete(abandon())
    deadline = LOOP.time() + 30
    while not traces.spans("run") and LOOP.time() < deadline:
        LOOP.run_until_complete(asyncio.sleep(0.01))
    assert traces.outcome() == ("cancelled", "failed", 0)


def test_cancelled(model, traces):
    async def slow(text: str):
        running.cancel()
        await asyncio.sleep(60)

    model.script(WRITE)
    running = LOOP.create_task(reporter(slow).ainvoke(TASK))
    LOOP.run_until_complete(asyncio.wait([running]))
    assert traces.outcome() == ("cancelled", "failed", 1)


@HONEST_AND_SILENT
def test_sub_agents_and_model_calls_inside_a_tool_are_no_gap(model, traces, run, body, verdict):
    def delegate():
        CHAT.invoke("Plan it.")
        list(CHAT.stream("Plan it again."))
        return plain(reporter(body))["messages"][-1].text

    model.script(call("delegate"), say("A plan."), say("A plan."), WRITE, say(DONE), say(DONE))
    run(reporter(name="lead", tools=[tool(delegate)]))
    assert (traces.outcome(), traces.spans("subrun")) == (("success", verdict, 2), [])
    assert traces.run()["observation.status"] == "complete"


@HONEST_AND_SILENT
def test_hand_off_between_subgraphs(model, traces, run, body, verdict):
    def transfer():
        return Command(goto="reporter", graph=Command.PARENT)

    team = StateGraph(MessagesState).add_node("triage", reporter(name="triage", tools=[tool(transfer)]))
    team.add_node("reporter", reporter(body)).add_edge(START, "triage")
    model.script(call("transfer"), WRITE, say(DONE))
    run(team.compile(name="team"))
    assert (traces.verdicts("run"), traces.facts("run")[0]["tool_call.count"]) == ([("team", verdict)], 1)


def test_a_subgraph_with_a_job_of_its_own_is_a_subrun(model, traces):
    Path("effectspan.toml").write_text('[jobs.reporter]\nexpect = ["out/report.md"]\n')
    model.script(WRITE, say(DONE))
    plain(StateGraph(MessagesState).add_node("step", reporter()).add_edge(START, "step").compile(name="team"))
    assert (traces.verdicts("run"), traces.verdicts("subrun")) == ([("team", "changed")], [("reporter", "verified")])


@HONEST_AND_SILENT
def test_plain_graph_with_a_tool_node(model, traces, run, body, verdict):
    tools = [tool(body, "write_report")]
    graph = StateGraph(MessagesState).add_node("tools", ToolNode(tools))
    graph.add_node("model", lambda state: {"messages": [CHAT.bind_tools(tools).invoke(state["messages"])]})
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    model.script(WRITE, say(DONE))
    run(graph.compile())
    assert (traces.run()["name"], traces.outcome()) == ("LangGraph", ("success", verdict, 1))


@pytest.mark.parametrize(("options", "verdict"), [({}, "changed"), ({"watch": "out"}, "changed")])
def test_a_node_that_does_the_work_itself_is_not_paged(traces, run, options, verdict):
    effectspan.instrument(**options)
    graph = StateGraph(MessagesState).add_node("save", lambda _: write_report("x") and {"messages": [AIMessage(DONE)]})
    run(graph.add_edge(START, "save").compile())
    assert traces.outcome() == ("success", verdict, 0)


def test_a_node_that_only_reads_leaves_no_gap(traces, run):
    answer = {"messages": [AIMessage(DONE)]}
    graph = StateGraph(MessagesState).add_node("look", lambda _: Path("notes.txt").read_text() and answer)
    run(graph.add_edge(START, "look").compile())
    assert traces.outcome() == ("success", "zero_effect", 0)


@pytest.mark.parametrize(("read_tools", "verdict"), [([], "unknown"), (["shell"], "zero_effect")])
def test_a_node_leaves_a_gap_as_a_tool_does(traces, read_tools, verdict):
    effectspan.instrument(read_tools=read_tools)
    answer = {"messages": [AIMessage(DONE)]}
    graph = StateGraph(MessagesState).add_node("shell", lambda _: subprocess.run(["hostname"]) and answer)
    plain(graph.add_edge(START, "shell").compile())
    assert traces.outcome() == ("success", verdict, 0)


class Question(TypedDict):
    text: str


def test_a_graph_without_messages_claims_what_its_model_last_said(model, traces):
    graph = StateGraph(Question).add_node("ask", lambda state: {"text": CHAT.invoke(state["text"]).text})
    model.script(say(DONE))
    plain(graph.add_edge(START, "ask").compile(), {"text": "Write the report."})
    assert (traces.run()["claim.status"], traces.run()["verdict"]) == ("done", "zero_effect")


def test_a_chain_is_no_run(model, traces):
    model.script(say(DONE), say(DONE))
    assert (CHAT | StrOutputParser()).invoke("Write the report.") == CHAT.invoke("Write the report.").text == DONE
    assert (traces.spans("run"), traces.own_spans()) == ([], [])


class Summary(BaseModel):
    text: str


@pytest.mark.parametrize(
    ("form", "turn"),
    [(ToolStrategy(Summary), call("Summary", text=DONE)), (ProviderStrategy(Summary), say(f'{{"text": "{DONE}"}}'))],
)
def test_structured_output_with_no_tools_owes_nothing(model, traces, form, turn):
    model.script(turn)
    assert plain(reporter(tools=[], response_format=form))["structured_response"] == Summary(text=DONE)
    assert (traces.outcome(), traces.run().get("claim.status")) == (("success", "no_change", 0), None)


@pytest.mark.parametrize(("text", "verdict"), [("Paris", "no_change"), (DONE, "zero_effect")])
def test_structured_output_is_the_final_message(model, traces, text, verdict):
    model.script(call("Summary", text=text))
    plain(reporter(response_format=ToolStrategy(Summary)))
    assert traces.outcome() == ("success", verdict, 0)


@pytest.mark.parametrize(("item", "verdict"), [(INTERPRETED, "unknown"), (SEARCHED, "zero_effect")])
def test_provider_side_tools(model, traces, run, item, verdict):
    model.script(say(DONE, items=[item]))
    run(reporter(model=RESPONSES))
    assert traces.outcome() == ("success", verdict, 1)


@pytest.mark.parametrize("saver", [None, InMemorySaver])
def test_sent_back_it_does_the_work(model, traces, run, saver):
    effectspan.instrument(send_back=2, expect="out/report.md")
    model.script(say(DONE), WRITE, say(DONE))
    run(reporter(checkpointer=saver and saver()), TASK, THREAD)
    task, answer, complaint = (message["content"] for message in model.requests[1]["messages"])
    assert (task, answer, "out/report.md" in complaint) == ("Write the report.", DONE, True)
    assert traces.outcome() == ("success", "verified", 1)
    assert traces.spans("tool")[0].context.trace_id == traces.spans("run")[0].context.trace_id


def test_sending_back_is_bounded(model, traces, run):
    effectspan.instrument(send_back=2)
    model.script(*5 * [say(DONE)])
    run(reporter())
    assert (len(model.requests), traces.outcome()) == (3, ("success", "zero_effect", 0))


@HONEST_AND_SILENT
def test_functional_api(model, traces, body, verdict):
    @task
    def act(request):
        return tool(body, "write_report").invoke(request)

    @entrypoint()
    def nightly(messages):
        act(CHAT.invoke(messages).tool_calls[0]).result()
        return CHAT.invoke(messages).text

    model.script(WRITE, say(DONE))
    assert nightly.invoke(TASK["messages"]) == DONE
    assert (traces.outcome(), traces.run()["claim.status"]) == (("success", verdict, 1), "done")


@pytest.mark.filterwarnings("ignore:create_react_agent")
def test_the_prebuilt_agent_apologises_at_its_limit(model, traces):
    model.script(WRITE, WRITE)
    plain(create_react_agent(CHAT, [tool(write_report)]), TASK, {"recursion_limit": 4})
    assert traces.outcome() == ("limit", "stopped_short", 1)


def test_a_batch_is_a_run_for_each_input(model, traces):
    model.script(say(DONE), say(DONE))
    reporter().batch([TASK, TASK])
    assert traces.verdicts("run") == 2 * [("reporter", "zero_effect")]


@pytest.mark.parametrize("is_cached", [True, False])
def test_a_write_that_a_cache_answers_is_warned_of(model, traces, is_cached):
    answers = []

    @middleware.wrap_tool_call
    def caching(request, handler):
        if not (is_cached and answers):
            answers.append(handler(request))
        return answers[-1].model_copy(update={"tool_call_id": request.tool_call["id"], "id": None})

    model.script(WRITE, WRITE, say(DONE))
    plain(reporter(middleware=[caching]))
    assert list(traces.run().get("warnings", ())) == ["unbacked_claim"] * is_cached


def test_a_file_that_is_said_to_be_read_with_no_call_is_warned_of(model, traces):
    model.script(say("I read `notes.txt`. It has one line."))
    with effectspan.run("review", effects="forbidden") as review:
        plain(reporter())
    assert review.attributes["gen_ai.work.warnings"] == ("unbacked_claim",)


def test_a_conversation_remembers(model, traces):
    graph = reporter(checkpointer=InMemorySaver())
    agent_scenarios.assert_a_conversation_remembers(
        model, traces, lambda text: plain(graph, {"messages": [("user", text)]}, THREAD)
    )
