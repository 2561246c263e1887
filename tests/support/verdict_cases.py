"""The cases that the Python rule, the Collector configuration and the Go processor all have to pass.

Each line of tests/model/verdict_cases.jsonl has facts without their `gen_ai.work.` prefix, the row of the rule that
decides them, and the `verdict` and `flagged` that it gives.
"""

import json

from tests.support.shared import ROOT, SHARED

OWN_TABLE = ROOT / "tests" / "model" / "verdict_cases.jsonl"
SHARED_TABLE = SHARED / "verdicts.jsonl"


def read_cases(table):
    cases = [json.loads(line) for line in table.read_text(encoding="utf-8").splitlines()]
    assert cases
    return cases
