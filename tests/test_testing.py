import subprocess

import pytest

import effectspan
from effectspan.model.errors import InputError
from effectspan.testing import assert_effects, assert_ok, assert_verdict
from tests.support.acting import act


@pytest.fixture
def wrong(work, telemetry):
    report = work / "out" / "report.json"
    return act(lambda: report.write_text('{"rows": 47}'), expect=effectspan.File("out/*.json", json={"rows": 50}))


def test_runs_spans_attributes_and_result_files_are_accepted(wrong, telemetry):
    for judged in (wrong, telemetry.spans("run")[0], wrong.attributes, {"attributes": wrong.attributes}):
        assert_verdict(judged, "contradicted")
        assert_verdict(judged, [effectspan.Verdict.CONTRADICTED, "zero_effect"])
        assert_effects(judged, 1)
        with pytest.raises(AssertionError, match="rows has another value"):
            assert_ok(judged)


def test_a_failure_shows_what_was_expected_and_found(wrong):
    with pytest.raises(AssertionError) as caught:
        assert_verdict(wrong, "verified")
    lines = str(caught.value).splitlines()
    assert lines[0] == "expected the verdict verified, found contradicted"
    assert "    rows: expected 50, found 47" in lines
    with pytest.raises(AssertionError, match="expected an effect count of 2 to 3, found 1"):
        assert_effects(wrong, (2, 3))


def test_what_was_not_seen_never_passes():
    run = act(lambda: subprocess.run(["hostname"]))
    with pytest.raises(AssertionError, match="gaps: act started a subprocess"):
        assert_ok(run)
    with pytest.raises(AssertionError, match="not fully observed"):
        assert_effects(run, 0)
    assert_effects(act(list), 0)
    assert_ok(act(list, effects="optional"))


def test_an_open_run_and_a_misspelt_verdict_are_mistakes():
    with effectspan.run("job") as run, pytest.raises(AssertionError, match="only after its `with` block"):
        assert_verdict(run, "unknown")
    with pytest.raises(InputError, match="must be one of"):
        assert_verdict(run, "verifed")
