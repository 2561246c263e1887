import pytest

import effectspan
from effectspan.model.facts import judgement
from tests.support.shared import needs_shared
from tests.support.verdict_cases import OWN_TABLE, SHARED_TABLE, read_cases

CASES = read_cases(OWN_TABLE)
SILENT = {"finish_reason": "success", "observation.status": "complete", "effect.count": 0}


def full_names(facts):
    return {f"gen_ai.work.{name}": value for name, value in facts.items()}


def assert_judged(case):
    facts = full_names(case["facts"])
    assert effectspan.judge(facts) is effectspan.Verdict(case["verdict"]), case
    judged = judgement(facts)
    assert (judged["gen_ai.work.verdict"], judged["gen_ai.work.flagged"]) == (case["verdict"], case["flagged"]), case


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_each_case_gets_its_verdict(case):
    assert_judged(case)


def test_the_cases_cover_every_row_and_every_verdict():
    assert {case["row"] for case in CASES} == set(range(1, 12))
    assert {case["verdict"] for case in CASES} == set(effectspan.Verdict)


def test_a_fact_of_none_is_absent():
    assert effectspan.judge(full_names(SILENT | {"effect.count": None})) is effectspan.Verdict.UNKNOWN
    assert effectspan.judge(full_names(SILENT | {"expectation": None})) is effectspan.Verdict.ZERO_EFFECT


@pytest.mark.parametrize("value", [0.0, True, "0", -1, [0], {}, b"success", float("nan"), ["success"]])
@pytest.mark.parametrize("name", ["finish_reason", "claim.status", "expectation", "effect.count", "check.failed_count"])
def test_a_malformed_fact_is_unknown_and_named(name, value):
    judged = judgement(full_names(SILENT | {name: value}))
    assert judged["gen_ai.work.verdict"] == "unknown"
    assert f"gen_ai.work.{name}" in judged["gen_ai.work.explanation"]


@needs_shared
def test_every_shared_case():
    for case in read_cases(SHARED_TABLE):
        assert_judged(case)
