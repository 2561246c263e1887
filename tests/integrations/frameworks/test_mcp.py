import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest
import uvicorn
from mcp import Client, ClientSession, MCPError, StdioServerParameters, stdio_client, types
from mcp.server.mcpserver import MCPServer
from mcp.server.runner import ServerRunner

import effectspan
from effectspan.context.operations import open_operations
from tests.support import local_mcp_server, mcp_server
from tests.support.frameworks import DONE, EFFECTSPAN_FIRST
from tests.support.injection import with_each_fault
from tests.support.model_server import call, say
from tests.support.telemetry import facts

SETUPS = ("native", "native:first")  # The SDK's own spans are always on.

KEY = "effectspan/report"
once = pytest.mark.skipif(EFFECTSPAN_FIRST, reason="slow, and the order of set-up makes no difference to it")
pytestmark = pytest.mark.timeout(60)


@pytest.fixture(scope="module")
def url():
    """A streamable HTTP server, in a thread of this process."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        app = mcp_server.new_server().streamable_http_app()
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server.should_exit = True
        thread.join(30)


@pytest.fixture(params=["memory", "http-legacy"] if EFFECTSPAN_FIRST else ["memory-legacy", "http"])
def connect(request, url):
    transport, _, mode = request.param.partition("-")
    return lambda: Client(url if transport == "http" else mcp_server.new_server(), mode=mode or "auto")


def stdio(*arguments):
    return StdioServerParameters(command=sys.executable, args=[mcp_server.__file__, *arguments], cwd=os.getcwd())


async def judged(client, *calls, **declaration):
    """The facts of a run that makes the calls and says that it is done."""
    async with effectspan.run("job", **declaration) as run:
        for name, arguments in calls:
            with suppress(MCPError):
                await client.call_tool(name, arguments)
        run.claim(message=DONE)
    return facts(run.attributes)


def judge(connect, *calls, **declaration):
    async def main():
        async with connect() as client:
            await client.list_tools()
            return await judged(client, *calls, **declaration)

    return asyncio.run(main())


def summary(run):
    return run["verdict"], run["effect.count"], run["tool_call.count"], run["observation.status"]


WRITE, PRETEND, SHELL, SEARCH = ("write", {"text": "x"}), ("pretend", {}), ("shell", {}), ("search", {})


@pytest.mark.parametrize(
    ("calls", "declaration", "expected"),
    [
        pytest.param([WRITE], {}, ("changed", 1, 1, "complete"), id="honest"),
        pytest.param([PRETEND], {}, ("zero_effect", 0, 1, "complete"), id="silent"),
        pytest.param([], {}, ("zero_effect", 0, 0, "complete"), id="no call"),
        pytest.param([WRITE, ("write", {"text": "y"})], {}, ("changed", 1, 2, "complete"), id="one file twice"),
        pytest.param([WRITE, ("remove", {})], {}, ("zero_effect", 0, 2, "complete"), id="a temporary file"),
        pytest.param([SHELL], {}, ("changed", 1, 1, "partial"), id="the server's gap"),
        pytest.param([SHELL], {"watch": "out"}, ("changed", 1, 1, "complete"), id="a scope sees past the gap"),
        pytest.param([WRITE], {"watch": "out"}, ("changed", 1, 1, "complete"), id="watched and reported"),
        pytest.param([SEARCH], {}, ("zero_effect", 0, 1, "complete"), id="readOnlyHint"),
    ],
)
def test_the_run_counts_what_the_server_saw(connect, calls, declaration, expected):
    assert summary(judge(connect, *calls, **declaration)) == expected


def test_an_error_result_fails_the_call_and_its_effects_still_count(connect, traces):
    assert summary(judge(connect, ("write_and_fail", {}))) == ("changed", 1, 1, "complete")
    assert {(each["finish_reason"], each["verdict"]) for each in traces.facts("tool")} == {("error", "incomplete")}


@pytest.mark.parametrize("transport", ["memory", "http"])
def test_a_call_that_pauses_for_input_counts_once(url, traces, transport):
    run = judge(lambda: Client(url if transport == "http" else mcp_server.new_server()), ("ask_then_write", {}))
    assert summary(run) == ("changed", 1, 1, "complete")
    assert {each["verdict"] for each in traces.facts("tool")} == {"paused", "changed"}


def test_a_protocol_error_brings_no_report(url):
    assert summary(judge(lambda: Client(url), ("protocol_error", {}))) == ("unknown", 0, 1, "partial")


def test_the_result_is_unchanged_but_for_the_report(connect):
    async def main():
        async with connect() as client:
            return await client.call_tool("with_meta", {"meta": {"mine": 1, KEY: "forged"}})

    result = asyncio.run(main())
    assert (result.content[0].text, result.meta["mine"]) == ("ok", 1)
    assert result.meta[KEY] == {"version": 1, "effects": [], "gaps": []}


def test_the_servers_own_span_has_its_facts_in_the_runs_trace(url, traces):
    judge(lambda: Client(url), WRITE)
    served, asked = traces.spans("tool")
    assert (served.name, served.instrumentation_scope.name) == ("tools/call write", "mcp-python-sdk")
    assert facts(served.attributes)["artifact.uris"] == facts(asked.attributes)["artifact.uris"]
    assert served.context.trace_id == traces.spans("run")[0].context.trace_id


def test_in_memory_one_call_has_one_judged_span_even_with_the_decorator(traces):
    server = MCPServer("reports")
    server.tool(name="save")(effectspan.tool(lambda: "ok", name="save", effects="required"))
    assert summary(judge(lambda: Client(server), ("save", {}))) == ("zero_effect", 0, 1, "complete")
    assert traces.tools() == [("save", "zero_effect")]


@pytest.mark.parametrize("watch", [(), "out"])
def test_parallel_runs_on_a_session_in_another_task_keep_their_own_effects(connect, watch):
    async def main():
        async with connect() as client:
            return await asyncio.gather(judged(client, WRITE, watch=watch), judged(client, PRETEND, watch=watch))

    honest, silent = asyncio.run(main())
    assert summary(honest) == ("changed", 1, 1, "complete")
    assert summary(silent)[:2] in [("zero_effect", 0), ("unknown", 0)][: 2 if watch else 1]


def test_a_cancelled_call(connect, traces):
    async def main():
        async with connect() as client:
            running = asyncio.create_task(judged(client, ("hang", {})))
            while not Path("started.log").exists():
                await asyncio.sleep(0.01)
            running.cancel()
            with pytest.raises(asyncio.CancelledError):
                await running
        while open_operations:
            await asyncio.sleep(0.01)

    asyncio.run(main())
    assert {each["finish_reason"] for each in traces.facts("run") + traces.facts("tool")} == {"cancelled"}


def test_a_raw_request_counts_too(url):
    async def main():
        async with Client(url) as client, effectspan.run("job") as run:
            request = types.CallToolRequest(params=types.CallToolRequestParams(name="write", arguments={"text": "x"}))
            await client.session.send_request(request, types.CallToolResult)
        return facts(run.attributes)

    assert summary(asyncio.run(main())) == ("changed", 1, 1, "complete")


@pytest.mark.parametrize("transport", ["http", "http-legacy", pytest.param("stdio", marks=once)])
def test_connecting_inside_a_tool_call_is_one_call_with_no_gap(url, transport):
    @effectspan.tool
    async def publish():
        async with Client(stdio() if transport == "stdio" else url, mode=transport[5:] or "auto") as client:
            await client.call_tool("pretend", {})

    with effectspan.run("job") as run:
        asyncio.run(publish())
    assert summary(facts(run.attributes)) == ("zero_effect", 0, 1, "complete")


@asynccontextmanager
async def session_of(parameters):
    async with stdio_client(parameters) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield session


@once
def test_stdio(tmp_path, traces):
    async def main():
        async with session_of(stdio(str(tmp_path / "store"))) as session:
            return [summary(await judged(session, each)) for each in (WRITE, PRETEND, SHELL)]

    assert asyncio.run(main()) == [
        ("changed", 1, 1, "complete"),
        ("zero_effect", 0, 1, "complete"),
        ("changed", 1, 1, "partial"),
    ]
    stored = "".join(path.read_text() for path in (tmp_path / "store").rglob("*.jsonl"))
    assert all(f"{span.context.trace_id:032x}" in stored for span in traces.spans("run"))


@once
def test_a_server_without_effectspan():
    async def main():
        async with session_of(stdio("plain")) as session:
            return [
                (await judged(session, SEARCH))["verdict"],  # The hint is learnt only after the call.
                (await judged(session, SEARCH, write_tools=["search"]))["verdict"],
                (await judged(session, PRETEND, read_tools=["pretend"]))["verdict"],
                (await judged(session, ("with_meta", {"meta": {KEY: {"version": 9}}})))["verdict"],
                (await judged(session, WRITE))["observation.gaps"],
            ]

    gaps = ("write ran on an MCP server that sent no report",)
    assert asyncio.run(main()) == ["zero_effect", "unknown", "zero_effect", "unknown", gaps]


@once
def test_a_stdio_server_writes_only_messages_to_its_output():
    opening = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": opening},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "write", "arguments": {"text": "x"}}},
    ]
    with subprocess.Popen(
        [sys.executable, mcp_server.__file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        server.stdin.write("".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in messages).encode())
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in range(2)]
        assert server.communicate()[0] == b""
    (effect,) = replies[1]["result"]["_meta"][KEY]["effects"]
    assert (effect["uri"], effect["change"]) == (Path("out/report.md").resolve().as_uri(), "created")


async def run_openai_agent(url):
    from agents import Agent, Runner, set_trace_processors
    from agents.mcp import MCPServerStreamableHttp

    set_trace_processors([])
    async with MCPServerStreamableHttp({"url": url}) as server:
        await Runner.run(Agent(name="reporter", mcp_servers=[server]), "Write the report.")


async def run_pydantic_ai_agent(url):
    from pydantic_ai import Agent
    from pydantic_ai.mcp import MCPToolset

    await Agent("openai-chat:scripted", name="reporter", toolsets=[MCPToolset(url)]).run("Write the report.")


@once
@pytest.mark.parametrize("run_agent", [run_openai_agent, run_pydantic_ai_agent])
@pytest.mark.parametrize(
    ("turn", "expected", "ending"),
    [
        (call("write", text="x"), ("changed", 1, 1, "complete"), "success"),
        (call("pretend"), ("zero_effect", 0, 1, "complete"), "success"),
        (call("write_and_fail"), ("changed", 1, 1, "complete"), "error"),
    ],
)
def test_a_frameworks_call_of_an_mcp_tool_is_one_call(url, model, traces, run_agent, turn, expected, ending):
    model.script(turn, say(DONE))
    asyncio.run(run_agent(url))
    assert [summary(run) for run in traces.facts("run")] == [expected]
    assert [each["finish_reason"] for each in traces.facts("tool")] == [ending] * 2  # the server's and the client's


def test_middleware_can_withhold_the_report():
    async def withhold(request, call_next):
        result = await call_next(request)
        if request.method == "tools/call":
            result.get("_meta", {}).pop(KEY, None)
        return result

    async def main():
        server = mcp_server.new_server()
        server.middleware.append(withhold)
        async with Client(server) as client:
            return await client.call_tool(*WRITE)

    assert KEY not in (asyncio.run(main()).meta or {})


def test_a_fault_of_ours_leaves_the_call_alone(url, guarded, monkeypatch):
    monkeypatch.setattr("effectspan.integrations.frameworks.mcp.report.read", None)
    assert judge(lambda: Client(url), WRITE)["verdict"] == "unknown"
    assert Path("out/report.md").read_text() == "x"


@once
def test_a_fault_anywhere_is_contained(connect, traces):
    with_each_fault(traces, lambda: judge(connect, WRITE), "mcp.client", "mcp.server", "mcp.request", "mcp.report")


def test_uninstrument(url, traces):
    async def main():
        async with Client(url) as client:
            return await client.call_tool(*WRITE)

    effectspan.uninstrument()
    assert KEY not in (asyncio.run(main()).meta or {})
    assert not traces.spans("tool")
    assert not hasattr(ServerRunner._compose_server_middleware, "__wrapped__")


@once
def test_a_local_server_with_no_effectspan_is_judged_by_its_files(tmp_path):
    server = StdioServerParameters(command=sys.executable, args=[local_mcp_server.__file__], cwd=os.getcwd())
    unnamed = str(tmp_path.parent / f"{tmp_path.name}-elsewhere").replace("/", "|")
    calls = [*(("write", {"path": path}) for path in ("report.md", "missing/report.md", "", unnamed)), ("send", {})]

    async def main():
        async with Client(server) as client:
            await client.list_tools()
            return [(await judged(client, each))["verdict"] for each in calls]

    assert asyncio.run(main()) == ["changed", "zero_effect", "zero_effect", "unknown", "unknown"]
