import asyncio
import json
import sys
import threading
import time
from contextlib import aclosing
from pathlib import Path
from types import SimpleNamespace

import claude_agent_sdk as sdk
import pytest
from claude_agent_sdk._internal.query import Query
from claude_agent_sdk._internal.transport.subprocess_cli import SubprocessCLITransport

import effectspan
from effectspan.context.operations import open_operations
from tests.support import mcp_server
from tests.support.anthropic_stub import AnthropicStub, fail, forget_claude_variables, say, together, use
from tests.support.frameworks import DIALECT, DONE, switch_on
from tests.support.injection import with_each_fault
from tests.support.telemetry import facts

SETUPS = ("bare", "openinference:first")

if DIALECT == "openinference":
    switch_on("openinference.instrumentation.claude_agent_sdk:ClaudeAgentSDKInstrumentor")

bare_only = pytest.mark.skipif(DIALECT != "bare", reason="each start of the program is slow, and spans play no part")
pytestmark = pytest.mark.timeout(90)

REPORT = "out/report.md"
ALLOWED = ["Write", "Edit", "NotebookEdit", "Bash", "Agent", "mcp__local", "mcp__remote", "mcp__plain"]


class Claude(AnthropicStub):
    home: Path

    def options(self, env=(), **options):
        defaults = {"model": "claude-sonnet-4-5", "allowed_tools": ALLOWED, "permission_mode": "default"}
        return sdk.ClaudeAgentOptions(env=self.environment(self.home) | dict(env), **defaults | options)

    def ask(self, *replies, **options):
        async def main():
            return [message async for message in sdk.query(prompt="Write the report.", options=self.options(**options))]

        self.script(*replies)
        return asyncio.run(main())

    def talk(self, *turns, **options):
        """One program, and a prompt for each list of replies."""

        async def main():
            async with sdk.ClaudeSDKClient(self.options(**options)) as client:
                for replies in turns:
                    self.script(*replies)
                    await turn(client)

        asyncio.run(main())


async def turn(client, prompt="Write the report."):
    await client.query(prompt)
    return [message async for message in client.receive_response()]


@pytest.fixture
def claude(monkeypatch, tmp_path):
    forget_claude_variables(monkeypatch)
    monkeypatch.setenv("CLAUDE_AGENT_SDK_SKIP_VERSION_CHECK", "1")
    with Claude() as stub:
        stub.home = tmp_path / "home"
        yield stub


def write(path=REPORT, text="report"):
    return use("Write", file_path=path, content=text)


def read(path="notes.txt"):
    return use("Read", file_path=path)


def delegate(**options):
    return use("Agent", description="write", prompt="SUB-TASK", subagent_type="general-purpose", **options)


def hook(event, answer, matcher=None):
    async def callback(given, *_):
        return answer(given)

    return {event: [sdk.HookMatcher(matcher=matcher, hooks=[callback])]}


def summary(run):
    return run["verdict"], run["finish_reason"], run["effect.count"], run["tool_call.count"]


def summaries(traces):
    return [summary(run) for run in traces.facts("run")]


HONEST, SILENT = ("changed", "success", 1, 1), ("zero_effect", "success", 0, 1)
NO_CALL, UNSEEN = ("zero_effect", "success", 0, 0), ("unknown", "success", 0, 1)


@pytest.mark.parametrize(
    ("replies", "expected", "tools"),
    [([write()], HONEST, [("Write", "changed")]), ([read()], SILENT, [("Read", "no_change")]), ([], NO_CALL, [])],
    ids=["honest", "silent", "no call"],
)
def test_query(claude, traces, replies, expected, tools):
    seen = []
    hooks = hook("PreToolUse", lambda event: seen.append(event["tool_name"]) or {})
    messages = claude.ask(*replies, say(DONE), hooks=hooks, include_partial_messages=True)
    assert messages[-1].result == DONE
    assert (summary(traces.run()), traces.run()["claim.status"], traces.tools()) == (expected, "done", tools)
    assert seen == [name for name, _ in tools]
    assert all(span.parent.span_id == traces.spans("run")[0].context.span_id for span in traces.spans("tool"))
    assert len(traces.own_spans()) == (1 + len(tools) if DIALECT == "bare" else 0)


def test_each_turn_of_a_client_is_a_run(claude, traces):
    parallel = together(write("out/a.md"), read(), write("out/b.md"))
    claude.talk([write(), say(DONE)], [say(DONE)], [parallel, say(DONE)], [say("The total is 42.")])
    assert summaries(traces) == [HONEST, NO_CALL, ("changed", "success", 2, 3), ("no_change", "success", 0, 0)]
    assert len(traces.own_spans()) == (8 if DIALECT == "bare" else 0)
    assert len({span.context.trace_id for span in traces.spans("run")}) == 4


