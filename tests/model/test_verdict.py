import json

import pytest

import effectspan
from effectspan.model.facts import judgement
from tests.support.shared import SHARED, needs_shared

SILENT = {"finish_reason": "success", "observation.status": "complete", "effect.count": 0}


def full_names(facts):
    return {f"gen_ai.work.{name}": value for name, value in facts.items()}


@pytest.mark.parametrize(
    ("facts", "verdict"),
    [
        ({}, "zero_effect"),
        ({"finish_reason": None}, "unknown"),
        ({"effect.count": None}, "unknown"),
        ({"observation.status": "partial"}, "unknown"),
        ({"observation.status": "none"}, "unknown"),
        ({"effect.count": 1, "observation.status": "partial"}, "changed"),
        ({"effect.count": 1, "expectation": "forbidden"}, "forbidden_effect"),
        ({"effect.forbidden_count": 1, "finish_reason": "paused"}, "forbidden_effect"),
        ({"finish_reason": "paused"}, "paused"),
        ({"finish_reason": "limit"}, "stopped_short"),
        ({"finish_reason": "limit", "expectation": "optional"}, "failed"),
        ({"finish_reason": "error", "effect.count": 1}, "incomplete"),
        ({"effect.count": 1, "check.failed_count": 1, "check.unknown_count": 1}, "contradicted"),
        ({"effect.count": 1, "check.passed_count": 1, "check.unknown_count": 1}, "unknown"),
        ({"effect.count": 1, "check.passed_count": 1}, "verified"),
        ({"claim.status": "gave_up"}, "failed"),
        ({"claim.status": "answered"}, "no_change"),
        ({"claim.status": "done", "expectation": "optional"}, "zero_effect"),
        ({"claim.status": "nothing_to_do", "claim.source": "message", "expectation": "required"}, "zero_effect"),
        ({"claim.status": "nothing_to_do", "claim.source": "explicit", "expectation": "required"}, "no_change"),
    ],
)
def test_each_row_of_the_table(facts, verdict):
    assert effectspan.judge(full_names(SILENT | facts)) is effectspan.Verdict(verdict)


@pytest.mark.parametrize("value", [0.0, True, "0", -1, [0], {}, b"success", float("nan"), ["success"]])
@pytest.mark.parametrize("name", ["finish_reason", "claim.status", "expectation", "effect.count", "check.failed_count"])
def test_a_malformed_fact_is_unknown_and_named(name, value):
    judged = judgement(full_names(SILENT | {name: value}))
    assert judged["gen_ai.work.verdict"] == "unknown"
    assert f"gen_ai.work.{name}" in judged["gen_ai.work.explanation"]


@needs_shared
def test_every_shared_case():
    cases = [json.loads(line) for line in (SHARED / "verdicts.jsonl").read_text().splitlines()]
    assert cases
    for case in cases:
        judged = judgement(full_names(case["facts"]))
        assert (judged["gen_ai.work.verdict"], judged["gen_ai.work.flagged"]) == (case["verdict"], case["flagged"]), (
            case
        )
