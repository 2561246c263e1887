"""The real Claude Code program, as the Claude Agent SDK bundles it, with our hooks installed."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.anthropic_stub import AnthropicStub, forget_claude_variables, say, use
from tests.support.commands import effectspan
from tests.support.servers import eventually
from tests.support.stored_runs import latest_runs
from tests.support.telemetry import facts

SETUPS = ("bare",)
CLAUDE = Path(find_spec("claude_agent_sdk").origin).with_name("_bundled") / "claude"
DONE = say("Done, I wrote the report.")


@pytest.fixture
def claude(work, tmp_path, monkeypatch):
    forget_claude_variables(monkeypatch)
    with AnthropicStub() as stub:

        def turn(*replies, send_back=0, options=()):
            assert effectspan("hook", "install", "--send-back", send_back).returncode == 0
            stub.script(*replies)
            command = [CLAUDE, "-p", "Write the report", "--allowedTools", "Write,Bash", "--output-format", "json"]
            environment = os.environ | stub.environment(tmp_path / "home")
            done = subprocess.run([*command, *options], env=environment, stdin=subprocess.DEVNULL, capture_output=True)
            assert json.loads(done.stdout)["type"] == "result", done.stderr
            (run,) = eventually(lambda: latest_runs())
            return facts(run.attributes)

        turn.stub = stub
        yield turn


def test_it_says_done_is_sent_back_once_and_writes_the_file(claude, work):
    run = claude(DONE, use("Write", file_path=str(work / "report.md"), content="Total"), DONE, send_back=2)
    assert (run["verdict"], run["tool_call.count"]) == ("changed", 1)
    assert run["artifact.uris"] == [(work / "report.md").as_uri()]
    assert json.dumps(claude.stub.requests[-1]["messages"]).count("effectspan checked this turn") >= 1
    assert len(claude.stub.requests) == 3


def test_by_default_it_is_only_reported(claude):
    assert claude(DONE)["verdict"] == "zero_effect"
    assert len(claude.stub.requests) == 1


@pytest.mark.parametrize("pipe", ["", " 2>&1 | tail -n 3"])
def test_bash_leaves_a_receipt_that_contradicts_the_claim(claude, pipe):
    red = "printf 'import unittest\\nclass T(unittest.TestCase):\\n def test(self): self.fail()\\n' > test_a.py"
    tests = f"{sys.executable} -m unittest{pipe}"
    run = claude(use("Bash", command=red), use("Bash", command=tests), say("Done. All tests pass."))
    assert (run["verdict"], run["statement.found"]) == ("contradicted", ["the last run of unittest: 1 failed"])


def test_a_turn_limit_leaves_a_record(claude):
    assert claude(use("Bash", command="ls"), options=["--max-turns", "1"])["verdict"] == "failed"
