"""The core of the integrations, on a framework so small that each case can be arranged."""

import asyncio
import gc
import inspect

import pytest

import effectspan
from effectspan.context.patching import Patches
from effectspan.integrations import hooks
from effectspan.integrations.agent_runs import AgentRun, running
from effectspan.integrations.tool_calls import ToolCall
from tests.support.frameworks import DONE, pretend_to_write, write_report

RUN, TOOL = {"gen_ai.operation.name": "invoke_agent"}, {"gen_ai.operation.name": "execute_tool"}


class Agent:
    traced = False

    def run(self, body):
        return body()

    def stream(self, body):
        yield from body()

    async def astream(self, body):
        for item in body():
            yield item

    def call(self, tool):
        return tool("total: 3")


def read(run, value):
    if value != "thinking":
        run.ended(message=value)


@pytest.fixture
def agent(telemetry, work):
    effectspan.instrument()
    patches = Patches()
    for name, hook in (("run", hooks.function), ("stream", hooks.generator), ("astream", hooks.async_generator)):
        patches.wrap(Agent, name, hook(lambda agent, *_: AgentRun("toy", "reporter", native=agent.traced), read))
    patches.wrap(Agent, "call", hooks.function(lambda _, args, __: ToolCall("toy", "write", args)))
    yield Agent()
    patches.undo()
    effectspan.uninstrument()


@pytest.fixture
def theirs(telemetry, agent):
    agent.traced = True
    return telemetry.provider.get_tracer("strands.telemetry.tracer")


def working(agent, tool=write_report):
    return lambda: agent.call(tool) and DONE


def scopes(telemetry):
    return {span.instrumentation_scope.name for span in telemetry.spans()}


def test_with_no_other_tracing_the_spans_are_ours(agent, telemetry):
    assert agent.run(working(agent)) == DONE
    tool, run = telemetry.spans()
    assert (run.name, tool.name, tool.parent) == ("invoke_agent reporter", "execute_tool write", run.context)
    assert telemetry.verdicts("run") == [("reporter", "changed")]


def test_a_span_around_the_hook_is_enriched(agent, theirs, telemetry):
    def body():
        with theirs.start_as_current_span("write", attributes=TOOL):
            agent.call(pretend_to_write)
        return DONE

    with theirs.start_as_current_span("agent", attributes=RUN):
        agent.run(body)
    assert scopes(telemetry) == {"strands.telemetry.tracer"}
    assert telemetry.verdicts("run") == [("reporter", "zero_effect")]
    assert telemetry.verdicts("tool") == [("write", "no_change")]


def test_a_span_that_says_what_it_is_late_and_ends_early_keeps_its_end_time(agent, theirs, telemetry):
    def body():
        span = theirs.start_span("agent")
        span.set_attributes(RUN)
        span.end(end_time=span.start_time + 5)
        return DONE

    agent.run(body)
    (span,) = telemetry.spans()
    assert (span.name, span.end_time - span.start_time) == ("agent", 5)
    assert telemetry.verdicts("run") == [("reporter", "zero_effect")]


def test_a_span_that_never_comes_does_not_lose_the_verdict(agent, theirs, telemetry):
    agent.run(working(agent))
    tool, run = telemetry.spans()
    assert tool.parent == run.context
    assert telemetry.verdicts("run") == [("reporter", "changed")]


def test_a_stream_keeps_its_own_current_span_between_items(agent, telemetry):
    tracer = telemetry.provider.get_tracer("application")

    def body():
        with tracer.start_as_current_span("step"):
            yield "thinking"
            tracer.start_span("inner").end()
        yield DONE

    for _ in agent.stream(body):
        tracer.start_span("consumer").end()
    spans = {span.name: span for span in telemetry.spans()}
    assert spans["inner"].parent == spans["step"].context
    assert spans["consumer"].parent is None


@pytest.mark.parametrize(("taken", "verdicts"), [(0, []), (1, ["failed"]), (2, ["zero_effect"])])
def test_an_abandoned_stream_is_cancelled_unless_it_had_said_its_last_word(agent, telemetry, taken, verdicts):
    async def consume():
        stream = agent.astream(lambda: ["thinking", DONE])
        for _ in range(taken):
            await anext(stream)

    stream = agent.stream(lambda: ["thinking", DONE])
    for _ in range(taken):
        next(stream)
    del stream
    gc.collect()
    asyncio.run(consume())
    assert [verdict for _, verdict in telemetry.verdicts("run")] == 2 * verdicts


def test_a_hooked_function_is_of_the_same_kind_and_signature(agent):
    assert inspect.isasyncgenfunction(agent.astream)
    assert inspect.isgeneratorfunction(agent.stream)
    assert list(inspect.signature(agent.run).parameters) == ["body"]


def test_a_decorated_tool_is_one_call_and_its_declaration_holds(agent, telemetry):
    agent.run(working(agent, effectspan.tool(pretend_to_write, name="write", effects="required")))
    assert telemetry.verdicts("tool") == [("write", "zero_effect")]
    assert telemetry.facts("run")[0]["tool_call.count"] == 1


def test_a_decorated_helper_is_a_call_of_its_own(agent, telemetry):
    helper = effectspan.tool(write_report)
    agent.run(working(agent, lambda text: helper(text)))
    assert telemetry.verdicts("tool") == [("write_report", "changed"), ("write", "changed")]


def test_inside_a_run_an_agent_is_a_part_that_gives_its_claim(agent, telemetry):
    with effectspan.run("nightly") as run:
        agent.run(working(agent, pretend_to_write))
    assert telemetry.verdicts("run") == [("nightly", "zero_effect")]
    assert (run.attributes["gen_ai.work.claim.status"], telemetry.spans("subrun")) == ("done", [])


def test_a_fault_in_reading_the_result_gives_unknown(agent, telemetry, guarded, monkeypatch):
    monkeypatch.setattr(AgentRun, "ended", None)
    assert agent.run(lambda: DONE) == DONE
    assert telemetry.verdicts("run") == [("reporter", "unknown")]


def test_a_resumed_run_is_not_blamed_for_what_it_could_not_see(agent, telemetry):
    effectspan.instrument(expect="out/report.md", read_tools=["search"])
    for earlier in (["write"], None, ["search"], []):
        agent.run(lambda: running("toy").resumed(earlier) or DONE)  # noqa: B023 (it is called at once)
    assert [verdict for _, verdict in telemetry.verdicts("run")] == ["unknown", "unknown", "zero_effect", "zero_effect"]


def test_sending_back_is_bounded(agent, telemetry):
    effectspan.instrument(send_back=2)
    told = []
    agent.run(lambda: told.extend(running("toy").send_back(DONE) for _ in range(3)) or DONE)
    assert [bool(each) for each in told] == [True, True, False]
    assert telemetry.facts("run")[0]["explanation"].partition(";")[0] in told[0]


def test_a_resumed_agent_keeps_the_run_around_it_from_paging(work):
    with effectspan.run("job", watch=".", expect="written-before-the-pause") as outer:
        agent = AgentRun("pydantic_ai", "agent")
        agent.start()
        agent.resumed()
        (work / "a").write_text("x")
        agent.end(None)
    assert outer.verdict == "unknown"