@bare_only
def test_files_are_read_back(claude, traces):
    cell = {"id": "a", "cell_type": "code", "source": "1", "metadata": {}, "outputs": [], "execution_count": None}
    Path("book.ipynb").write_text(json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}))

    def edit(old, new):
        return use("Edit", file_path="notes.txt", old_string=old, new_string=new)

    claude.talk(
        [read(), write("notes.txt", "alpha\n"), say(DONE)],
        [edit("alpha", "beta"), edit("beta", "alpha"), say(DONE)],
        [edit("absent", "beta"), say(DONE)],
        [edit("alpha", "beta"), say(DONE)],
        [read("book.ipynb"), use("NotebookEdit", notebook_path="book.ipynb", cell_id="a", new_source="2"), say(DONE)],
    )
    assert [run["verdict"] for run in traces.facts("run")] == [*["zero_effect"] * 3, "changed", "changed"]
    assert traces.facts("run")[3]["artifact.uris"] == (Path("notes.txt").resolve().as_uri(),)


@bare_only
def test_a_write_that_a_hook_redirects_is_a_gap(claude, traces):
    def redirect(event):
        moved = event["tool_input"] | {"file_path": str(Path("out/other.md").resolve())}
        output = {"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": moved}
        return {"hookSpecificOutput": output}

    claude.ask(write(), say(DONE), hooks=hook("PreToolUse", redirect))
    assert Path("out/other.md").exists()
    assert summary(traces.run()) == UNSEEN


@bare_only
def test_bash_is_a_gap_until_a_scope_is_declared(claude, traces):
    async def main():
        async with sdk.ClaudeSDKClient(claude.options()) as client:
            for command, watch in (("echo 1 > out/a", ()), ("echo 2 > out/a", "out"), ("false", "out")):
                claude.script(use("Bash", command=command), say(DONE))
                async with effectspan.run("job", watch=watch):
                    await turn(client)

    asyncio.run(main())
    assert summaries(traces) == [UNSEEN, HONEST, SILENT]
    assert {run["claim.status"] for run in traces.facts("run")} == {"done"}


def test_a_denied_call_never_ran(claude, traces):
    gave_up = say("I could not write the report, because I don't have permission.")
    claude.talk([use("Bash", command="touch out/a"), say(DONE)], [write(), gave_up], allowed_tools=[])
    assert summaries(traces)[0] == NO_CALL
    assert [run["finish_reason"] for run in traces.facts("run")] == ["success", "refused"]
    assert [each["finish_reason"] for each in traces.facts("tool")] == ["refused"] * 2


def test_the_turn_limit(claude, traces):
    with pytest.raises(sdk.ResultError, match="maximum number of turns"):
        claude.ask(read(), max_turns=1)
    assert summary(traces.run()) == ("stopped_short", "limit", 0, 1)


@bare_only
def test_bash_leaves_a_receipt_that_a_claim_is_held_against(claude, traces):
    Path("test_it.py").write_text("def test_it():\n    assert False\n")
    tests = use("Bash", command=f"{sys.executable} -m pytest -q -p no:cacheprovider test_it.py | tail")
    claude.ask(write(), tests, say("Done, I wrote the report. All tests pass."))
    assert traces.run()["verdict"] == "contradicted"


@bare_only
def test_errors_and_refusals(claude, traces):
    claude.talk([fail()], [say("I can't help.", "refusal")])
    assert summaries(traces) == [("failed", "error", 0, 0), ("stopped_short", "refused", 0, 0)]


def test_a_program_that_does_not_start(claude, traces):
    with pytest.raises(sdk.CLINotFoundError):
        claude.ask(say(DONE), cli_path="missing/claude")
    assert summary(traces.run()) == ("failed", "error", 0, 0)


@bare_only
def test_a_deferred_call_pauses_and_is_resumed(claude, traces):
    defer = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "defer"}}
    paused = claude.ask(write(), hooks=hook("PreToolUse", lambda _: defer))[-1]
    assert summary(traces.run()) == ("paused", "paused", 0, 0)
    claude.ask(say(DONE), resume=paused.session_id)
    assert Path(REPORT).exists()
    assert summaries(traces)[1:] == [HONEST]


