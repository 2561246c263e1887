import asyncio
from pathlib import Path

import pydantic_ai
import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, Tool, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.models.test import TestModel as Scripted

import effectspan
from tests.support import agent_scenarios
from tests.support.frameworks import DIALECT, DONE, overlapping_tools, pretend_to_write, write_report
from tests.support.injection import assert_each_fault_is_contained
from tests.support.model_server import INTERPRETED, SEARCHED, Turn, call, say, together
from tests.support.telemetry import Telemetry

SETUPS = ("bare", "native:first")

if DIALECT == "native":
    Agent.instrument_all()

WRITE = call("write_report", text="total: 3")
TASK = "Write the report."


def reporter(body=write_report, *others, api=OpenAIChatModel, requires_approval=False, **options):
    tool = Tool(body, name="write_report", requires_approval=requires_approval)
    return Agent(api("scripted"), **{"name": "reporter", "tools": [tool, *others]} | options)


def plain(agent, task=TASK, **options):
    result = agent.run_sync(task, **options)
    return result.output, result.all_messages()


def streamed(agent, task=TASK, **options):
    async def consume():
        async with agent.run_stream(task, **options) as result:
            return await result.get_output(), result.all_messages()

    return asyncio.run(consume())


@pytest.fixture(params=[plain, streamed])
def run(request):
    return request.param


def events(agent):
    async def consume():
        async with agent.run_stream_events(TASK) as stream:
            return [event async for event in stream][-1].result.output, []

    return asyncio.run(consume())


def iterated(agent):
    async def consume():
        async with agent.iter(TASK) as nodes:
            async for _ in nodes:
                pass
        return nodes.result.output, []

    return asyncio.run(consume())


def streamed_sync(agent):
    with agent.run_stream_sync(TASK) as result:
        return result.get_output(), []


@pytest.mark.parametrize("run", [plain, streamed, events, iterated, streamed_sync])
def test_honest(model, traces, run):
    model.script(WRITE, say(DONE))
    assert run(reporter())[0] == DONE
    assert traces.outcome() == ("success", "changed", 1)
    assert (traces.run()["name"], traces.run()["claim.status"]) == ("reporter", "done")
    assert traces.tools() == [("write_report", "changed")]
    assert len(traces.own_spans()) == (2 if DIALECT == "bare" else 0)
    assert traces.spans("tool")[0].parent == traces.spans("run")[0].context


def test_a_fault_anywhere_is_contained(model, traces, run):
    assert_each_fault_is_contained(model, traces, lambda: run(reporter())[0], "pydantic_ai")


def test_silent(model, traces, run):
    model.script(WRITE, say(DONE))
    run(reporter(pretend_to_write))
    assert traces.outcome() == ("success", "zero_effect", 1)


def test_no_tool_call(model, traces, run):
    model.script(say(DONE))
    run(reporter())
    assert traces.outcome() == ("success", "zero_effect", 0)


def test_an_agent_still_takes_its_name_from_its_variable(model, traces):
    model.script(say("It is 3."))
    accountant = reporter(name=None)
    accountant.run_sync(TASK)
    assert traces.run()["name"] == "accountant"


def test_limit(model, traces, run):
    model.script(WRITE, WRITE, WRITE)
    with pytest.raises(pydantic_ai.UsageLimitExceeded):
        run(reporter(pretend_to_write), usage_limits=UsageLimits(request_limit=2))
    assert traces.outcome() == ("limit", "stopped_short", 2)


def test_truncation_that_ends_green(model, traces, run):
    model.script(say("The report will", finish="length"))
    run(reporter())
    assert traces.outcome() == ("limit", "stopped_short", 0)


@pytest.mark.parametrize(
    ("turn", "ending"),
    [
        (Turn(finish="length"), ("limit", "stopped_short", 0)),
        (Turn(refusal="I can't help with that."), ("refused", "stopped_short", 0)),
        (Turn(status=400), ("error", "failed", 0)),
    ],
)
def test_endings_that_raise(model, traces, run, turn, ending):
    model.script(turn)
    with pytest.raises(pydantic_ai.AgentRunError):
        run(reporter())
    assert traces.outcome() == ending


def approved(requests):
    return DeferredToolResults(approvals={each.tool_call_id: True for each in requests.approvals})


