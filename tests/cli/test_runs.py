import csv
import io
import json
from datetime import UTC, datetime, timedelta

import click
import pytest

from effectspan.cli.selection import moment
from effectspan.store.folder import Store
from tests.support.commands import effectspan
from tests.support.stored_runs import keep, review, run, span


def listed(*options):
    done = effectspan("runs", "--format", "json", *options)
    assert done.returncode == 0, done.stderr
    return [each["attributes"]["gen_ai.work.name"] for each in json.loads(done.stdout)]


def test_filters():
    outer = run("sync-eu", days_ago=1)
    inner = run("inner", effects=0, facts={"level": "subrun"}, days_ago=1.1, inside=outer)
    keep(Store.default(), run("old", days_ago=9), run("sync-us", effects=0, days_ago=3), outer, inner, review(outer))
    two_days_ago = (datetime.now(UTC) - timedelta(days=2)).isoformat()

    assert listed() == ["sync-eu", "sync-us", "old"]
    assert listed("--job", "sync-*", "--job", "old", "--verdict", "changed") == ["sync-eu", "old"]
    assert listed("--verdict", "flagged") == ["inner", "sync-us"]
    assert listed("--since", "1w", "--until", two_days_ago) == ["sync-us"]


@pytest.mark.parametrize("text", ["2026-01-31T14:00Z", "2026-01-31 15:00+01:00", " 2026-01-31t14:00:00z "])
def test_a_time(text):
    assert moment(None, None, text) == 1769868000 * 10**9


@pytest.mark.parametrize("text", ["30", "6M", "-1d", "01/02/2026", "", "yesterday"])
def test_an_unclear_time_is_refused(text):
    with pytest.raises(click.BadParameter, match="neither an age"):
        moment(None, None, text)


def test_csv_has_every_run_and_no_formula():
    names = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", 'a,"b"\n=1', "<b>é</b>"]
    for name in names:
        (stored,) = keep(Store.default(), run(name, facts={"artifact.uris": [name], "claim.reason": name}))
        keep(Store.default(), review(stored, "partial", reason=name, who=name))
    keep(Store.default(), *(run(days_ago=1) for _ in range(20)))

    rows = list(csv.DictReader(io.StringIO(effectspan("runs", "--format", "csv").stdout)))
    assert len(rows) == 28
    expected = ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "' =1", "\\t=1", 'a,"b"\\n=1', "<b>é</b>"]
    for column in ("job", "artifacts", "claim_reason", "reason", "decided_by"):
        assert [row[column] for row in reversed(rows[:8])] == expected
    assert [rows[0][name] for name in ("verdict", "flagged", "acceptance")] == ["changed", "false", "partial"]
    assert rows[-1]["acceptance"] == "not_assessed"


def test_pruning():
    keep(Store.default(), run("old", days_ago=31), run("new", days_ago=29))
    for refused in (["--prune", "30d", "--job", "new"], ["--prune", "2999-01-01"], ["--dry-run"]):
        assert effectspan("runs", *refused).returncode == 2
    assert effectspan("runs", "--prune", "30d", "--dry-run").stdout.startswith("Would remove 1 run ")
    assert effectspan("runs", "--prune", "30d").stdout.startswith("Removed 1 run ")
    assert listed() == ["new"]


def test_check_leaves_out_a_run_that_is_still_going():
    store, going = Store.default(), run("going", effects=0)
    release = store.write_checkpoint(going)
    keep(store, run("ended"), span({"gen_ai.operation.name": "invoke_agent"}, inside=going))
    done = effectspan("check", "--format", "json", store.folder)
    release()
    assert [each["attributes"]["gen_ai.work.name"] for each in json.loads(done.stdout)] == ["ended"]
    assert done.returncode == 0