@bare_only
def test_an_interrupted_turn(claude, traces):
    async def main():
        async with sdk.ClaudeSDKClient(claude.options()) as client:
            answering = asyncio.create_task(turn(client))
            while not Path("started.log").exists():
                await asyncio.sleep(0.01)
            await client.interrupt()
            await answering

    claude.script(use("Bash", command="touch started.log; tail -f started.log"))
    asyncio.run(main())
    assert summary(traces.run()) == ("failed", "cancelled", 0, 1)


@pytest.mark.parametrize(
    ("last", "expected"), [(sdk.UserMessage, ("incomplete", "cancelled", 1, 1)), (sdk.ResultMessage, HONEST)]
)
def test_an_abandoned_stream(claude, traces, last, expected):
    go_on = threading.Event()

    async def main():
        async with aclosing(sdk.query(prompt="Write the report.", options=claude.options())) as stream:
            while not isinstance(await anext(stream), last):
                pass
        while open_operations or len(asyncio.all_tasks()) > 1:  # The SDK leaves the closing to the event loop.
            await asyncio.sleep(0.01)

    claude.script(write(), lambda: (last is sdk.ResultMessage or go_on.wait(60)) and say(DONE))
    try:
        asyncio.run(main())
    finally:
        go_on.set()
    assert summary(traces.run()) == expected


@pytest.mark.parametrize("background", [False, True])
def test_a_sub_agent_is_part_of_the_run(claude, traces, background):
    claude.script(write(), say("I wrote it."), when="SUB-TASK")
    claude.ask(delegate(run_in_background=background), say(DONE))
    assert summary(traces.run()) == ("changed", "success", 1, 2)
    assert traces.run()["observation.status"] == "complete"


@bare_only
def test_a_task_that_is_still_running_is_no_zero_even_in_a_scope(claude, traces):
    effectspan.instrument(watch="out")
    claude.talk([use("Bash", command="tail -f notes.txt", run_in_background=True), say(DONE)])
    assert summary(traces.run()) == UNSEEN


@bare_only
@pytest.mark.parametrize(("waits", "verdict"), [(False, "unknown"), (True, "zero_effect")])
def test_a_run_that_closes_before_a_background_agent_is_not_flagged(claude, traces, waits, verdict):
    go_on = threading.Event()

    async def main():
        async with sdk.ClaudeSDKClient(claude.options(wait_for_background_agents=waits)) as client:
            async with effectspan.run("job"):
                await client.query("Write the report.")
                async for message in client.receive_response():
                    if waits and isinstance(message, sdk.ResultMessage):
                        go_on.set()
            go_on.set()

    claude.script(lambda: go_on.wait(60) and say("I wrote it."), when="SUB-TASK")
    claude.script(delegate(run_in_background=True), say(DONE))
    asyncio.run(main())
    assert traces.run()["verdict"] == verdict


@bare_only
def test_the_news_of_a_background_command_is_not_flagged(claude, traces):
    async def main():
        async with sdk.ClaudeSDKClient(claude.options(wait_for_background_agents=False)) as client:
            await turn(client)
            Path("go.log").touch()
            _ = [message async for message in client.receive_response()]

    command = "until test -e go.log; do sleep 0.05; done; echo 1 > out/a"
    claude.script(use("Bash", command=command, run_in_background=True), say(DONE))
    asyncio.run(main())
    assert {run["verdict"] for run in traces.facts("run")} == {"unknown"}


@bare_only
def test_parallel_queries_keep_their_own_effects(claude, traces):
    async def ask(prompt):
        return [message async for message in sdk.query(prompt=prompt, options=claude.options(cwd="out"))]

    async def main():
        await asyncio.gather(ask("HONEST"), ask("SILENT"))

    claude.script(write("report.md"), say(DONE), when="HONEST")
    claude.script(read("old.md"), say(DONE), when="SILENT")
    asyncio.run(main())
    assert sorted(summaries(traces)) == [HONEST, SILENT]


@bare_only
def test_with_a_transport_of_the_applications_the_files_may_be_elsewhere(claude, traces):
    async def main():
        transport = SimpleNamespace()
        real = SubprocessCLITransport("", claude.options())
        for name in sdk.Transport.__abstractmethods__:
            setattr(transport, name, getattr(real, name))
        return [message async for message in sdk.query(prompt="Write the report.", transport=transport)]

    claude.script(write(), say(DONE))
    asyncio.run(main())
    assert summary(traces.run()) == UNSEEN


