"""The real Claude Code program, as the Claude Agent SDK bundles it, with our hooks installed."""

import json
import os
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.anthropic_stub import AnthropicStub, forget_claude_variables, say, use
from tests.support.commands import COMMIT_ALL, effectspan, sh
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

        turn.stub, turn.home = stub, tmp_path / "home"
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


def test_a_background_sub_agent_is_part_of_the_turn(claude, work):
    def write_once_the_parent_has_stopped():
        eventually(lambda: sum("SIDE-TASK" not in str(each["messages"][0]) for each in claude.stub.requests) > 1)
        time.sleep(2)
        return use("Write", file_path=str(work / "report.md"), content="Total")

    claude.stub.script(write_once_the_parent_has_stopped, say("Written."), when="SIDE-TASK")
    start = use("Agent", description="write", prompt="SIDE-TASK", run_in_background=True)
    run = claude(start, say("A sub-agent is working on it."), DONE)
    assert (run["verdict"], run["claim.status"], run["tool_call.count"]) == ("changed", "done", 2)


def test_another_stop_hook_sends_it_back_within_the_turn(claude, work):
    gate = {"type": "command", "command": "test -f report.md || { echo 'no report' >&2; exit 2; }"}
    (work / ".claude").mkdir()
    (work / ".claude/settings.json").write_text(json.dumps({"hooks": {"Stop": [{"hooks": [gate]}]}}))
    run = claude(DONE, use("Write", file_path=str(work / "report.md"), content="Total"), DONE)
    assert run["verdict"] == "changed"


def test_a_message_that_is_sent_mid_turn_does_not_end_it(claude, work):
    effectspan("hook", "install")
    command = [CLAUDE, "-p", "--allowedTools", "Write,Read", "--verbose"]
    command += ["--input-format", "stream-json", "--output-format", "stream-json"]
    environment = os.environ | claude.stub.environment(claude.home)
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as agent:

        def send(text):
            print(json.dumps({"type": "user", "message": {"role": "user", "content": text}}), file=agent.stdin)
            agent.stdin.flush()

        def interject():
            send("Keep it short.")
            time.sleep(1)
            return use("Write", file_path=str(work / "report.md"), content="Total")

        claude.stub.script(interject, DONE)
        send("Write the report.")
        assert any(json.loads(line)["type"] == "result" for line in agent.stdout)
        agent.communicate()
    assert claude.stub.heard("Keep it short.")
    assert [facts(run.attributes)["verdict"] for run in latest_runs()] == ["changed"]


def test_an_edit_in_a_work_tree_that_it_enters_is_work(claude, work):
    sh(f"git init -q && {COMMIT_ALL}")
    report = work / ".claude/worktrees/job/report.md"
    write = use("Write", file_path=str(report), content="Total")
    run = claude(use("EnterWorktree", name="job"), write, DONE, options=["--permission-mode", "acceptEdits"])
    assert (run["verdict"], run["artifact.uris"]) == ("changed", [report.as_uri()])


@pytest.mark.parametrize("place", ["settings", "shell"])
def test_its_verdict_reaches_the_endpoint_that_it_hides_from_hooks(claude, monkeypatch, place):
    variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": claude.stub.url, "OTEL_EXPORTER_OTLP_HEADERS": "x-key=private"}
    if place == "settings":
        (claude.home / ".claude").mkdir(parents=True)
        (claude.home / ".claude/settings.json").write_text(json.dumps({"env": variables}))
    else:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
    assert claude(DONE)["verdict"] == "zero_effect"
    eventually(lambda: any(b"zero_effect" in body and key == "private" for key, body in claude.stub.exports))
    assert "private" not in Path(".claude/settings.local.json").read_text()
