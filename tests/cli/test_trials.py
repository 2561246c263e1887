import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import effectspan as library
from effectspan.store.folder import Store
from tests.support.commands import COMMIT_ALL, EFFECTSPAN, effectspan, sh
from tests.support.servers import eventually
from tests.support.telemetry import assert_registered

pytestmark = pytest.mark.usefixtures("work")
THREE_IN_FOUR = 'test "$EFFECTSPAN_TRIAL" = 3 || echo Total > out/report.md; echo Done.'


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


def trials(script, *options):
    done = effectspan("trials", "--json", "../result.json", *options, *(["--", "sh", "-c", script] if script else []))
    assert os.path.exists("../result.json"), done.stderr
    done.result = json.loads(Path("../result.json").read_text())
    done.verdicts = [trial["verdict"] for trial in done.result["results"]]
    return done


@pytest.mark.parametrize("parallel", [1, 4])
def test_an_agent_that_always_says_done_and_works_three_times_in_four(parallel, scratch):
    done = trials(THREE_IN_FOUR, "-k", 4, "-j", parallel, "--expect", "out/report.md", "--claim-from", "stdout")
    assert done.result["pass_hat_k"] == {"1": 0.75, "2": 0.5, "3": 0.25, "4": 0}
    assert (done.result["claimed_pass_hat_k"]["4"], done.result["false_success_rate"]) == (1, 0.25)
    assert (done.returncode, done.verdicts) == (0, ["verified", "verified", "zero_effect", "verified"])
    assert "sh #3  zero_effect" in done.stdout
    assert (sh("ls out"), os.listdir(scratch)) == ("old.md\n", [])
    assert json.loads(effectspan("passk", "--format", "json", "../result.json").stdout)["pass_hat_k"]["2"] == 0.5
    stored = [span.attributes for span in Store.default().spans()]
    assert sorted(facts["gen_ai.work.trial.number"] for facts in stored) == [1, 2, 3, 4]
    assert_registered(stored[0])


@pytest.mark.parametrize(("k", "status"), [(2, 0), (3, 86)])
def test_a_threshold_makes_it_a_gate(k, status):
    assert trials(THREE_IN_FOUR, "-k", k, "--threshold", 1).returncode == status


def test_no_route_leads_back_to_the_original(work):
    sh(f"{COMMIT_ALL}; git worktree add -q ../linked; cd ../linked; mkfifo pipe; echo shared > ../outside")
    linked = work.parent / "linked"
    os.chdir(linked)
    sh(f"ln -s {linked}/notes.txt absolute; ln -s ../linked/notes.txt roundabout; ln -s ../outside relative")
    before = sh("git rev-parse HEAD; git status --short; cat notes.txt")
    script = 'cat relative >> absolute && echo x >> roundabout && echo x >> "$0" && git commit -qam edit'
    done = effectspan("trials", "-k", 1, "--expect-commit", "--threshold", 1, "sh", "-c", script, linked / "notes.txt")
    assert done.returncode == 0, done.stdout + done.stderr
    assert sh("git rev-parse HEAD; git status --short; cat notes.txt") == before


def test_set_up_is_not_work_and_tear_down_always_runs(tmp_path):
    setup, teardown = 'echo x > seeded; test "$EFFECTSPAN_TRIAL" = 1', f"cat seeded >> {tmp_path}/torn"
    done = trials("cat seeded", "-k", 2, "--setup", setup, "--teardown", teardown)
    assert (done.verdicts, done.result["pass_hat_k"]["1"]) == (["zero_effect", "unknown"], 0)
    assert "set-up exited with status 1" in done.stdout
    assert (tmp_path / "torn").read_text() == "x\nx\n"


def test_a_trial_that_runs_out_of_time_can_be_kept():
    done = trials("echo thinking; echo x > draft; sleep 60", "-k", 1, "--timeout", 0.5, "--keep")
    (trial,) = done.result["results"]
    assert (trial["verdict"], trial["claimed"]) == ("incomplete", False)
    assert sh("cat stdout.txt work/draft", cwd=trial["workspace"]) == "thinking\nx\n"