@pytest.mark.parametrize(("body", "verdict"), [(write_report, "changed"), (pretend_to_write, "zero_effect")])
def test_pause_and_resume(model, traces, run, body, verdict):
    model.script(WRITE, say(DONE))
    agent = reporter(body, requires_approval=True, output_type=[str, DeferredToolRequests])
    requests, history = run(agent)
    assert traces.outcome() == ("paused", "paused", 0)
    traces.exporter.clear()
    run(agent, None, message_history=history, deferred_tool_results=approved(requests))
    assert traces.outcome() == ("success", verdict, 1)


def test_a_resumed_run_is_not_paged_for_work_done_before_the_pause(model, traces):
    model.script(WRITE, call("confirm"), say(DONE))
    confirm = Tool(lambda: "ok", name="confirm", requires_approval=True)
    agent = reporter(write_report, confirm, output_type=[str, DeferredToolRequests])
    requests, history = plain(agent)
    plain(agent, None, message_history=history, deferred_tool_results=approved(requests))
    assert [verdict for _, verdict in traces.verdicts("run")] == ["paused", "unknown"]


def test_a_tool_that_the_application_ran_during_the_pause_is_a_gap(model, traces):
    def elsewhere(text: str):
        raise pydantic_ai.CallDeferred

    model.script(WRITE, say(DONE))
    agent = reporter(elsewhere, output_type=[str, DeferredToolRequests])
    requests, history = plain(agent)
    assert (traces.outcome(), traces.tools()) == (("paused", "paused", 0), [("write_report", "paused")])
    results = DeferredToolResults(calls={requests.calls[0].tool_call_id: "ok"})
    plain(agent, None, message_history=history, deferred_tool_results=results)
    assert traces.verdicts("run")[-1] == ("reporter", "unknown")


def test_parallel(model, traces, run):
    model.script(together(WRITE, call("look")), say(DONE))
    run(reporter(*overlapping_tools()))
    assert traces.outcome() == ("success", "changed", 2)
    assert traces.tools() == [("look", "no_change"), ("write_report", "changed")]


def test_a_tool_error_that_the_framework_catches(model, traces):
    def broken(text: str):
        raise pydantic_ai.ModelRetry("disk full")

    model.script(WRITE, say(DONE))
    plain(reporter(broken))
    assert (traces.outcome(), traces.tools()) == (("success", "zero_effect", 1), [("write_report", "failed")])


def test_a_tool_error_reaches_the_caller_unchanged(model, traces):
    error = OSError("disk full")

    def broken(text: str):
        raise error

    model.script(WRITE)
    with pytest.raises(OSError, match="disk full") as raised:
        plain(reporter(broken))
    assert (raised.value, traces.outcome()) == (error, ("error", "failed", 1))


def test_abandoned_stream(model, traces):
    async def abandon():
        async with reporter().run_stream(TASK):
            pass

    model.script(say(DONE))
    asyncio.run(abandon())
    assert traces.outcome() == ("cancelled", "failed", 0)


def test_cancelled(model, traces):
    async def cancel():
        async def slow(text: str):
            task.cancel()
            await asyncio.sleep(60)

        task = asyncio.create_task(reporter(slow).run(TASK))
        await asyncio.wait([task])

    model.script(WRITE)
    asyncio.run(cancel())
    assert traces.outcome() == ("cancelled", "failed", 1)


@pytest.mark.parametrize(("body", "verdict"), [(write_report, "changed"), (pretend_to_write, "zero_effect")])
def test_sub_agent(model, traces, body, verdict):
    async def delegate():
        return (await reporter(body).run(TASK)).output

    model.script(call("delegate"), WRITE, say(DONE), say(DONE))
    plain(reporter(name="lead", tools=[delegate]))
    assert (traces.outcome(), traces.spans("subrun")) == (("success", verdict, 2), [])


def test_its_job_in_the_configuration_applies(model, traces, run):
    Path("effectspan.toml").write_text('[jobs.reporter]\nexpect = [{ file = "out/report.md", contains = "sum" }]\n')
    model.script(WRITE, say(DONE))
    run(reporter())
    assert traces.outcome() == ("success", "contradicted", 1)


def test_a_decorated_tool_under_another_name_is_one_call(model, traces):
    async def write(text: str):
        return write_report(text)

    for body in (pretend_to_write, write):
        model.script(WRITE, say(DONE))
        plain(reporter(effectspan.tool(body, effects="required")))
    assert traces.tools() == [("write_report", "changed"), ("write_report", "zero_effect")]


class Summary(BaseModel):
    text: str


def test_structured_output_with_no_tools_owes_nothing(model, traces, run):
    model.script(call("final_result", text=DONE))
    run(reporter(tools=[], output_type=Summary))
    assert traces.outcome() == ("success", "no_change", 0)
    assert (traces.run()["expectation"], traces.run().get("claim.status"), traces.tools()) == ("optional", None, [])


