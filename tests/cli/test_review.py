import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

from effectspan.store.folder import Store
from tests.support.commands import effectspan, run_agent, sh
from tests.support.telemetry import assert_registered, facts

pytestmark = pytest.mark.usefixtures("work")

WRITE = "echo 'Total: 42' > out/report.md"


def review(*options):
    done = effectspan("review", *options, "--format", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def statuses(result):
    return [gate["status"] for gate in result["gates"].values()]


def test_a_decision_is_appended_and_exported_and_is_not_a_run(monkeypatch):
    run = run_agent(WRITE, "--expect", "out/report.md").result
    stored = Store.default().files()[0].read_bytes()
    assert statuses(review()) == ["complete", "passed", "not_assessed"]

    review("sh", "--decision", "accepted", "--reason", "looks right")
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "console")
    done = effectspan("review", run["span_id"], "--decision", "rejected", "--reason", "last\nweek's", "--by", "qa-bot")
    monkeypatch.delenv("OTEL_TRACES_EXPORTER")

    exported = json.loads(done.stderr)
    assert [link["context"]["span_id"] for link in exported["links"]] == ["0x" + run["span_id"]]
    assert_registered(exported["attributes"])
    assert facts(exported["attributes"]).keys().isdisjoint(["level", "verdict", "flagged"])
    assert Store.default().files()[0].read_bytes().startswith(stored)
    last_line = json.loads(Store.default().files()[-1].read_text().splitlines()[-1])
    (kept,) = last_line["resourceSpans"][0]["scopeSpans"][0]["spans"]
    assert kept["links"] == [{"traceId": run["trace_id"], "spanId": run["span_id"]}]
    assert "0x" + kept["spanId"] == exported["context"]["span_id"]

    result = review()
    assert result["attributes"] == run["attributes"]
    assert result["gates"]["acceptance"] == {"status": "rejected", "notes": ["by qa-bot: last week's"]}
    assert [facts(each["attributes"])["acceptance.status"] for each in result["reviews"]] == ["accepted", "rejected"]
    for listing in (["runs"], ["check", Store.default().folder]):
        assert [each["verdict"] for each in json.loads(effectspan(*listing, "--format", "json").stdout)] == ["verified"]
    assert "rejected by qa-bot" in effectspan("show").stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["sh", "--decision", "accepted"], "needs --reason"),
        (["sh", "--decision", "accepted", "--reason", "x" * 2001], "2000 characters"),
        (["--decision", "accepted", "--reason", "x"], "needs the run"),
        (["", "--decision", "accepted", "--reason", "x"], "is empty"),
        (["sh", "--delivered", "nowhere"], "no such file"),
    ],
)
def test_bad_input_records_nothing(options, cause):
    run_agent("true")
    done = effectspan("review", *options)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert len(list(Store.default().spans())) == 1


def test_a_change_after_the_decision_is_noticed_where_it_was_delivered(tmp_path):
    run_agent(WRITE, "--expect", "out/report.md")
    published = tmp_path / "latest.md"
    published.write_text("Total: 42\n")
    accepted = review("sh", "--delivered", published, "--decision", "accepted", "--reason", "published")
    assert statuses(accepted) == ["complete", "passed", "accepted"]
    assert len(accepted["gates"]["acceptance"]["notes"]) == 1

    published.write_text("Total: 0\n")
    result = review()
    assert (result["verdict"], statuses(result)) == ("verified", ["complete", "unknown", "accepted"])
    assert result["gates"]["acceptance"]["notes"][-1] == f"changed since this decision: {published}"


def test_the_draft_of_an_agent_that_crashed():
    run_agent(f"{WRITE}; exit 3")
    result = review("sh", "--decision", "partial", "--reason", "the total is right")
    assert (result["verdict"], statuses(result)) == ("incomplete", ["complete", "not_checked", "partial"])
    assert [each["state"] for each in result["artifacts"]] == ["unchanged"]


