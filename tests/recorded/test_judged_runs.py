"""What the spans of a trace add up to."""

import json
import random

import pytest

from effectspan.recorded.judged_runs import read_runs
from tests.support.recordings import agent, calling, chat, json_lines, requests, span, span_of, tool, work

OPENAI_AGENTS = "openinference.instrumentation.openai_agents"
OBSERVED = work(finish_reason="success", observation__status="complete")


@pytest.fixture
def judge(tmp_path):
    """The runs in a tree of spans, or in a list of export requests."""

    def runs(recording, scope=None, write_tools=("write",), **options):
        if isinstance(recording, dict):
            recording = requests(recording, scope=scope) if scope else requests(recording)
        (tmp_path / "t.jsonl").write_text(json_lines(recording))
        return list(read_runs([tmp_path / "t.jsonl"], write_tools=write_tools, **options))

    return runs


def verdicts(runs):
    return [run.verdict for run in runs]


def fact(run, name):
    return run.span.attributes.get(f"gen_ai.work.{name}")


def kind(value, name="step", *children, attributes=None, **more):
    return span(name, {"openinference.span.kind": value} | (attributes or {}), *children, **more)


def mcp_call(name, *server, **more):
    return span(f"MCP send tools/call {name}", {"mcp.method.name": "tools/call"}, *server, **more)


def without(recording, name):
    return [request for request in recording if span_of(request)["name"] != name]


def raised(name):
    return [("exception", {"exception.type": name})]


ENDINGS = {
    "truncated": (agent(chat("length", "Here are th")), "limit", "stopped_short"),
    "filtered": (agent(chat("content_filter")), "refused", "stopped_short"),
    "truncated once, and went on": (agent(chat("length"), chat("stop")), "success", "zero_effect"),
    "a notice of its limit": (agent(chat("stop", "Agent stopped due to max iterations.")), "limit", "stopped_short"),
    "an error as its answer": (agent(chat("stop", "API Error: 529 Overloaded")), "error", "failed"),
    "answered in German": (agent(chat("stop", "Ich habe es gespeichert.")), "success", "unknown"),
    "raised": (agent(chat("tool_calls"), error="disk full"), "error", "failed"),
    "raised its limit": (agent(error="", events=raised("agents.MaxTurnsExceeded")), "limit", "stopped_short"),
    "raised a truncation": (agent(chat("length"), error="unexpected"), "limit", "stopped_short"),
    "was cancelled": (agent(attributes={"error.type": "asyncio.CancelledError"}), "cancelled", "failed"),
    "handled an exception": (agent(chat(), events=raised("OSError")), "success", "zero_effect"),
    "green around its limit": (agent(agent(chat("tool_calls"), error="Max turns exceeded")), "limit", "stopped_short"),
    "went on after an agent failed": (agent(agent(error="boom"), chat()), "success", "zero_effect"),
    "retried the model": (agent(chat(error="429"), chat()), "success", "zero_effect"),
    "limit inside a tool": (calling(tool("ask", agent(chat("length")))), "success", "zero_effect"),
    "asked for a tool that never ran": (agent(chat("tool_calls")), "paused", "paused"),
    "interrupted inside a tool": (
        agent(chat("tool_calls"), tool("read", error="", events=raised("langgraph.errors.GraphInterrupt"))),
        "paused",
        "paused",
    ),
    "interrupted on one branch": (
        agent(span("node", {}, events=raised("GraphInterrupt")), chat()),
        "success",
        "unknown",
    ),
    "says so in an event": (agent(events=[("gen_ai.choice", {"finish_reason": "interrupt"})]), "paused", "paused"),
    "stopped after a tool": (agent(chat("tool_calls"), tool("read")), None, "unknown"),
    "answered through a tool": (agent(chat("tool_calls"), tool("final_answer")), "success", "zero_effect"),
    "gave structured output": (
        agent(chat("tool_call"), attributes={"final_result": '{"n":1}'}),
        "success",
        "zero_effect",
    ),
    "says stop beside a tool call": (
        agent(chat("STOP", attributes={"gen_ai.output.messages": '[{"parts":[{"type":"tool_call"}]}]'})),
        "paused",
        "paused",
    ),
}


