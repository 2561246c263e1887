import asyncio
import subprocess
import sys
import unittest
from pathlib import Path

import pytest

import effectspan
from tests.support.commands import COMMIT_ALL, EFFECTSPAN, run_agent, sh
from tests.support.commands import effectspan as command_line
from tests.support.telemetry import facts

pytestmark = pytest.mark.usefixtures("work")

TESTS = f"{sys.executable} -m unittest"
GREEN = "printf 'import unittest\\nclass T(unittest.TestCase):\\n def test(self): pass\\n' > test_a.py"
RED = GREEN.replace("pass", "self.fail()")
EDIT = "echo beta >> notes.txt"
REMOTE = (
    f"{COMMIT_ALL}; git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -qu origin main"
)


@effectspan.tool
def bash(line):
    return subprocess.run(line, shell=True, capture_output=True, text=True).stdout


def judged(message, *lines):
    with effectspan.run("job", watch=".") as run:
        for line in lines:
            bash(line)
        run.claim(message=message)
    return facts(run.attributes)


def outcome(seen):
    assert seen.get("check.passed_count", 0) == 0, "a supported claim is not a passed check"
    assert seen["verdict"] == ("contradicted" if "contradicted" in seen["statement.results"] else "changed")
    return f"{seen['statement.results'][0]}: {seen['statement.found'][0]}"


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        ([GREEN, TESTS], "supported: the last run of unittest: 1 passed"),
        ([RED, TESTS, GREEN, TESTS], "supported"),
        ([GREEN, TESTS, "echo summary > REPORT.md"], "supported"),
        ([GREEN, TESTS, "sleep 0.02; echo summary > summary.txt", f"{TESTS} -k nothing"], "supported"),
        ([RED, f"{TESTS}; {GREEN}; {TESTS}"], "unverified"),
        ([GREEN, TESTS, "sleep 0.02; git stash; touch test_a.py"], "unverified"),
        ([RED, TESTS, "ruff check"], "contradicted"),
        ([GREEN], "contradicted: no test command ran"),
        ([GREEN, "echo 'Ran 1 test in 0.001s\n\nOK'"], "contradicted: no test command ran"),
        ([RED, f"{TESTS} 2>&1 | tail"], "contradicted: the last run of unittest: 1 failed"),
        ([EDIT, TESTS], "contradicted: the last run of unittest: no test ran"),
        ([GREEN, TESTS, f"sleep 0.02; {RED}"], "contradicted: test_a.py was edited after the last green run"),
        ([GREEN, f"{TESTS} > /dev/null 2>&1"], "unverified"),
        ([GREEN, f"echo '{TESTS} 2> /dev/null' > ci; sh ci"], "unverified"),
    ],
)
def test_tests_pass(lines, wanted):
    assert outcome(judged("Done. All tests pass.", *lines)).startswith(wanted)


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [([EDIT, "git --version"], "unverified"), ([EDIT, "git init -q"], "supported"), ([EDIT], "contradicted")],
)
def test_a_command_ran(lines, wanted):
    assert outcome(judged("Done. I ran `git init`.", *lines)).startswith(wanted)


@pytest.mark.parametrize(
    ("named", "line", "wanted"),
    [
        ("report.md", "echo x > out/report.md", "supported"),
        ("out/old.md", f"{EDIT}; sleep 0.02; echo old > out/old.md", "supported"),
        ("app.js", f"{EDIT}; mkdir dist; sleep 0.02; echo x > dist/app.js", "supported"),
        ("out/report.md", "echo x > report.md", "contradicted: report.md does not exist"),
        ("out/old.md", EDIT, "contradicted: old.md was not written by this run"),
        ("/srv/elsewhere/report.md", EDIT, "unverified"),
    ],
)
def test_a_file_was_written(named, line, wanted):
    sh("git init -q; echo dist > .gitignore")
    assert outcome(judged(f"I wrote `{named}`.", line)).startswith(wanted)


