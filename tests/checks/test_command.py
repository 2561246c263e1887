import sys

import psutil
import pytest

from effectspan import Command
from effectspan.model.errors import InputError
from tests.support.acting import act
from tests.support.commands import run_agent
from tests.support.leaks import SECRET, Outlets
from tests.support.servers import eventually


def judged(check, work, **options):
    return act(lambda: (work / "out" / "new.md").write_text("new"), watch="out", expect=check, **options)


@pytest.mark.parametrize(
    ("check", "verdict", "detail"),
    [
        (Command("test -s out/new.md"), "verified", "exit status 0"),
        (Command(["test", "-s", "out/no such; true"]), "contradicted", "exit status 1, expected 0"),
        (Command("grep -q TODO out/new.md", status=1), "verified", "exit status 1"),
        (Command("echo 50", equals=50), "verified", "exit status 0"),
        (Command("echo 500", equals=50), "contradicted", "in its output, it has another value"),
        (
            Command("echo $A", env={"A": '{"n": 47}'}, json={"n": 50}),
            "contradicted",
            "in its output, n has another value",
        ),
        (Command("test -e seen || { touch seen; false; }", within=60), "verified", "exit status 0"),
        (Command("no-such-program"), "unknown", "it could not be started (status 127)"),
        (Command(["no-such-program"]), "unknown", "it could not be started (No such file or directory)"),
        (Command("kill -9 $$"), "unknown", "it was ended by signal 9"),
    ],
)
def test_results(work, check, verdict, detail):
    run = judged(check, work)
    assert (run.verdict, run.checks[0].detail) == (verdict, detail)


def test_it_implies_nothing_and_what_it_changes_is_no_effect(work):
    run = act(list, watch="out", expect=Command("echo x > out/made.md"))
    assert (run.verdict, "expectation" in run.facts, (work / "out" / "made.md").exists()) == (
        "zero_effect",
        False,
        True,
    )
    assert judged(Command("true"), work, crash=True).checks[0].status == "skipped"


def test_one_that_runs_out_of_time_is_unknown_and_is_killed_with_its_children(work):
    run = judged(Command("setsid sleep 100 & echo $! > pid; wait", timeout=1), work)
    assert (run.verdict, run.checks[0].detail) == ("unknown", "no answer in 1 s")
    pid = int((work / "pid").read_text())
    eventually(
        lambda: not any(each.pid == pid and each.info["status"] != "zombie" for each in psutil.process_iter(["status"]))
    )


def test_neither_its_arguments_nor_its_output_leave(work, telemetry, caplog, monkeypatch, tmp_path):
    outlets = Outlets(telemetry, caplog, monkeypatch, tmp_path)
    run = judged([Command([sys.executable, "-c", f"exit('{SECRET}')"]), Command(f"KEY={SECRET} false")], work)
    assert (run.verdict, run.checks[0].values) == ("contradicted", SECRET)
    outlets.assert_no_secret()


def test_from_toml(work, monkeypatch):
    monkeypatch.setenv("WANTED", SECRET)
    (work / "effectspan.toml").write_text('expect = [{ command = ["cat", "notes.txt"], equals = "${WANTED}" }]')
    assert run_agent("echo $WANTED > notes.txt").facts["verdict"] == "verified"
    assert run_agent("echo other > notes.txt").facts["verdict"] == "contradicted"


@pytest.mark.parametrize("command", ["", " ", [], [3], "a\0"])
def test_a_bad_command_is_refused(command):
    with pytest.raises(InputError, match="the command"):
        Command(command)
