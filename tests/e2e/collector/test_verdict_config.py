import json
import random
import subprocess

import yaml

import effectspan
from effectspan.model.values import ClaimSource, ClaimStatus, Expectation, FinishReason, ObservationStatus, Verdict
from effectspan.model.verdict import FLAGGED
from tests.support.collector import span, value_of
from tests.support.servers import BUILD, CONFIG, eventually
from tests.support.shared import needs_shared
from tests.support.verdict_cases import OWN_TABLE, SHARED_TABLE, read_cases

SILENT = {"finish_reason": "success", "observation.status": "complete", "effect.count": 0}
COUNTS = ("effect.forbidden_count", "check.passed_count", "check.failed_count", "check.unknown_count")
VALID = {
    "finish_reason": [*map(str, FinishReason), *["success"] * 6],
    "claim.status": [*map(str, ClaimStatus), None],
    "claim.source": [*map(str, ClaimSource), None],
    "expectation": [*map(str, Expectation), None],
    "observation.status": [*map(str, ObservationStatus), "complete", None],
    "effect.count": [0, 0, 1, 2**63 - 1, None],
} | {name: [0, 0, 1, None, None] for name in COUNTS}
MISTYPED = [0.0, 1.0, True, False, "0", "", -1, [0], [], ["success"], {"a": 1}, "success\n", "SUCCESS"]


def through(collector, spans):
    collector.send(spans)
    exported = eventually(collector.exported, lambda found: len(found) >= len(spans))
    assert [each["spanId"] for each in exported] == [each["spanId"] for each in spans]
    return exported


def assert_judged(collector, cases):
    exported = through(collector, [span({"level": "run"} | case["facts"]) for case in cases])
    for case, judged in zip(cases, exported, strict=True):
        found = [value_of(judged, name) for name in ("verdict", "flagged", "verdict_source")]
        assert found == [case["verdict"], case["flagged"], "collector"], case
    assert "\twarn\t" not in "".join(line for line in collector.log.open() if "statement" in line)


def as_python_judges(facts):
    verdict = effectspan.judge({f"gen_ai.work.{name}": value for name, value in facts.items()})
    return {"facts": facts, "verdict": verdict, "flagged": verdict in FLAGGED}


def test_each_case_gets_its_verdict(collector):
    assert_judged(collector, read_cases(OWN_TABLE))


@needs_shared
def test_every_shared_case(collector):
    assert_judged(collector, read_cases(SHARED_TABLE))


def test_it_agrees_with_the_python_rule(collector):
    choose = random.Random(4).choice
    cases = [as_python_judges({name: choose(values) for name, values in VALID.items()}) for _ in range(3000)]
    assert {case["verdict"] for case in cases} == set(Verdict)
    assert_judged(collector, cases)


def test_a_mistyped_fact_is_unknown_and_named(collector):
    wrong = [(name, value) for name in VALID for value in MISTYPED]
    exported = through(collector, [span({"level": "tool"} | SILENT | {name: value}) for name, value in wrong])
    for (name, value), judged in zip(wrong, exported, strict=True):
        assert value_of(judged, "verdict") == "unknown", (name, value)
        assert f"gen_ai.work.{name} " in value_of(judged, "explanation")


def test_an_earlier_verdict_stays_and_decides_flagged(collector):
    earlier = {"level": "run", "verdict_source": "sdk"} | SILENT
    spans = [span(earlier | {"verdict": "verified", "flagged": True}), span(earlier | {"verdict": "contradicted"})]
    found = [
        [value_of(judged, name) for name in ("verdict", "flagged", "verdict_source")]
        for judged in through(collector, spans)
    ]
    assert found == [["verified", False, "sdk"], ["contradicted", True, "sdk"]]


def test_facts_are_not_changed_and_a_span_with_no_level_is_not_judged(collector):
    spans = [span({"level": "run", "name": "a\nb"} | SILENT), span(SILENT)]
    run, other = through(collector, spans)
    added = [pair["key"] for pair in run["attributes"] if pair not in spans[0]["attributes"]]
    assert added == [f"gen_ai.work.{name}" for name in ("verdict", "verdict_source", "explanation", "flagged")]
    assert len(run["attributes"]) == len(spans[0]["attributes"]) + len(added)
    assert other["attributes"] == spans[1]["attributes"]


def test_it_defines_one_processor_and_merges_into_another_configuration():
    config = yaml.safe_load((CONFIG / "verdict.yaml").read_text())
    assert {section: list(parts) for section, parts in config.items()} == {"processors": ["transform/gen_ai_work"]}
    pipeline = {"receivers": ["otlp"], "processors": ["transform/gen_ai_work"], "exporters": ["nop"]}
    theirs = {
        "receivers": {"otlp": {"protocols": {"http": {}}}},
        "exporters": {"nop": {}},
        "service": {"pipelines": {"traces": pipeline}},
    }
    configs = [f"--config=yaml:{json.dumps(theirs)}", f"--config={CONFIG / 'verdict.yaml'}"]
    subprocess.run([BUILD / "otelcol", "validate", *configs], check=True)
