"""The installed commands, given events as the agents write them. The real programs are in the frameworks' tests."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from effectspan.store.folder import Store
from tests.support.commands import effectspan, sh
from tests.support.servers import eventually
from tests.support.stored_runs import latest_runs
from tests.support.telemetry import assert_registered, facts


class Session:
    def __init__(self, *options):
        effectspan("hook", "install", "--settings", "../hooks.json", *options)
        self.hooks = json.loads(Path("../hooks.json").read_text())["hooks"]
        self.id = str(uuid.uuid4())

    def command(self, name):
        return self.hooks[name][0]["hooks"][0]["command"]

    def event(self, name, **fields):
        return json.dumps({"session_id": self.id, "cwd": os.getcwd(), "hook_event_name": name, **fields})

    def send(self, name, **fields):
        done = subprocess.run(
            self.command(name), shell=True, input=self.event(name, **fields), capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    def tool(self, name, given, script="true", response=None):
        call = {"tool_name": name, "tool_input": given, "tool_use_id": str(uuid.uuid4())}
        self.send("PreToolUse", **call)
        sh(script)
        self.send("PostToolUse", **call, tool_response=response or {"stdout": "", "stderr": ""})

    def stop(self, message, **fields):
        return self.send("Stop", last_assistant_message=message, **fields)


@pytest.fixture
def turn(work, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    sessions = []

    def begin(*options):
        sessions.append(Session(*options))
        sessions[-1].greeting = sessions[-1].send("UserPromptSubmit", prompt="a private request")
        return sessions[-1]

    yield begin
    for session in sessions:
        session.stop("")


def last_run():
    run = latest_runs()[0]
    assert_registered(run.attributes)
    return facts(run.attributes)


def test_by_default_a_silent_turn_is_only_reported(turn):
    reply = turn().stop("Done, I fixed it.")
    assert list(reply) == ["systemMessage"]
    assert (last_run()["verdict"], last_run()["name"]) == ("zero_effect", "claude-code")


def test_it_is_sent_back_at_most_so_many_times_and_then_flagged(turn):
    session = turn("--send-back", "2")
    replies = [session.stop("Done, I fixed it.") for _ in range(3)]
    assert [reply.get("decision") for reply in replies] == ["block", "block", None]
    assert "nothing changed" in replies[0]["reason"]
    assert [run.attributes["gen_ai.work.flagged"] for run in latest_runs()] == [True]


def test_each_tool_call_gets_its_own_effects_and_no_content_is_stored(turn):
    session = turn("--send-back", "1")
    session.tool("Read", {"file_path": "notes.txt"})
    session.tool("Bash", {"command": "echo private > a.txt"}, "echo private > a.txt")
    assert session.stop("Done, I wrote a.txt.") == {}
    assert (last_run()["verdict"], last_run()["tool_call.count"]) == ("changed", 2)
    shown = effectspan("show").stdout
    assert all(text in shown for text in ("tool Read  no_change", "tool Bash  changed", "echo *** > a.txt"))
    assert "private" not in Store.default().files()[0].read_text()


@pytest.mark.parametrize(
    ("name", "given", "verdict"),
    [
        ("Bash", {"command": "ls -la | head; git status 2> /dev/null"}, "zero_effect"),
        ("Write", {"file_path": "notes.txt"}, "zero_effect"),
        ("Bash", {"command": "gh pr create"}, "unknown"),
        ("Bash", {"command": "git add notes.txt"}, "unknown"),
        ("Edit", {"file_path": ".env"}, "unknown"),
        ("Bash", {"command": "echo x >> ~/.profile"}, "unknown"),
        ("Write", {"file_path": "../elsewhere"}, "unknown"),
        ("mcp__mail__send", {}, "unknown"),
    ],
)
def test_work_that_may_lie_outside_the_project_is_not_a_zero(turn, name, given, verdict):
    sh("git init -q; echo .env > .gitignore")
    session = turn()
    session.tool(name, given)
    session.stop("Done.")
    assert last_run()["verdict"] == verdict


def test_codex_is_held_to_the_output_of_its_tests(turn):
    session = turn("codex")
    session.tool("apply_patch", {"command": "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"}, "echo x > a.py")
    session.tool("Bash", {"command": "pytest | tail -n 1"}, response="=== 1 failed, 2 passed in 0.10s ===\n")
    assert "1 failed" in session.stop("Done. All tests pass.")["systemMessage"]
    assert (last_run()["verdict"], last_run()["name"]) == ("contradicted", "codex")


@pytest.mark.parametrize(
    ("output", "verdict"), [("=== 1 failed, 2 passed in 0.10s ===\n", "contradicted"), (None, "changed")]
)
def test_all_green_is_contradicted_only_by_a_red_run(turn, output, verdict):
    session = turn("codex")
    session.tool("apply_patch", {"command": "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"}, "echo x > a.py")
    if output:
        session.tool("Bash", {"command": "pytest"}, response=output)
    session.stop("Done. All green.")
    assert last_run()["verdict"] == verdict


@pytest.mark.parametrize(
    ("name", "fields", "verdict"),
    [
        ("Stop", {"last_assistant_message": "The notes hold one word."}, "no_change"),
        ("Stop", {"last_assistant_message": "I wrote the plan.", "permission_mode": "plan"}, "no_change"),
        ("Stop", {"last_assistant_message": "I will report back.", "background_tasks": [{}]}, "paused"),
        ("Stop", {"last_assistant_message": "Yes, all tests pass."}, "no_change"),
        ("Stop", {}, "unknown"),
        ("StopFailure", {}, "failed"),
        ("UserPromptSubmit", {}, "failed"),
    ],
)
def test_turns_that_are_never_sent_back(turn, name, fields, verdict):
    assert turn("--send-back", "1").send(name, **fields) == {}
    assert last_run()["verdict"] == verdict


def verdicts():
    return [run.attributes["gen_ai.work.verdict"] for run in reversed(latest_runs())]


def test_an_earlier_turn_excuses_a_mention_and_not_a_new_claim(turn):
    session = turn()
    session.tool("Write", {"file_path": "price.py"}, "echo 20 > price.py")
    session.stop("I set the rate to 20.")
    for prompt in ("What did you change?", "Now round it."):
        session.send("UserPromptSubmit", prompt=prompt)
        session.stop("I updated the rate in `price.py`.")
    assert verdicts() == ["changed", "no_change", "zero_effect"]


@pytest.mark.parametrize(("ends", "verdict"), [(True, "zero_effect"), (False, "unknown")])
def test_a_codex_sub_agent_is_part_of_its_parents_turn(turn, ends, verdict):
    session, child = turn("codex"), {"agent_id": "child", "turn_id": "other"}
    session.send("UserPromptSubmit", prompt="Proofread it.", **child)
    session.tool("multi_agent_v1wait_agent", {"targets": ["child"]})
    if ends:
        session.send("SubagentStop", **child)
    session.stop("Done, I wrote the report.")
    assert verdicts() == [verdict]


def test_calls_after_a_recorded_stop_are_still_watched(turn):
    Path("effectspan.toml").write_text('forbid = ["notes.txt"]')
    session = turn()
    session.stop("It is fine.")
    session.tool("Write", {"file_path": "notes.txt"}, "echo more >> notes.txt")
    session.stop("Done.", stop_hook_active=True)
    assert verdicts() == ["no_change", "forbidden_effect"]


def test_a_server_that_an_earlier_turn_started_holds_nothing_up(turn):
    session, tasks = turn(), [{"id": "b1", "type": "shell"}]
    session.tool("Bash", {"command": "serve"}, response={"backgroundTaskId": "b1"})
    session.stop("It is starting.", background_tasks=tasks)
    session.send("UserPromptSubmit", prompt="Fix the header.")
    session.stop("I fixed the header.", background_tasks=tasks)
    assert verdicts() == ["paused", "zero_effect"]


def test_what_changes_while_another_stop_hook_may_block_is_not_the_agents(turn):
    Path(".codex").mkdir()
    Path(".codex/hooks.json").write_text(json.dumps({"hooks": {"Stop": [{"hooks": [{"command": "true"}]}]}}))
    session = turn("codex")
    assert "zero_effect" in session.stop("Done, I fixed it.")["systemMessage"]
    Path("notes.txt").write_text("the user's own edit")
    Path(".codex/hooks.json").unlink()
    session.send("UserPromptSubmit", prompt="Next.")
    assert verdicts() == ["zero_effect"]


def test_a_turn_ends_when_the_agent_dies(work):
    session = Session()
    agent = "import subprocess, sys; subprocess.run(sys.argv[1], shell=True, input=sys.argv[2], text=True)"
    subprocess.run(
        [sys.executable, "-c", agent, session.command("UserPromptSubmit"), session.event("UserPromptSubmit")]
    )
    eventually(lambda: latest_runs())
    assert last_run()["finish_reason"] == "cancelled"


def test_a_bad_configuration_is_told_to_the_user_and_blocks_nothing(turn):
    Path("effectspan.toml").write_text("wach = 1")
    session = turn("--send-back", "1")
    assert "unknown key 'wach'" in session.greeting["systemMessage"]
    assert session.stop("Done.") == {}


@pytest.mark.parametrize("event", ["", "not JSON", '{"session_id": "../../x"'])
def test_a_fault_never_blocks(work, event):
    for name in ("UserPromptSubmit", "Stop"):
        done = effectspan("hook", "event", name, "job", "1", input=event)
        assert (done.returncode, done.stdout) == (0, "")


def test_a_job_summary_keeps_hostile_names_as_text(turn):
    session = turn()
    session.tool("Write", {}, "echo x > 'a|`<img src=x>'")
    session.stop("Done.")
    row = next(line for line in effectspan("show", "--format", "markdown").stdout.splitlines() if "<img" in line)
    assert row.count("|") == 3
    assert "<br>`` created  a" in row
