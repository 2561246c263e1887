from pathlib import Path

import pytest

import effectspan
from effectspan.review.delivery import inspect_delivery
from effectspan.review.gates import gates
from effectspan.store.folder import Store
from effectspan.store.history import History
from tests.support import stored_runs
from tests.support.commands import sh
from tests.support.stored_runs import whole_history

HAS_TOTAL = effectspan.File("out/report.md", contains="Total")


@pytest.fixture
def history(work, tmp_path, monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    with effectspan.run("nightly", watch="out", expect=HAS_TOTAL):
        Path("out/report.md").write_text("Total: 42\n")
        Path("out/old.md").unlink()
    Path("site").mkdir()
    return whole_history(Store.default())


@pytest.mark.parametrize(
    ("afterwards", "places", "expected", "state", "where", "status"),
    [
        ("touch out/report.md", [], [], "unchanged", "out/report.md", "passed"),
        ("echo more >> out/report.md", [], [], "changed", "out/report.md", "unknown"),
        ("echo more >> out/report.md", [], [HAS_TOTAL], "changed", "out/report.md", "passed"),
        ("echo none > out/report.md", [], [HAS_TOTAL], "changed", "out/report.md", "failed"),
        ("rm out/report.md", [], [], "missing", "out/report.md", "failed"),
        ("rm out/report.md; mkfifo out/report.md", [], [], "missing", "out/report.md", "failed"),
        ("mv out/report.md out/final.md", [], [], "delivered", "out/final.md", "passed"),
        ("mv out/report.md site", ["site"], [], "delivered", "site/report.md", "passed"),
        ("cp out/report.md site/index.md", ["site"], [], "delivered", "site/index.md", "passed"),
        ("ln -s ../out/report.md site", ["site"], [], "unchanged", "out/report.md", "passed"),
        ("true", ["site"], [], "missing", "site/report.md", "failed"),
        ("cp out/report.md site/a; echo x > site/report.md", ["site"], [], "changed", "site/report.md", "unknown"),
        ("echo none > site/index.md", ["site/index.md"], [HAS_TOTAL], "changed", "site/index.md", "failed"),
    ],
)
def test_the_artifact_is_judged_where_it_is_now(history, work, afterwards, places, expected, state, where, status):
    sh(afterwards)
    run = history.find(None)
    delivery = inspect_delivery(history, run, places, expected)
    found = {each.uri: each.state for each in delivery.artifacts}
    assert found == {(work / "out/old.md").as_uri(): "unchanged", (work / where).as_uri(): state}
    assert [gate.status for gate in gates(history, run, delivery)] == ["complete", status, "not_assessed"]


@pytest.mark.parametrize(("place", "other"), [("site", "missing"), ("site/a.md", "unchanged")])
def test_a_folder_must_hold_every_artifact_and_a_file_only_itself(history, place, other):
    with effectspan.run("two", watch="out"):
        sh("echo a > out/a.md; echo b > out/b.md; cp out/a.md site")
    history = whole_history(Store.default())
    assert [each.state for each in inspect_delivery(history, history.find("two"), [place], []).artifacts] == [
        "delivered",
        other,
    ]


@pytest.mark.parametrize(
    ("facts", "note"),
    [
        ({"tool_call.count": 2}, "it lacks 2 tool calls of 2"),
        ({"artifact.dropped_count": 5}, "it doesn't list 5 artifacts"),
        ({"observation.status": "partial"}, "not all that it did could be observed"),
        ({"attempt.previous_trace_id": "a", "attempt.previous_span_id": "b"}, "the earlier attempt is not available"),
    ],
)
def test_the_record_says_what_it_lacks(facts, note):
    run = stored_runs.run(facts=facts)
    record, _, _ = gates(History([run], "test"), run)
    assert (record.status, record.notes[-1]) == ("incomplete", note)


@pytest.mark.parametrize("other_text", ["b", "a"])
def test_one_delivered_file_does_not_stand_for_two_of_its_name(history, work, other_text):
    with effectspan.run("pages", watch="out"):
        sh(f"mkdir out/a out/b; echo a > out/a/index.md; echo {other_text} > out/b/index.md; cp -r out/a site")
    history = whole_history(Store.default())
    run = history.find("pages")
    delivery = inspect_delivery(history, run, ["site"], [])
    assert [each.state for each in delivery.artifacts] == ["delivered", "missing"]
    assert gates(history, run, delivery)[1].status == "failed"


@pytest.mark.parametrize("folder", ["..", "out"])
def test_a_check_does_not_fail_for_being_run_from_another_folder(history, monkeypatch, folder):
    sh("echo more >> out/report.md")
    monkeypatch.chdir(folder)
    run = history.find(None)
    delivery = inspect_delivery(history, run, [], [HAS_TOTAL])
    assert gates(history, run, delivery)[1].status == "unknown"
    assert "working directory" in delivery.checks[0][2]


def test_the_artifact_gate_says_what_it_did_not_read():
    run = stored_runs.run(facts={"artifact.dropped_count": 36, "check.passed_count": 1})
    history = History([run], "test")
    _, artifact, _ = gates(history, run, inspect_delivery(history, run, [], []))
    assert artifact.notes[-1] == "not listed, and so not read again: 36 more artifacts"