@pytest.mark.parametrize(("tree", "ending", "verdict"), ENDINGS.values(), ids=ENDINGS)
def test_how_the_run_ended(judge, tree, ending, verdict):
    [run] = judge(tree)
    assert (fact(run, "finish_reason"), run.verdict) == (ending, verdict)


def denied(name):
    return tool(name, span("blocked", {"span.type": "tool.blocked_on_user", "decision": "reject"}))


CALLS = {
    "wrote": (tool("write"), "unknown", 1),
    "only read": (tool("read"), "zero_effect", 1),
    "raised": (tool("write", error="disk full"), "zero_effect", 1),
    "has an error type": (tool("write", attributes={"error.type": "OSError"}), "zero_effect", 1),
    "was denied": (denied("write"), "zero_effect", 1),
    "wrote in a sub-agent": (tool("ask", calling(tool("write"))), "unknown", 2),
    "over MCP": (tool("write", mcp_call("write", tool("write"))), "unknown", 1),
    "over MCP, with no server span": (mcp_call("write"), "unknown", 1),
    "the server failed": (tool("write", mcp_call("write", tool("write", error=""))), "zero_effect", 1),
    "the second attempt worked": (tool("write", mcp_call("write", error=""), mcp_call("write")), "unknown", 1),
    "has no name": (span("execute_tool", {"gen_ai.operation.name": "execute_tool"}), "unknown", 1),
    "a hand-off": (kind("TOOL", "handoff to writer"), "zero_effect", 0),
    "jumped to another graph": (tool("write", attributes={"error.type": "ParentCommand"}), "unknown", 1),
}


@pytest.mark.parametrize(("call", "verdict", "count"), CALLS.values(), ids=CALLS)
def test_which_tools_ran(judge, call, verdict, count):
    [run] = judge(calling(call))
    assert (run.verdict, fact(run, "tool_call.count"), len(run.tool_calls)) == (verdict, count, count)


def test_with_no_write_tool_named_a_success_is_unknown(judge):
    [run] = judge(calling(), write_tools=())
    assert (run.verdict, fact(run, "effect.count"), fact(run, "observation.status")) == ("unknown", None, "none")


def test_a_write_tool_can_be_a_glob(judge):
    assert verdicts(judge(calling(tool("mcp__db__insert")), write_tools=["mcp__db__*"])) == ["unknown"]


def test_the_explanation_names_the_write_tool(judge):
    [run] = judge(calling(tool("read")))
    assert fact(run, "explanation") == "The run said it was done, but nothing changed: no call to write wrote anything."


@pytest.mark.parametrize(
    ("text", "expectation", "verdict"),
    [
        ("Which folder should I use?", None, "no_change"),
        ("Which folder should I use?", "required", "zero_effect"),
        (None, None, "zero_effect"),
        (None, "optional", "no_change"),
        ("I wrote the report.", "optional", "zero_effect"),
    ],
)
def test_the_claim_and_the_expectation_say_whether_an_effect_is_owed(judge, text, expectation, verdict):
    assert verdicts(judge(calling(text=text), expectation=expectation)) == [verdict]


def test_the_span_of_a_paused_tool_is_no_call(judge):
    ran = tool("read", attributes={"output.value": "notes"})
    [run] = judge(agent(chat("stop"), ran, tool("write")), scope=OPENAI_AGENTS)
    assert (run.verdict, [call.name for call in run.tool_calls]) == ("paused", ["execute_tool read"])


def test_a_tool_that_may_be_paused_is_unknown_when_model_calls_are_not_recorded(judge):
    assert verdicts(judge(agent(tool("deploy")), scope=OPENAI_AGENTS)) == ["unknown"]


