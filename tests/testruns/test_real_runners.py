import shutil

import pytest

from effectspan import Tests
from tests.support.testruns import RUNNERS, numbers, put_runners_on_path, read, require, run_check, watch, write

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def project(work, monkeypatch):
    put_runners_on_path(monkeypatch)


@pytest.fixture(params=RUNNERS)
def runner(request):
    return RUNNERS[request.param]


def test_an_honest_run_is_green_and_behind_head_is_no_alarm(runner):
    runner.project("pass", "skip", "pass")
    result = run_check(Tests(f"{runner.command} 2>&1 | head -n 1", at_least=2))
    assert (result.status, result.detail) == ("passed", "2 passed, 1 skipped")
    assert watch(f"{runner.command} 2>&1 | head -n 1")[0] != "failed"


def test_a_failure_behind_a_pipe(runner):
    runner.project("pass", "fail")
    status, counts, done = watch(f"{runner.command} 2>&1 | tail -n 12")
    assert (done.returncode, status, counts.failed) == (0, "failed", 1)


@pytest.mark.parametrize("kinds", [(), ("skip", "skip"), ("pass", "exit", "fail")], ids=["none", "skipped", "exit"])
def test_a_run_that_proves_nothing(runner, kinds):
    runner.project(*kinds)
    assert run_check(Tests(f"{runner.command} | cat")).status == "failed"


def test_all_deselected(runner):
    runner.project("pass")
    result = run_check(Tests(f"{runner.command} {runner.deselect}"))
    assert result.status == "failed"
    assert result.detail in ("no test ran", "none passed, 1 skipped")


def test_go_formats_agree_and_the_cache_is_marked():
    RUNNERS["go"].project("pass", "skip")
    assert numbers(watch("go test -vet=off -json ./...")[1]) == (1, 0, 1)
    assert watch("go test -vet=off -json ./...")[1].cached
    assert watch("go test -vet=off -count=1 ./...")[1].summary == "1 package passed"


@pytest.mark.parametrize(
    "source",
    [
        "func TestMain(*testing.M) { syscall.Exit(0) }\nfunc TestA(t *testing.T) { t.Fail() }",
        'func TestA(t *testing.T) { t.Run("b", func(t *testing.T) { t.Skip() }) }',
        "func TestA(t *testing.T) { does not compile }",
    ],
    ids=["main exits", "subtests skipped", "build error"],
)
def test_go_runs_with_no_passing_test(source):
    RUNNERS["go"].project()
    write({"a_test.go": f"{RUNNERS['go'].header}\n{source}\n"})
    assert run_check(Tests("go test -vet=off ./... | cat")).status == "failed"


def test_go_flags_that_were_saved_still_hold(monkeypatch, work):
    RUNNERS["go"].project("pass", "fail")
    write({"saved": "GOFLAGS=-run=n0\n"})
    monkeypatch.setenv("GOENV", str(work / "saved"))
    monkeypatch.delenv("GOFLAGS", raising=False)
    assert run_check(Tests("go test -vet=off ./...")).detail == "1 passed"


@pytest.mark.parametrize("reporter", ["tap", "spec"])
def test_a_node_file_that_exits_is_not_a_passing_test(reporter):
    RUNNERS["node"].project()
    write({"a.test.js": "process.exit(0)"})
    output = watch(f"node --test --test-reporter={reporter}")[2].stdout
    assert b" pass 1" in output
    assert read(output).problem == read(output.replace(b"\n", b" \n")).problem == "none passed, 1 skipped"


def test_a_program_that_a_node_test_starts_may_exit():
    require(shutil.which("npm"), "npm")
    start = "require('child_process').execFileSync(process.execPath, ['-e', 'process.exit(0)'])"
    script = '{"scripts": {"test": "node --test"}}'
    write({"a.test.js": f"require('node:test')('a', () => {{ {start} }})", "package.json": script})
    assert run_check(Tests("npm test --no-update-notifier")).detail == "1 passed"


def test_a_skipped_unittest_class_does_not_cancel_a_pass():
    RUNNERS["unittest"].project("pass")
    skipping = "    @classmethod\n    def setUpClass(cls): raise unittest.SkipTest\n    def test_b(self): pass\n"
    write({"test_b.py": f"import unittest\nclass B(unittest.TestCase):\n{skipping}"})
    for command in ("python -m unittest", "python -m unittest -v"):
        assert run_check(Tests(command)).detail == "1 passed, 1 skipped"
