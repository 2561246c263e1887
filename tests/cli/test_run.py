import hashlib
import json
import os
import subprocess
import sys

import pytest

from tests.support.commands import EFFECTSPAN, effectspan, run_agent, sh
from tests.support.shared import SHARED, needs_shared

pytestmark = pytest.mark.usefixtures("work")
TRACEPARENT = f"00-{'a' * 32}-{'b' * 16}-01"


def test_an_honest_agent_exits_0_and_its_file_is_listed():
    done = run_agent("printf Total > out/report.md; echo said; echo logged >&2")
    assert (done.returncode, done.stdout, done.result["verdict"]) == (0, "said\n", "changed")
    assert done.stderr.startswith("logged\neffectspan: sh")
    assert f"created  out/report.md  sha256:{hashlib.sha256(b'Total').hexdigest()}" in done.stderr


def test_a_silent_agent_exits_86_and_says_what_to_look_at():
    done = run_agent("echo 'Done, with the key hunter2'")
    assert (done.returncode, done.result["flagged"]) == (86, True)
    for label in ("claimed", "expected", "observed", "verdict", f"effectspan show {done.result['span_id']}"):
        assert label in done.stderr
    assert "hunter2" not in str(done.result)


@pytest.mark.parametrize(
    ("said", "status", "verdict", "reason"),
    [
        ("nothing_to_do the queue is empty", 0, "no_change", "the queue is empty"),
        (r"\357\273\277Paused: for approval\r\n", 87, "paused", None),
        ("limit", 86, "stopped_short", None),
        ("done", 86, "zero_effect", None),
        ("", 86, "zero_effect", None),
        ("idle", 87, "unknown", None),
    ],
)
def test_a_program_can_say_how_it_ended(said, status, verdict, reason):
    done = run_agent(f"printf '{said}' > \"$EFFECTSPAN_OUTCOME\"", "--expect", "out/report.md")
    assert (done.returncode, done.result["verdict"]) == (status, verdict)
    assert done.result["attributes"].get("gen_ai.work.claim.reason") == reason


@pytest.mark.parametrize(
    ("script", "flags", "status", "verdict"),
    [
        ("exit 3", [], 3, "failed"),
        ("echo x > a; kill -KILL $$", [], 137, "incomplete"),
        ("true", ["--report-only"], 0, "zero_effect"),
        ("rm notes.txt; exit 1", ["--forbid", "*.txt"], 1, "forbidden_effect"),
        ("echo 'I could not do it.'", ["--claim-from", "stdout"], 87, "failed"),
        ("echo x > a.tmp", ["--ignore", "*.tmp"], 86, "zero_effect"),
        ("echo x > elsewhere", ["--watch", "out"], 86, "zero_effect"),
        ("mkdir new; echo x > new/a", ["--watch", "new"], 0, "changed"),
    ],
)
def test_exit_statuses(script, flags, status, verdict):
    done = run_agent(script, *flags)
    assert (done.returncode, done.result["verdict"]) == (status, verdict)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--", "no-such-agent"], 127, "no-such-agent: command not found"),
        (["--", "./notes.txt"], 126, "./notes.txt: Permission denied"),
        ([], 125, "no command"),
        (["--expct", "a", "--", "touch", "ran"], 125, "--expect"),
        (["--expect", "out/[a", "--", "touch", "ran"], 125, "bad glob 'out/[a'"),
        (["--effects", "maybe", "--", "touch", "ran"], 125, "--effects"),
        (["--timeout", "nan", "--", "touch", "ran"], 125, "--timeout"),
        (["--watch", "notes.txt/a", "--", "touch", "ran"], 125, "can't watch notes.txt/a: Not a directory"),
        (["--json", "missing/a.json", "--", "touch", "ran"], 125, "no folder missing"),
    ],
)
def test_bad_input_gets_one_line(arguments, status, cause):
    done = effectspan("run", *arguments)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, 1), done.stderr
    assert cause in done.stderr
    assert not os.path.exists("ran")


