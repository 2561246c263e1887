"""Each folder in stores/ was written by effectspan in one format, and is never edited. All must keep opening."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.commands import effectspan

STORES = Path(__file__).with_name("stores")


@pytest.fixture(params=sorted(STORES.iterdir()), ids=lambda path: path.name)
def store(request, work, monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(shutil.copytree(request.param, work.parent / "store")))
    return work.parent / "store"


def as_json(*arguments):
    done = effectspan(*arguments, "--format", "json")
    assert done.stderr == ""
    return json.loads(done.stdout)


def test_every_run_is_there(store):
    wanted = [("nightly", "zero_effect"), ("nightly", "verified"), ("sh", "changed"), ("killed", "unknown")]
    for listed in (as_json("runs")[::-1], as_json("check", store)):
        assert sorted((run["attributes"]["gen_ai.work.name"], run["verdict"]) for run in listed) == sorted(wanted)


def test_with_its_calls_receipts_attempts_and_reviews(store):
    shown = effectspan("show", "nightly").stdout
    assert all(text in shown for text in ("subrun writer  verified", "tool save  changed", "cp notes.txt", "accepted"))
    assert len(as_json("review", "nightly")["attempts"]) == 2
    assert effectspan("report", "--output", "report.html").returncode == 0