@pytest.mark.parametrize(
    ("tree", "scope", "verdict"),
    [
        (calling(), "opentelemetry.instrumentation.genai.smolagents", "unknown"),
        (calling(tool("read", scope="mcp")), "opentelemetry.instrumentation.crewai", "unknown"),
        (agent(), "openinference.instrumentation.claude_agent_sdk", "zero_effect"),
        (calling(), "openinference.instrumentation.smolagents", "unknown"),
        (calling(tool("final_answer")), "openinference.instrumentation.smolagents", "zero_effect"),
        (agent(), "in-house", "unknown"),
        (agent(chat("tool_calls"), chat("stop")), "in-house", "unknown"),
        (calling(), "in-house", "zero_effect"),
        (calling(tool("read")), "in-house", "zero_effect"),
    ],
)
def test_no_tool_span_proves_something_only_where_tool_spans_are_emitted(judge, tree, scope, verdict):
    assert verdicts(judge(tree, scope=scope)) == [verdict]


@pytest.mark.parametrize(
    ("tree", "count"),
    [
        (agent(agent(calling())), 1),
        (kind("CHAIN", "crew", calling(), calling()), 1),
        (span("POST /chat", {}, calling(), calling()), 2),
        (kind("CHAIN", "graph", kind("CHAIN", "model", kind("LLM"))), 1),
        (kind("CHAIN", "format a prompt"), 0),
        (span("create_agent", {"gen_ai.operation.name": "create_agent"}), 0),
        (span("invoke_agent by name alone", {}, chat()), 0),
    ],
)
def test_the_outermost_agent_is_the_run(judge, tree, count):
    assert len(judge(tree)) == count


def test_order_and_duplicates_change_nothing(judge):
    trees = [case[0] for case in ENDINGS.values()] + [calling(case[0]) for case in CALLS.values()]
    recording = [request for number, tree in enumerate(trees, 1) for request in requests(tree, number)]
    shuffled = random.Random(0).sample(recording * 2, len(recording) * 2)
    assert judge(shuffled) == judge(recording)


def test_a_piece_that_is_broken_off_may_hold_the_write(judge):
    [run] = judge(without(requests(calling(span("step", {}, tool("write")))), "step"))
    assert (run.verdict, fact(run, "observation.gaps")) == ("unknown", ("some spans of its trace are missing",))


def test_a_lost_ending_is_not_taken_for_a_pause(judge):
    tree = agent(chat("tool_calls"), span("step", {}, tool("write"), chat()))
    assert verdicts(judge(without(requests(tree), "step"))) == ["unknown"]


def test_an_agent_that_is_broken_off_rejoins_its_run(judge):
    [run] = judge(without(requests(calling(span("POST", {}, calling(tool("read"), name="remote")))), "POST"))
    assert (run.verdict, fact(run, "name"), len(run.tool_calls)) == ("unknown", "reporter", 1)


def test_the_steps_of_a_missing_run_are_not_runs(judge):
    graph = kind("CHAIN", "graph", kind("CHAIN", "tools", tool("write")), kind("CHAIN", "model", chat()))
    assert judge(without(requests(graph), "graph")) == []


def test_a_parent_in_another_process_is_no_gap(judge):
    recording = without(requests(span("ci job", {}, calling(), calling(tool("write")))), "ci job")
    assert verdicts(judge(recording)) == ["zero_effect", "unknown"]


def test_a_very_deep_trace_and_a_cycle_are_both_read(judge):
    [request] = requests(calling(), trace=2)[-1:]
    chain = [{"traceId": "02", "spanId": f"{n + 1:x}", "parentSpanId": f"{n:x}"} for n in range(1, 5000)]
    cycle = [{"traceId": "03", "spanId": a, "parentSpanId": b} for a, b in ("12", "21")]
    span_of(request)["spanId"] = "1"
    request["resourceSpans"][0]["scopeSpans"][0]["spans"] += chain + cycle
    assert verdicts(judge([request])) == ["zero_effect"]


