import json

import pytest

from tests.support.commands import effectspan, run_agent

pytestmark = pytest.mark.usefixtures("work")


def test_stored_runs_are_listed_and_shown():
    honest, silent = run_agent("echo x > a", "--name", "writer").result, run_agent("true", "--name", "idler").result

    _, newest, oldest = effectspan("runs").stdout.splitlines()
    assert newest.split()[3:] == ["zero_effect", "0", "-", "idler"]
    assert oldest.split()[3:] == ["changed", "1", "-", "writer"]
    listed = effectspan("runs", "--format", "json", "--limit", "1")
    assert [run["attributes"] for run in json.loads(listed.stdout)] == [silent["attributes"]]
    assert "left out" in listed.stderr

    assert silent["trace_id"] in effectspan("show").stdout
    for wanted in ("writer", honest["span_id"][:8].upper(), honest["trace_id"]):
        assert "created  a  sha256:" in effectspan("show", wanted).stdout


def test_an_empty_store():
    listed, shown = effectspan("runs"), effectspan("show", "nightly")
    assert (listed.returncode, shown.returncode) == (0, 2)
    assert all(text in listed.stdout for text in ("No runs are stored", "effectspan run --", "store=True"))
    assert "no runs in" in shown.stderr