def test_the_draft_of_a_run_whose_effectspan_was_killed(work):
    Path("effectspan.toml").write_text('[jobs.nightly]\nexpect = [{ file = "out/report.md", contains = "Total" }]')
    agent = f"{WRITE}; echo x > debug.log; kill -9 $PPID"
    assert effectspan("run", "--name", "nightly", "--", "sh", "-c", agent).returncode == -9

    result = review("nightly", "--decision", "accepted", "--reason", "it is whole")
    assert (result["verdict"], statuses(result)) == ("unknown", ["incomplete", "passed", "accepted"])
    draft, digest = (work / "out/report.md").as_uri(), hashlib.sha256(b"Total: 42\n").hexdigest()
    assert result["artifacts"] == [{"uri": draft, "state": "draft", "digest": digest, "origin": ""}]
    (work / "out/report.md").rename(work / "../saved.md")
    assert review("nightly")["gates"]["acceptance"]["notes"][-1] == f"changed since this decision: {work}/out/report.md"
    assert [each["digest"] for each in review("nightly", "--delivered", "../saved.md")["artifacts"]] == [digest]
    assert effectspan("check", Store.default().folder).returncode == 87
    assert run_agent("true", "--retry-of", "nightly").facts["attempt.previous_span_id"] == result["span_id"]


def killed(agent, *options):
    """The id of a run of a job that must write a total."""
    Path("effectspan.toml").write_text('[jobs.nightly]\nexpect = [{ file = "out/report.md", contains = "Total" }]')
    done = effectspan("run", "--name", "nightly", *options, "--", "sh", "-c", f"{agent}; kill -9 $PPID")
    assert done.returncode == -9
    return review("nightly")["span_id"]


@pytest.mark.parametrize("retry_is_killed", [False, True])
def test_what_a_retry_wrote_is_not_the_draft_of_the_run_that_died(work, retry_is_killed):
    first = killed("echo half > out/notes.md", "--watch", "out")
    (killed if retry_is_killed else run_agent)(WRITE, "--retry-of", first)

    result = review(first)
    assert [each["uri"] for each in result["artifacts"]] == [(work / "out/notes.md").as_uri()]
    assert result["gates"]["artifact"]["status"] == "failed"
    assert f"written by a later run, and so not its draft: {work}/out/report.md" in result["gates"]["artifact"]["notes"]
    assert review("nightly")["gates"]["artifact"]["status"] == "passed"


def test_a_delivered_draft_is_followed_once_the_original_has_gone(tmp_path):
    run = killed(WRITE, "--watch", "out")
    sh("mkdir ../site; cp out/report.md ../site")
    review(run, "--delivered", "../site", "--decision", "accepted", "--reason", "published")
    sh("rm out/report.md")

    result = review(run)
    assert [each["uri"] for each in result["artifacts"]] == [(tmp_path / "site/report.md").as_uri()]
    assert (statuses(result)[1], len(result["gates"]["acceptance"]["notes"])) == ("passed", 1)
    sh("rm ../site/report.md")
    assert statuses(review(run))[1] == "failed"


def test_installed_dependencies_do_not_crowd_out_the_draft(work):
    sh("git init -q; printf 'deps/\\nout/\\n' > .gitignore")
    install = "mkdir deps; for n in $(seq 100); do echo $n > deps/$n; done"
    result = review(killed(f"{install}; {WRITE}; echo x > summary.md"))
    assert [each["uri"] for each in result["artifacts"]] == [
        (work / name).as_uri() for name in ("out/report.md", "summary.md")
    ]
    assert result["gates"]["artifact"]["status"] == "passed"
    assert "not listed, and so not read again: 100 more artifacts" in result["gates"]["artifact"]["notes"]


KILLED_WITH_NO_SCOPE = """
import effectspan, os, pathlib
with effectspan.run("nightly"):
    effectspan.tool(lambda: pathlib.Path("draft.md").write_text("Total"), name="write")()
    os.kill(os.getpid(), 9)
"""


def test_the_draft_of_a_killed_run_with_no_scope_is_what_its_tool_calls_wrote(work, tmp_path, monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    assert subprocess.run([sys.executable, "-c", KILLED_WITH_NO_SCOPE]).returncode == -9
    assert [(each["uri"], each["state"]) for each in review()["artifacts"]] == [((work / "draft.md").as_uri(), "draft")]


def test_a_retry_is_a_new_attempt_and_the_earlier_ones_stay():
    first = run_agent("true", "--name", "nightly").result
    second = run_agent("true", "--retry-of", first["span_id"][:8]).result
    third = run_agent(WRITE, "--retry-of", "nightly")

    assert (third.facts["name"], third.facts["attempt.number"]) == ("nightly", 3)
    assert third.facts["attempt.previous_span_id"] == second["span_id"]
    result = review(first["span_id"])
    assert result["verdict"] == "zero_effect"
    assert result["attempts"] == [first["span_id"], second["span_id"], third.result["span_id"]]


def test_a_retry_of_no_run_does_not_start():
    assert effectspan("run", "--retry-of", "nightly", "--", "touch", "started").returncode == 125
    assert not Path("started").exists()