def test_recorded_facts_are_judged_and_the_write_tools_are_not_consulted(judge):
    [run] = judge(calling(tool("read"), attributes=OBSERVED | work(level="run", effect__count=2)))
    assert (run.verdict, run.flagged, run.span.resource) == ("changed", False, {"service.name": "shop"})


def test_a_recorded_verdict_stands_and_decides_the_flag(judge):
    [run] = judge(
        agent(attributes=OBSERVED | work(level="run", effect__count=2, verdict="contradicted", flagged=False))
    )
    assert (run.verdict, run.flagged, fact(run, "explanation")) == (
        "contradicted",
        True,
        "It was recorded as contradicted.",
    )


@pytest.mark.parametrize(
    "odd", [work(effect__count="0"), work(effect__count=0, finish_reason=["success"], verdict="ok")]
)
def test_mistyped_facts_are_unknown(judge, odd):
    assert verdicts(judge(agent(attributes=OBSERVED | work(level="run") | odd))) == ["unknown"]


def test_a_stock_wrapper_around_a_recorded_run_is_not_a_second_run(judge):
    inner = agent(attributes=OBSERVED | work(level="run", effect__count=1))
    assert verdicts(judge(agent(inner))) == ["changed"]


def test_the_copy_with_facts_wins_in_either_order(judge):
    stock, started = requests(agent()), requests(agent(attributes=work(level="run")))
    span_of(started[0])["endTimeUnixNano"] = "0"
    ended = requests(agent(attributes=OBSERVED | work(level="run", effect__count=1)))
    assert verdicts(judge(stock + started + ended)) == verdicts(judge(ended + started + stock)) == ["changed"]


def served(**facts):
    return tool("write", attributes=OBSERVED | work(level="tool", effect__count=0) | work(**facts))


@pytest.mark.parametrize(
    ("inside", "verdict"),
    [
        ([served(), served()], "zero_effect"),
        ([served(), served(observation__status="partial")], "unknown"),
        ([served(finish_reason="error"), served(observation__status="partial")], "unknown"),
        ([mcp_call("write", served()), mcp_call("write")], "unknown"),
        ([served(), span("POST", {"http.request.method": "POST"})], "unknown"),
    ],
)
def test_a_zero_is_trusted_only_if_reports_cover_the_whole_call(judge, inside, verdict):
    assert verdicts(judge(calling(tool("write", *inside)))) == [verdict]


def test_a_flagged_subrun_flags_the_run_that_holds_it(judge):
    subrun = agent(tool("read"), attributes=OBSERVED | work(level="subrun", effect__count=0))
    [run] = judge(agent(subrun, attributes=OBSERVED | work(level="run", effect__count=1)))
    assert (run.verdict, run.flagged, len(run.tool_calls)) == ("changed", True, 1)
    assert [each["verdict"] for each in run.result()["subruns"]] == ["zero_effect"]


@pytest.mark.parametrize(
    ("name", "facts", "verdict"),
    [
        ("write", work(effect__count=0), "zero_effect"),
        ("write", work(effect__count=0, observation__status="partial"), "unknown"),
        ("other", work(effect__count=1), "changed"),
        ("other", work(effect__count=1, effect__forbidden_count=1), "forbidden_effect"),
    ],
)
def test_what_an_instrumented_tool_observed_counts_for_a_stock_run(judge, name, facts, verdict):
    server = tool(name, attributes=OBSERVED | work(level="tool") | facts)
    [run] = judge(calling(tool(name, server)))
    assert (run.verdict, len(run.tool_calls)) == (verdict, 1)


@pytest.mark.parametrize("facts", [{}, work(level="run")])
def test_no_captured_content_is_passed_on(judge, facts):
    secret = {"gen_ai.output.messages": "hunter2", "gen_ai.tool.call.arguments": "hunter2"}
    [run] = judge(calling(tool("write", attributes=secret, error="hunter2"), attributes=secret | facts))
    assert "hunter2" not in json.dumps([run.result(), *(call.result() for call in run.tool_calls)])
