import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from effectspan import Tests
from effectspan.model.errors import InputError
from tests.support.commands import run_agent
from tests.support.shared import SHARED, needs_shared
from tests.support.testruns import put_runners_on_path, run_check, write

TWO_PASS = "printf '1..2\\nok 1\\nok 2\\n'"
REPORT = "<testsuite><testcase name='a'/></testsuite>"


@pytest.fixture(autouse=True)
def project(work, monkeypatch):
    put_runners_on_path(monkeypatch)
    write({"good.xml": REPORT})


@pytest.mark.parametrize(
    ("command", "options", "status", "detail"),
    [
        (TWO_PASS, {"at_least": 2}, "passed", "2 passed"),
        (["sh", "-c", TWO_PASS], {}, "passed", "2 passed"),
        (TWO_PASS, {"at_least": 3}, "failed", "2 passed, expected at least 3 tests"),
        (f"({TWO_PASS}; exit 3) | tail -1", {}, "failed", "it exited with status 3"),
        (f"test -f old.md && {TWO_PASS}", {"directory": "out"}, "passed", "2 passed"),
        (TWO_PASS, {"directory": "gone"}, "failed", "the directory gone doesn't exist"),
        ("echo all good", {}, "unknown", "its output is not that of a test runner that we know"),
        ("./absent", {}, "unknown", "the command was not found"),
        (["./absent"], {}, "unknown", "the command could not be started (No such file or directory)"),
        ("cp good.xml a.xml; cp good.xml out/b.xml", {"report": "**/*.xml"}, "passed", "2 passed"),
        ("true", {"report": "good.xml"}, "unknown", "the report good.xml is older than the run"),
        ("true", {"report": "a.xml"}, "unknown", "the report a.xml was not written"),
        ("false", {"report": "a.xml"}, "failed", "it exited with status 1, and the report a.xml was not written"),
        (": > a.xml", {"report": "a.xml"}, "unknown", "the report a.xml can't be read: it is empty"),
    ],
)
def test_results(command, options, status, detail):
    result = run_check(Tests(command, **options))
    assert (result.status, result.detail) == (status, detail)


@pytest.mark.parametrize(
    "options",
    [{"command": " "}, {"command": []}, {"command": 3}, {"command": "a\0"}, {"at_least": 0}, {"timeout": 0}],
)
def test_bad_arguments(options):
    with pytest.raises(InputError):
        Tests(**{"command": "pytest"} | options)


def test_the_name_holds_no_secret():
    assert Tests("TOKEN=hunter2 pytest").name == "tests (pytest)"


def is_running(pid_file):
    try:
        return psutil.Process(int(Path(pid_file).read_text())).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_a_time_out_ends_all_that_was_started():
    command = "(sleep 100 & echo $! > orphan); trap '' TERM; setsid sleep 100 & echo $! > stubborn; wait"
    result = run_check(Tests(command, timeout=2))
    assert (result.status, result.detail) == ("unknown", "the tests were stopped after 2 s")
    for _ in range(100):
        if not (is_running("orphan") or is_running("stubborn")):
            return
        time.sleep(0.1)
    pytest.fail("a process is still running")


def test_a_server_that_is_left_behind_is_not_waited_for():
    assert run_check(Tests(f"sleep 100 & echo $! > server; {TWO_PASS}")).status == "passed"
    assert is_running("server")
    psutil.Process(int(Path("server").read_text())).kill()


@pytest.mark.slow
def test_a_clean_report_does_not_hide_an_early_exit():
    write({"test_a.py": "import pytest\ndef test_a(): pass\ndef test_b(): pytest.exit('', returncode=0)"})
    assert run_check(Tests("pytest --junitxml=a.xml", report="a.xml")).status == "failed"
    assert run_check(Tests("cp a.xml b.xml", report="b.xml")).detail == "it ended with no finish record"


def test_its_output_and_its_files_are_not_the_agents():
    done = run_agent("echo mine", "--expect-tests", f"echo x > made; {TWO_PASS}")
    assert (done.stdout, done.result["verdict"], done.facts["check.passed_count"]) == ("mine\n", "zero_effect", 1)


def test_it_can_be_declared_in_toml():
    write({"effectspan.toml": "expect = [{ tests = ['cp', 'good.xml', 'a.xml'], report = 'a.xml', at_least = 2 }]"})
    done = run_agent("echo x > a")
    assert done.result["verdict"] == "contradicted"
    assert "expected at least 2" in done.facts["explanation"]


@needs_shared
@pytest.mark.slow
def test_the_shared_scenarios():
    done = subprocess.run([sys.executable, SHARED / "run-scenarios", "tests"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
