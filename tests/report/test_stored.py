"""The report keeps little of a store, and gives what it would from the whole."""

from dataclasses import replace

import pytest

from effectspan.report.data import report_data
from effectspan.report.stored import recent_history
from effectspan.store.folder import Store
from effectspan.store.history import Selection
from tests.support.stored_runs import DAY, keep, retry, review, run, whole_history

ARTIFACT = {"artifact.uris": ["file:///out/a.md"], "artifact.changes": ["created"], "artifact.digests": ["ab" * 32]}
NOW = run().end_time


def lasting(span, days):
    return replace(span, start_time=span.end_time - days * DAY)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store"))
    for days in range(2, 40, 4):
        facts = ARTIFACT | {"tool_call.count": 3} | ({"warnings": ["far_less"]} if days % 3 else {})
        outer = lasting(run(f"job-{days % 8}", effects=days % 5, facts=facts, days_ago=days), 3)
        tool = {"level": "tool", "observation.gaps": ["a gap"], "expectation": "required"}
        receipt = {"level": "tool", "receipt.source": "tool"}
        keep(store, run("save", effects=days % 3, facts=tool | ARTIFACT, inside=outer, days_ago=days + 2))
        keep(store, run("test", facts=receipt, inside=outer, days_ago=days + 1))
        keep(store, run("part", facts={"level": "subrun"}, inside=outer, days_ago=days + 1), outer)
        keep(store, retry(outer, days_ago=days - 1), review(outer, days_ago=days / 2))
        trial = {"trial.id": "set", "trial.task": f"task-{days % 3}", "claim.status": ["done", "gave_up"][days > 20]}
        keep(store, run("tried", facts=trial, days_ago=days))
    return store


@pytest.mark.parametrize("limit", [1, 6, 100])
@pytest.mark.parametrize(
    "selection",
    [
        Selection(),
        Selection(jobs=("job-2",)),
        Selection(verdicts=("flagged",)),
        Selection(warnings=("any",)),
        Selection(since=NOW - 19 * DAY, until=NOW - 9 * DAY),
    ],
)
def test_the_page_is_what_the_whole_store_gives(store, selection, limit):
    histories = recent_history(store, selection, limit, pytest.fail), whole_history(store)
    kept, whole = (report_data(history, selection, limit, "/") | {"written": 0} for history in histories)
    assert kept["runs"]
    assert kept == whole


def test_it_keeps_the_details_of_only_the_runs_that_it_shows(store):
    history = recent_history(store, Selection(jobs=("job-2",)), 1, pytest.fail)
    shown, *others = history.runs(Selection(jobs=("job-2",)), with_subruns=False)
    assert len(history.descendants(shown)) == 3
    assert [len(history.descendants(each)) for each in others] == [1] * 4  # a subrun, which is counted
    assert not any("artifact" in name for each in others for name in each.attributes)


def test_a_run_in_a_days_second_file_keeps_its_calls(tmp_path):
    store, first = Store(tmp_path), run(days_ago=2)
    second, inner = (replace(each, end_time=first.end_time) for each in (run(), run(facts={"level": "tool"})))
    keep(store, replace(inner, trace_id=second.trace_id, parent_span_id=second.span_id), second)
    store.files()[0].rename(store.files()[0].with_suffix(".0a1b2c3d.jsonl"))
    keep(store, first)
    assert len(recent_history(store, Selection(), 1, pytest.fail).descendants(second)) == 1