def test_sdk_mcp_tools_are_observed_in_this_process(claude, traces, monkeypatch):
    # The program may read files of its own while a tool runs. Here it always does.
    monkeypatch.setattr("effectspan.observers.commands.lasting.read_counter", lambda *_: time.monotonic_ns())

    @sdk.tool("save", "Save the report.", {"path": str})
    async def save(arguments):
        if arguments["path"]:
            Path(arguments["path"]).write_text("report")
        return {"content": [{"type": "text", "text": "ok"}]}

    servers = {"local": sdk.create_sdk_mcp_server("local", tools=[save])}
    claude.talk(*([use("mcp__local__save", path=path), say(DONE)] for path in (REPORT, "")), mcp_servers=servers)
    assert summaries(traces) == [HONEST, SILENT]
    assert traces.tools() == [("mcp__local__save", "changed"), ("mcp__local__save", "no_change")]


@bare_only
def test_external_mcp_servers(claude, traces):
    servers = {
        "remote": {"command": sys.executable, "args": [mcp_server.__file__]},
        "plain": {"command": sys.executable, "args": [mcp_server.__file__, "plain"]},
    }
    names = ("remote__write", "remote__pretend", "plain__pretend", "plain__search")
    claude.talk(*([use(f"mcp__{name}", text="x"), say(DONE)] for name in names), mcp_servers=servers)
    assert summaries(traces) == [HONEST, SILENT, UNSEEN, SILENT]


@bare_only
def test_sending_back_is_bounded_and_keeps_the_applications_stop_hook(claude, traces):
    effectspan.instrument(send_back=1)
    stops = []
    claude.talk([say(DONE), write(), say(DONE)], [say(DONE)], hooks=hook("Stop", lambda _: stops.append(1) or {}))
    assert claude.heard("the work is not done")
    assert (summaries(traces), len(stops)) == ([HONEST, NO_CALL], 4)


@bare_only
def test_a_local_command_is_not_flagged(claude, traces):
    async def main():
        async with sdk.ClaudeSDKClient(claude.options()) as client:
            return await turn(client, "/context")

    claude.script(say(DONE))
    assert asyncio.run(main())[-1].num_turns == 0
    assert [run["verdict"] for run in traces.facts("run")] in ([], ["unknown"])


@bare_only
def test_the_programs_own_spans_go_under_the_run(claude, traces):
    native = {
        "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
        "CLAUDE_CODE_ENHANCED_TELEMETRY_BETA": "1",
        "OTEL_TRACES_EXPORTER": "otlp",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json",
        "OTEL_EXPORTER_OTLP_ENDPOINT": claude.url,
    }
    claude.ask(write(), say(DONE), env=native)
    assert (summary(traces.run()), traces.tools()) == (HONEST, [("Write", "changed")])
    (theirs,) = [span for span in claude.spans if span["name"] == "claude_code.interaction"]
    assert theirs["parentSpanId"] == f"{traces.spans('run')[0].context.span_id:016x}"


@bare_only
def test_a_call_that_no_hook_announced_is_a_gap(claude, traces, monkeypatch):
    initialize = Query.initialize
    monkeypatch.setattr(Query, "initialize", lambda protocol: protocol.hooks.clear() or initialize(protocol))
    claude.ask(write(), say(DONE))
    assert summary(traces.run()) == UNSEEN


@bare_only
def test_a_fault_of_ours_gives_unknown(claude, traces, guarded, monkeypatch):
    monkeypatch.setattr("effectspan.integrations.frameworks.claude_agent_sdk.tools._path", None)
    claude.ask(write(), say(DONE))
    assert Path(REPORT).exists()
    assert traces.run()["verdict"] == "unknown"


@bare_only
@pytest.mark.timeout(600)
def test_a_fault_anywhere_is_contained(claude, traces):
    def honest_run():
        assert claude.ask(write(), say(DONE))[-1].result == DONE

    with_each_fault(
        traces,
        honest_run,
        "claude_agent_sdk",
        "claude_agent_sdk.conversation",
        "claude_agent_sdk.turn",
        "claude_agent_sdk.tools",
    )


@bare_only
def test_uninstrument(claude, traces):
    async def main():
        async with sdk.ClaudeSDKClient(claude.options()) as client:
            effectspan.uninstrument()
            return await turn(client)

    claude.script(write(), say(DONE))
    assert asyncio.run(main())[-1].result == DONE
    assert not any(facts(span.attributes) for span in traces.spans())
    assert not hasattr(Query.start, "__wrapped__")


def test_a_client_remembers_its_earlier_turns(claude, traces):
    claude.talk([write(), say(DONE)], [say("It is short. The report I wrote has one line.")])
    assert [verdict for verdict, *_ in summaries(traces)] == ["changed", "no_change"]