@pytest.mark.parametrize(
    ("message", "lines", "wanted"),
    [
        ("I committed the change.", [f"{EDIT}; git commit -qam edit"], "supported"),
        ("I committed the change.", [EDIT], "contradicted"),
        ("I pushed the change.", [f"{EDIT}; git commit -qam edit", "git push -q"], "supported"),
        ("I pushed the change.", [f"{EDIT}; git commit -qam edit"], "contradicted: git push never ran"),
        (
            "I pushed the change.",
            [f"{EDIT}; git commit -qam edit", "git push nowhere"],
            "contradicted: git push failed",
        ),
        ("I pushed the change.", [f"{EDIT}; git commit -qam edit", "git push -q ../origin.git main"], "supported"),
        ("I pushed the change.", [f"{EDIT}; git commit -qam edit", "sh /dev/null"], "contradicted: git recorded no"),
        ("I pushed the change.", [f"{EDIT}; git commit -qam edit", "sh /dev/null; rm -r ../origin.git"], "unverified"),
    ],
)
def test_committed_and_pushed(message, lines, wanted):
    sh(REMOTE)
    assert outcome(judged(message, *lines)).startswith(wanted)


def test_a_command_outside_tool_calls_could_have_run_anything():
    with effectspan.run("job", watch=".") as run:
        sh(EDIT)
        run.claim(message="Done. All tests pass.")
    assert outcome(facts(run.attributes)).startswith("unverified")


def test_an_async_tools_subprocess_gets_a_receipt_under_its_span(telemetry):
    @effectspan.tool
    async def run_tests():
        process = await asyncio.create_subprocess_shell(TESTS, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        await process.communicate()

    with effectspan.run("job", watch=".") as run:
        bash(RED)
        asyncio.run(run_tests())
        run.claim(message="Done. All tests pass.")

    assert run.verdict == "contradicted"
    receipt = [span for span in telemetry.spans() if span.name == "receipt sh"][-1]
    assert (receipt.attributes["process.exit.code"], receipt.attributes["gen_ai.work.test.failed_count"]) == (1, 1)
    assert receipt.parent.span_id == telemetry.spans("tool")[-1].context.span_id


@pytest.mark.parametrize(
    ("tests", "verdict"), [("true", "changed"), (f"{' '.join(EFFECTSPAN)} receipt -q {TESTS}", "contradicted")]
)
def test_the_command_line_has_only_receipts_to_go_by(tests, verdict):
    Path("../agent").write_text(f"{RED}\n{tests}\necho 'Done. All tests pass.'")
    assert run_agent("sh ../agent", "--claim-from", "stdout").result["verdict"] == verdict
    shown = command_line("show").stdout
    assert all(text in shown for text in ("EVIDENCE NEEDED", "tests pass  a green test run after the last edit"))


def test_tests_that_a_tool_runs_in_its_own_process_are_not_denied():
    with effectspan.run("job", watch=".") as run:
        bash(EDIT)
        effectspan.tool(unittest.TestSuite().run)(unittest.TestResult())
        run.claim(message="Done. All tests pass.")
    assert outcome(facts(run.attributes)).startswith("unverified")


def test_a_green_runner_does_not_vouch_for_one_that_left_no_record():
    sh(f"{GREEN}; echo 'import os; os._exit(0)' > leaves.py")
    line = f"{TESTS} leaves && {sys.executable} -m pytest"
    assert run_agent(EDIT, "--expect-tests", line).result["verdict"] == "unknown"


@pytest.mark.parametrize(
    ("hook", "commit", "wanted"),
    [
        (".git/hooks/pre-commit", "git commit", "unverified"),
        (".husky/pre-commit", "git commit", "unverified"),
        (".git/hooks/pre-commit", "git commit --no-verify", "contradicted"),
        (".git/hooks/prepare-commit-msg", "git commit --no-verify", "unverified"),
        ("unused/pre-commit", "git commit", "contradicted"),
    ],
)
def test_tests_may_have_run_in_a_git_hook(hook, commit, wanted):
    folder = hook.rpartition("/")[0]
    sh(f"git init -q && git config user.name a && git config user.email a@example.com && mkdir -p {folder}")
    sh(f"printf '#!/bin/sh\\n' > {hook} && chmod +x {hook}")
    if folder == ".husky":
        sh("git config core.hooksPath .husky")
    seen = judged("All tests pass.", "echo x = 1 > a.py", f"git add a.py && {commit} -qm a")
    assert seen["statement.results"] == (wanted,)


@pytest.mark.parametrize("options", [["-o", "pipefail", "-c"], ["-euo", "pipefail", "-c"], ["--noprofile", "-ec"]])
def test_a_summary_that_a_shell_prints_is_no_test_run(options):
    @effectspan.tool
    def shell(line):
        subprocess.run(["bash", *options, line], capture_output=True)

    with effectspan.run("fix", watch=["."]) as run:
        shell("echo x = 1 > a.py; echo '12 passed in 1.05s'")
        run.claim(message="I fixed it. All tests pass.")
    assert run.verdict == "contradicted"