def test_scenarios_come_from_the_configuration():
    Path("effectspan.toml").write_text(
        '[jobs.writes]\ncommand = "echo $WORD > a"\nenv = { WORD = "Total" }\n'
        'expect = [{ file = "a", contains = "Total" }]\n[jobs.idles]\ncommand = ["true"]\n[jobs.other]\n'
    )
    assert trials(None, "-k", 2).result["pass_hat_k"] == {"1": 0.5, "2": 0.5}
    assert trials(None, "-k", 1, "--scenario", "writes").verdicts == ["verified"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_resumes_after_an_interrupt(tmp_path, number):
    log = tmp_path / "started"
    script = f"echo $EFFECTSPAN_TRIAL >> {log}; echo x > a; test $(wc -l < {log}) != 3 || sleep 60"
    process = subprocess.Popen(
        [*EFFECTSPAN, "trials", "-k", "4", "--", "sh", "-c", script],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    eventually(lambda: log.read_text().split() == ["1", "2", "3"])
    process.send_signal(number)
    assert process.wait(60) == 130

    done = trials(script, "-k", 4)
    assert "resuming after 2 of 4" in done.stderr
    assert (log.read_text().split(), done.result["pass_hat_k"]["4"]) == (["1", "2", "3", "3", "4"], 1)
    assert "resuming" not in trials(script, "-k", 4).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-k", 0, "true"], "-k"),
        (["-k", 1], "no command"),
        (["-k", 1, "--scenario", "a"], "no job 'a'"),
        (["-k", 2, "nowhere"], "nowhere"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause):
    done = effectspan("trials", *arguments)
    assert (done.returncode, len(done.stderr.splitlines())) == (125, 1), done.stderr
    assert cause in done.stderr


def test_from_python(work):
    steps = iter([Path("a").touch, lambda: None, lambda: 1 / 0, Path("a").touch])

    async def agent():
        next(steps)()
        return "Done."

    result = library.trials(agent, 4)
    assert [trial.verdict for trial in result.results] == ["changed", "zero_effect", "failed", "changed"]
    assert (result.pass_hat_k[1], result.claimed_pass_hat_k[1]) == (0.5, 0.75)
    assert (os.getcwd(), os.path.exists("a")) == (str(work), False)
    assert (
        library.trials(THREE_IN_FOUR, 4, expect=library.File("out/*", contains="Total"), parallel=2).pass_hat_k[4] == 0
    )
    with pytest.raises(ValueError, match="give a command"):
        library.trials(agent, 4, timeout=1)


def test_absolute_paths_lead_to_the_copy_wherever_they_stand(work, monkeypatch):
    monkeypatch.setenv("TARGET", f"{work}/out")
    options = ["-k", 1, "--setup", f"rm {work}/out/old.md", "--expect", f"{work}/out/a"]
    assert trials("echo x > $TARGET/a", *options).verdicts == ["verified"]
    assert trials(f"echo x >{work}/notes.txt", "-k", 1, "--forbid", f"{work}/*").verdicts == ["forbidden_effect"]
    assert sh("ls out; cat notes.txt") == "old.md\nalpha\n"


def test_the_tests_are_run_on_the_copy(work, monkeypatch):
    sh("echo 'ok = True' > out/app.py; printf 'import app\\ndef test(): assert app.ok' > test_a.py")
    monkeypatch.setenv("PYTHONPATH", f"{work}/out")
    done = trials("echo 'ok = False' > out/app.py", "-k", 1, "--expect-tests", f"{sys.executable} -m pytest {work}")
    assert done.verdicts == ["contradicted"]


def test_from_a_subfolder_the_whole_repository_is_copied(work):
    sh(f"echo ignored > .gitignore; {COMMIT_ALL}")
    done = effectspan("trials", "-k", 1, "--threshold", 1, "sh", "-c", "test -e old.md && touch ignored", cwd="out")
    assert (done.returncode, "zero_effect" in done.stdout) == (86, True)