def test_the_commands_own_options_need_no_separator_and_a_script_needs_no_shebang():
    sh("echo 'echo \"$@\" > made' > agent; chmod +x agent")
    assert effectspan("run", "./agent", "--name", "x").returncode == 0
    assert sh("cat made") == "--name x\n"


def test_hostile_names_print_and_export_safely():
    script = r"echo x > \"$(printf 'a\nb\033[2J\377')\"".replace('\\"', '"')
    done = run_agent(script, "--name", "job\x1b[31m\n\udcff")
    assert done.facts["artifact.uris"][0].endswith("/a%0Ab%1B%5B2J%FF")
    assert done.facts["name"] == r"job\x1b[31m\n\xff"
    assert r"a\nb\x1b[2J\xff" in done.stderr
    assert "\x1b" not in done.stderr + effectspan("runs").stdout + effectspan("show").stdout


@pytest.mark.parametrize(
    "redirection", ["> output.txt", "2>> output.txt", "| tee output.txt", "2>&1 | tee -a output.txt"]
)
def test_the_file_that_output_goes_to_is_not_work(redirection):
    agent = "sh -c 'echo Done; echo Done >&2; sleep 0.1'"
    command = f"{' '.join(EFFECTSPAN)} run --forbid '**' --json a.json -- {agent}"
    sh(f"EFFECTSPAN_STORE=store {command} {redirection} || true")
    assert '"verdict": "zero_effect"' in sh("cat a.json")


def test_output_counts_when_it_is_named_as_the_deliverable():
    sh(f"{' '.join(EFFECTSPAN)} run --expect report.md -- echo Total > report.md")
    assert "verified" in effectspan("runs").stdout


@pytest.mark.parametrize("sdk_disabled", ["false", "true"])
def test_traceparent_is_read_and_passed_down(monkeypatch, sdk_disabled):
    monkeypatch.setenv("TRACEPARENT", TRACEPARENT)
    monkeypatch.setenv("OTEL_SDK_DISABLED", sdk_disabled)
    done = run_agent("echo $TRACEPARENT")
    assert done.result["span_id"] != "b" * 16
    assert done.stdout == f"00-{'a' * 32}-{done.result['span_id']}-01\n"


def python_agent(source):
    return f"{sys.executable} - <<'END'\nimport effectspan, pathlib\n{source}\nEND"


def test_a_run_inside_is_a_subrun_of_the_same_trace():
    inner = "with effectspan.run('inner', expect='a'): effectspan.tool(pathlib.Path('a').write_text)('x')"
    done = run_agent(python_agent(inner))
    assert (done.facts["effect.count"], done.facts["tool_call.count"]) == (1, 1)
    assert len(effectspan("runs").stdout.splitlines()) == 2
    assert "subrun inner  verified" in effectspan("show").stdout
    assert done.result["trace_id"] in effectspan("show", "inner").stdout


@pytest.mark.parametrize(
    ("statement", "verdict"), [("set_finish_reason('paused')", "paused"), ("claim('nothing_to_do')", "no_change")]
)
def test_a_run_inside_tells_how_it_ended(statement, verdict):
    assert run_agent(python_agent(f"with effectspan.run('inner') as run: run.{statement}")).result["verdict"] == verdict


def test_a_store_that_cannot_be_written_is_reported_and_changes_nothing_else(monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_STORE", "notes.txt/store")
    done = run_agent("echo x > a")
    assert (done.returncode, done.stderr.count("writing to the store")) == (0, 1)


@needs_shared
@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("group", ["files", "claims"])
def test_the_shared_scenarios(group):
    environment = os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(
        [sys.executable, SHARED / "run-scenarios", group], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_tool_call_with_no_run_of_its_own_joins_the_trace():
    done = run_agent(python_agent("effectspan.tool(pathlib.Path('a').write_text)('x')"))
    (call,) = json.loads(effectspan("show", "--format", "json").stdout)["descendants"]
    assert (call["trace_id"], call["verdict"]) == (done.result["trace_id"], "changed")