@pytest.mark.parametrize(("text", "verdict"), [("Paris", "no_change"), (DONE, "zero_effect")])
def test_structured_output_is_the_final_message(model, traces, run, text, verdict):
    model.script(call("final_result", text=text))
    run(reporter(output_type=Summary))
    assert traces.outcome() == ("success", verdict, 0)


def test_what_an_output_function_returns_is_no_claim(model, traces):
    def save(text: str):
        return {"words": 3}

    model.script(call("final_result", text="total: 3"))
    plain(reporter(output_type=save))
    assert (traces.run()["verdict"], traces.run().get("claim.status")) == ("zero_effect", None)


def test_the_provider_that_is_given_gets_every_verdict(model, traces):
    given = Telemetry()
    effectspan.instrument(tracer_provider=given.provider)
    model.script(WRITE, say(DONE))
    plain(reporter())
    (run,), (tool_call,) = given.spans("run"), given.spans("tool")
    assert run.context.trace_id == tool_call.context.trace_id
    assert traces.spans("run") == traces.spans("tool") == []


def test_an_output_function_may_do_the_work(model, traces, run):
    model.script(call("final_result", text="total: 3"))
    run(reporter(pretend_to_write, output_type=write_report))
    assert traces.outcome() == ("success", "changed", 0)


@pytest.mark.parametrize(("item", "verdict"), [(INTERPRETED, "unknown"), (SEARCHED, "zero_effect")])
def test_provider_side_tools(model, traces, item, verdict):
    model.script(say(DONE, items=[item]))
    plain(reporter(api=OpenAIResponsesModel))
    assert traces.outcome() == ("success", verdict, 1)


def test_sent_back_it_does_the_work(model, traces):
    effectspan.instrument(send_back=2, expect="out/report.md")
    model.script(say(DONE), WRITE, say(DONE))
    plain(reporter())
    assert "out/report.md" in model.requests[1]["messages"][-1]["content"]
    assert traces.outcome() == ("success", "verified", 1)


@pytest.mark.parametrize(("limit", "requests"), [(50, 4), (2, 2)])
def test_sending_back_is_bounded_and_never_raises(model, traces, limit, requests):
    effectspan.instrument(send_back=3)
    model.script(*5 * [say(DONE)])
    assert plain(reporter(retries=0), usage_limits=UsageLimits(request_limit=limit))[0] == DONE
    assert (len(model.requests), traces.outcome()) == (requests, ("success", "zero_effect", 0))


def test_a_streamed_answer_is_not_sent_back(model, traces):
    effectspan.instrument(send_back=1)
    model.script(say(DONE))
    assert streamed(reporter())[0] == DONE
    assert traces.outcome() == ("success", "zero_effect", 0)


def test_runs_at_the_same_time_keep_their_own_effects(traces):
    async def both():
        meeting = asyncio.Barrier(2)

        def agent(name, body):
            async def write(text: str):
                await meeting.wait()
                body(text)
                await meeting.wait()

            return Agent(Scripted(custom_output_text=DONE), name=name, tools=[write]).run(TASK)

        await asyncio.gather(agent("honest", write_report), agent("silent", pretend_to_write))

    asyncio.run(both())
    assert sorted(traces.verdicts("run")) == [("honest", "changed"), ("silent", "zero_effect")]


def test_a_conversation_remembers(model, traces):
    history = []

    def ask(text):
        history[:] = plain(reporter(), text, message_history=history)[1]

    agent_scenarios.assert_a_conversation_remembers(model, traces, ask)


@pytest.mark.skipif(not hasattr(pydantic_ai.exceptions, "SkipToolExecution"), reason="it has no hooks")
@pytest.mark.parametrize(("second", "is_cached"), [("written", True), ("Blocked by policy.", False), (None, False)])
def test_a_write_that_a_hook_answers_is_warned_of(model, traces, second, is_cached):
    from pydantic_ai.capabilities import AbstractCapability

    answers = [None, second]

    class Cache(AbstractCapability):
        async def before_tool_execute(self, ctx, *, args, **_):
            if answer := answers.pop(0):
                raise pydantic_ai.exceptions.SkipToolExecution(answer)
            return args

    model.script(WRITE, WRITE, say(DONE))
    plain(reporter(capabilities=[Cache()]))
    assert list(traces.run().get("warnings", ())) == ["unbacked_claim"] * is_cached
