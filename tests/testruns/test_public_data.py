"""Agreement with other parsers' maintainers, and real commands of coding agents. No command here is run."""

import json
import re

import pytest

from effectspan.model.errors import InputError
from effectspan.testruns.commands import assess
from effectspan.testruns.reports import read_report
from tests.support.shared import SHARED, needs_shared
from tests.support.testruns import numbers, read

pytestmark = needs_shared


def expected(folder):
    results = json.loads((SHARED / "data" / folder / "expected.json").read_text())
    return [(SHARED / "data" / folder / name, result) for name, result in results.items()]


def test_junit():
    different = {}
    for path, theirs in expected("junit"):
        if theirs.get("error"):
            with pytest.raises(InputError):
                read_report(str(path))
            continue
        kinds = (["success"], ["failure", "error"], ["skipped", "disabled"])
        ours = numbers(read_report(str(path)))
        if ours != tuple(sum(theirs["cases"].get(name, 0) for name in names) for names in kinds):
            different[path.name] = ours
    assert different == {"no-attributes.xml": (1, 2, 1)}  # They drop cases that have no name.


def test_go_test_json():
    different = {}
    for path, theirs in expected("go-test-json"):
        counts = read_report(str(path))
        assert (counts.failed, counts.skipped) == (theirs.get("failure", 0), theirs.get("skipped", 0))
        if counts.finished != theirs["tests"]:
            different[path.name] = counts.finished - theirs["tests"]
    assert different == {"go-test-json.out": 1}  # They count a package that fails alone as a failure, but not a test.


TAP_DIFFERENCES = {
    "with no test at all, they say ok": "die empty out_err_mix",
    "they fail a stream for its syntax, under `pragma +strict` or for a space after the plan": (
        "plan-invalid-strict pragma-mid-child-strict space_after_plan strict version_old-strict"
    ),
    "we take a plan inside a subtest or a YAML block, or points after `1..0`, for another stream": (
        "plan-in-bad-places-post plan-in-bad-places-pre skip-all-with-assert skip-all-with-test"
    ),
}


def test_tap():
    different = set()
    for path, theirs in expected("tap"):
        counts = read(path.read_bytes())
        is_ok = counts and counts.complete and not (counts.failed or counts.unrun)
        ours = counts and (counts.finished, counts.skipped, is_ok)
        if ours != (theirs["count"], theirs["skip"] + theirs["todo"], theirs["ok"]):
            different.add(path.stem)
        elif counts.failed != theirs["fail"]:
            # They count a failing to-do, or a broken plan, as a failure. We count a failing subtest of an `ok` as one.
            assert counts.skipped or counts.problem, path.name
    assert different == set(" ".join(TAP_DIFFERENCES.values()).split())


RED = re.compile(r"^(?: *--- FAIL|FAIL\b|FAILED\b|panic: |Ran 0 tests|=+ no tests ran|=+ \d+ (?:failed|error))", re.M)
SOME_PASSED = re.compile(r"[1-9]\d* x?passed|^Ran [1-9]|--- PASS|^ok  (?!.*no tests to run)", re.M)


@pytest.mark.parametrize(("language", "least_green"), [("go", 800), ("python", 600)])
def test_no_masked_failure_or_empty_run_is_green(language, least_green):
    green = masked = 0
    for line in (SHARED / "data" / "test-output" / f"{language}.jsonl").read_text().splitlines():
        row = json.loads(line)
        output, exit_status = row["output_tail"], row.get("exit_code", int(not row.get("ok")))
        status, _ = assess(row["command"], read(output), exit_status)
        if RED.search(output) and not exit_status:
            masked += 1
            assert status == "failed", row
        if status == "passed":
            green += 1
            assert SOME_PASSED.search(output), row
            assert not exit_status, row
    assert green >= least_green
    assert masked
