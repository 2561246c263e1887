"""Starting and stopping, with every framework and instrumentation installed."""

import asyncio
import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import effectspan
from effectspan.integrations import instrumentor
from effectspan.integrations.supported import FRAMEWORKS, distrusted
from tests.support.frameworks import DONE
from tests.support.model_server import call, say

SETUPS = ("bare",)

PROGRAM = """
import agents
from langchain.agents import create_agent
from pydantic_ai import Agent

def write_report(text: str) -> str:
    "Write the report."
    return "ok"

agents.set_trace_processors([])
agents.Runner.run_sync(agents.Agent("one", model="scripted", tools=[agents.function_tool(write_report)]), "Go.")
create_agent("openai:scripted", [write_report], name="two").invoke({"messages": ["Go."]})
Agent("openai-chat:scripted", name="three", tools=[write_report]).run_sync("Go.")
"""


def test_under_opentelemetry_instrument_the_program_needs_no_change(model):
    """It also switches on all three of LangChain's instrumentations at once."""
    model.script(*3 * [call("write_report", text="x"), say(DONE)])
    environment = os.environ | {
        "OTEL_TRACES_EXPORTER": "console",
        "OTEL_METRICS_EXPORTER": "none",
        "OTEL_LOGS_EXPORTER": "none",
        "OTEL_PYTHON_DISABLED_INSTRUMENTATIONS": "openai_agents,google_adk,smolagents,claude_agent_sdk",
    }
    command = [Path(sys.executable).with_name("opentelemetry-instrument"), sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    ours = [
        line.partition(" is flagged as zero_effect")[0] for line in done.stderr.splitlines() if "effectspan" in line
    ]
    assert (done.returncode, ours) == (0, ["effectspan: one", "effectspan: two", "effectspan: three"]), done.stderr
    spans = [span["attributes"] for span in json.loads("[" + done.stdout.replace("}\n{", "},{") + "]")]
    judged = [(span["gen_ai.work.name"], span["gen_ai.work.verdict"]) for span in spans if "gen_ai.work.level" in span]
    assert sorted(judged) == [
        ("one", "zero_effect"),
        ("three", "zero_effect"),
        ("two", "zero_effect"),
        *3 * [("write_report", "no_change")],
    ]


def test_every_framework_is_hooked_and_then_restored():
    installed = [framework for framework in FRAMEWORKS.values() if framework.installed_version()]
    assert len(installed) == len(FRAMEWORKS) - 1  # CrewAI has an environment of its own.
    effectspan.uninstrument()
    for framework in installed:
        import_module(framework.import_name)
    effectspan.instrument()
    patched = [
        (each.owner, each.name, vars(each.owner).get(each.name)) for each in instrumentor._hooks._patches.wrapped
    ]
    assert not distrusted
    assert all(f"effectspan.integrations.frameworks.{framework.name}" in sys.modules for framework in installed)
    effectspan.uninstrument()
    assert len(patched) > len(installed)
    assert not [(owner, name) for owner, name, ours in patched if ours and vars(owner).get(name) is ours]


def test_a_call_through_an_unsupported_mcp_is_a_gap_for_any_tool(monkeypatch):
    from mcp import Client
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("remote")
    server.add_tool(lambda: "ok", name="send")

    async def agent():
        async with Client(server) as client, effectspan.run("nightly") as run:
            await effectspan.tool(client.call_tool)("send")
        return run

    effectspan.uninstrument()
    monkeypatch.setattr("effectspan.integrations.frameworks.mcp.client.install", lambda _: import_module("mcp.gone"))
    effectspan.instrument()
    run = asyncio.run(agent())
    effectspan.uninstrument()
    assert run.verdict == "unknown"
    assert "has no mcp.gone" in run.attributes["gen_ai.work.explanation"]
