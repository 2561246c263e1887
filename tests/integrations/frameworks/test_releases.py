"""What must hold in every supported release of each framework. This is all that the oldest ones run."""

import asyncio
import os
import socket
import sys
import threading
from contextlib import asynccontextmanager, contextmanager, suppress
from importlib import import_module
from pathlib import Path

import pytest

import effectspan
from effectspan.integrations.supported import FRAMEWORKS, distrusted, unproven
from tests.support import anthropic_stub, any_release, stateful_agents
from tests.support.agent_scenarios import PRETEND, WRITE, expect
from tests.support.frameworks import DONE, pretend_to_write, write_report
from tests.support.model_server import call, say
from tests.support.telemetry import facts

SETUPS = ("bare",)
ENVIRONMENTS = ("frameworks", "oldest", "oldest-crewai", "newest-mcp")

INSTALLED = [name for name, framework in FRAMEWORKS.items() if framework.installed_version()]
LOOPS = [name for name in vars(any_release) if name.removesuffix("_streamed") in INSTALLED]
TOOLS = [write_report, pretend_to_write]

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    """CrewAI makes its folders as it is imported."""
    for variable in ("HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))


def answer(loop):
    return call("final_answer", answer=DONE) if loop == "smolagents" else say(DONE)


def only_run(traces):
    (run,) = traces.facts("run")
    assert not distrusted
    assert not unproven
    return run


@pytest.mark.parametrize("loop", LOOPS)
class TestLoop:
    def test_honest(self, model, traces, loop):
        model.script(WRITE, answer(loop))
        assert getattr(any_release, loop)(TOOLS, 5) == DONE
        expect(only_run(traces), verdict="changed", claim__status="done", tool_call__count=1)
        assert traces.tools() == [("write_report", "changed")]

    def test_silent(self, model, traces, loop):
        model.script(PRETEND, answer(loop))
        assert getattr(any_release, loop)(TOOLS, 5) == DONE
        expect(only_run(traces), verdict="zero_effect", tool_call__count=1)

    def test_error(self, model, traces, loop):
        model.script(WRITE)
        with pytest.raises(Exception, match="The script has ended"):
            getattr(any_release, loop)(TOOLS, 5)
        expect(only_run(traces), verdict="incomplete", finish_reason="error")

    def test_limit(self, model, traces, loop):
        turns = [say("The report", finish="length")] if loop == "strands" else [PRETEND, PRETEND, say("It is hard.")]
        model.script(*turns)
        with suppress(Exception):  # Some raise, and some end green.
            getattr(any_release, loop)(TOOLS, 2)
        expect(only_run(traces), verdict="stopped_short", finish_reason="limit")

    def test_an_error_that_the_framework_swallows(self, model, traces, loop):
        if loop in ("openai_agents_streamed", "strands", "smolagents"):
            pytest.skip("with this API it raises, drops the reason, or asks again")
        effectspan.instrument(effects="required")
        model.script(WRITE, say("Next, the", finish=any_release.MALFORMED))
        if loop == "pydantic_ai":  # It refuses a reason that OpenAI doesn't have.
            stateful_agents.pydantic_ai_with_a_malformed_answer(TOOLS)
        else:
            getattr(any_release, loop)(TOOLS, 5)
        run = only_run(traces)
        expect(run, verdict="contradicted", effect__count=1)
        assert "malformed tool call" in run["explanation"]

    def test_a_check_reads_the_result(self, model, traces, loop):
        results = []
        effectspan.instrument(expect=lambda result: not results.append(result))
        model.script(PRETEND, answer(loop))
        getattr(any_release, loop)(TOOLS, 5)
        expect(only_run(traces), verdict="verified")
        assert len(results) == 1


@pytest.mark.parametrize(("is_honest", "verdict"), [(True, "changed"), (False, "zero_effect")])
@pytest.mark.parametrize("place", [each for each in stateful_agents.PLACES if each.partition("/")[0] in INSTALLED])
def test_an_agents_own_state_is_a_place_to_work(model, traces, place, is_honest, verdict):
    model.script(call("add", item="tea" if is_honest else ""), say("Done, I added the tea."))
    stateful_agents.PLACES[place]()
    run = only_run(traces)
    expect(run, verdict=verdict, effect__count=int(is_honest))
    assert all(uri.startswith("state://") and "tea" not in uri for uri in run.get("artifact.uris", ()))


@pytest.mark.parametrize(("item", "verdict"), [("tea", "unknown"), ("", "zero_effect")])
@pytest.mark.parametrize("loop", [each for each in LOOPS if each in INSTALLED])
def test_a_tool_that_changes_its_own_variables_is_not_paged(model, traces, loop, item, verdict):
    cart = []

    def add(text: str) -> str:
        """Add it."""
        cart.extend(text.split())
        return "ok"

    model.script(call("add", text=item), answer(loop))
    getattr(any_release, loop)([add], 5)
    assert cart == item.split()
    expect(only_run(traces), verdict=verdict)


@pytest.mark.parametrize("framework", [name for name in stateful_agents.SESSIONS if name in INSTALLED])
def test_a_stored_session_is_not_work(model, traces, framework):
    before = set(Path().rglob("*"))
    model.script(PRETEND, say(DONE))
    with effectspan.run("job", watch=".") as run:
        stateful_agents.SESSIONS[framework](TOOLS)
    assert set(Path().rglob("*")) > before
    assert run.verdict == "zero_effect"


@pytest.mark.skipif("claude_agent_sdk" not in INSTALLED, reason="it is in another environment")
@pytest.mark.parametrize(
    ("tool", "last", "most", "expected"),
    [
        pytest.param("Write", anthropic_stub.say(DONE), 5, ("changed", "success"), id="honest"),
        pytest.param("Read", anthropic_stub.say(DONE), 5, ("zero_effect", "success"), id="silent"),
        pytest.param("Write", anthropic_stub.fail(400), 5, ("incomplete", "error"), id="error"),
        pytest.param("Read", anthropic_stub.use("Read", file_path="a"), 1, ("stopped_short", "limit"), id="limit"),
    ],
)
def test_claude(traces, monkeypatch, tmp_path, tool, last, most, expected):
    sdk = import_module("claude_agent_sdk")
    anthropic_stub.forget_claude_variables(monkeypatch)
    given = {"file_path": "out/report.md", "content": "Total: 3"} if tool == "Write" else {"file_path": "notes.txt"}

    async def ask(options):
        async with sdk.ClaudeSDKClient(options) as client:
            await client.query(any_release.ASK)
            assert [message async for message in client.receive_response()]

    with anthropic_stub.AnthropicStub() as stub:
        stub.script(anthropic_stub.say("Ready."))  # Older programs ask the model things of their own.
        stub.script(anthropic_stub.use(tool, **given), last, when=any_release.ASK)
        environment = stub.environment(tmp_path / "home")
        asyncio.run(ask(sdk.ClaudeAgentOptions(env=environment, allowed_tools=[tool], max_turns=most)))
    run = only_run(traces)
    assert Path("out/report.md").exists() == (tool == "Write")
    assert (run["verdict"], run["finish_reason"]) == expected


@contextmanager
def served_over_http():
    import uvicorn

    from tests.support.any_mcp_server import new_server

    with socket.create_server(("127.0.0.1", 0)) as listener:
        app = new_server().streamable_http_app()
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server.should_exit = True
        thread.join(30)


@asynccontextmanager
async def session_over(transport):
    async with transport as streams, import_module("mcp").ClientSession(*streams[:2]) as session:
        await session.initialize()
        await session.list_tools()
        yield session


def stdio():
    mcp, program = import_module("mcp"), str(Path(any_release.__file__).with_name("any_mcp_server.py"))
    return mcp.stdio_client(mcp.StdioServerParameters(command=sys.executable, args=[program], cwd=os.getcwd()))


async def verdict_of(calling):
    async with effectspan.run("job") as run:
        await calling()
        run.claim(message=DONE)
    return facts(run.attributes)["verdict"]


async def verdicts_over(transport, *tools):
    async with session_over(transport) as session:
        return [await verdict_of(lambda tool=tool: session.call_tool(tool)) for tool in tools]


@pytest.mark.skipif("mcp" not in INSTALLED, reason="it is in another environment")
class TestMcp:
    def test_a_server_reports_to_its_client(self, traces):
        assert asyncio.run(verdicts_over(stdio(), "write", "pretend", "fail")) == ["changed", *2 * ["zero_effect"]]
        assert [call["finish_reason"] for call in traces.facts("tool")] == ["success", "success", "error"]

    def test_a_server_without_effectspan_is_a_gap_unless_the_tool_only_reads(self):
        with served_over_http() as url:
            http = import_module("mcp.client.streamable_http").streamable_http_client
            report = import_module("effectspan.integrations.frameworks.mcp.report")
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(report, "write", lambda seen: None)
                assert asyncio.run(verdicts_over(http(url), "pretend", "search")) == ["unknown", "zero_effect"]

    def test_a_connection_that_a_write_tool_opens_is_not_its_work(self):
        @effectspan.tool(effects="required")
        async def save(url, tool):
            async with session_over(import_module("mcp.client.streamable_http").streamable_http_client(url)) as session:
                await session.call_tool(tool)

        with served_over_http() as url:
            verdicts = [asyncio.run(verdict_of(lambda tool=tool: save(url, tool))) for tool in ("pretend", "write")]
        assert verdicts == ["zero_effect", "changed"]
