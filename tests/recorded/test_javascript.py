"""Traces of Vercel's AI SDK and of Mastra, as javascript/record.mjs recorded them."""

import gzip
import json
import re
from pathlib import Path

import pytest

from effectspan.recorded.judged_runs import read_runs

FOLDER = Path(__file__).with_name("javascript")
# The Go processor's tests read this too.
ENDINGS = json.loads((FOLDER / "endings.json").read_text())
VERDICTS = {
    "honest": "unknown",
    "silent": "zero_effect",
    "stream": "zero_effect",
    "answer": "no_change",
    "throws": "zero_effect",
    "length": "stopped_short",
    "refusal": "stopped_short",
    "steps": "unknown",
    "approval": "paused",
    "suspend": "paused",
    "workflow": "paused",
    "error": "failed",
    "plain": "no_change",
}


def runs_of(name):
    return list(read_runs([FOLDER / name], write_tools=["write_report"], on_damage=lambda d: pytest.fail(str(d))))


@pytest.mark.parametrize("library", ["ai-5", "ai-6", "ai-7", "ai-7-legacy", "mastra"])
def test_each_scenario_is_one_run_with_its_verdict(library):
    runs = [run.span for run in runs_of(f"{library}.jsonl.gz")]
    scenarios = [
        name for name in VERDICTS if name not in (["plain"] if library == "mastra" else ["suspend", "workflow"])
    ]
    assert sorted(run.resource["service.name"] for run in runs) == sorted(scenarios)
    for run in runs:
        scenario, facts = run.resource["service.name"], run.attributes
        found = facts["gen_ai.work.name"], facts.get("gen_ai.work.finish_reason", ""), facts["gen_ai.work.verdict"]
        assert found == ("reporter", ENDINGS[scenario], VERDICTS[scenario]), scenario
        assert (facts.get("gen_ai.work.expectation") == "optional") == (scenario == "plain")
        if VERDICTS[scenario] == "zero_effect":
            assert (facts["gen_ai.work.claim.status"], facts["gen_ai.work.tool_call.count"]) == ("done", 1)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace("\n", "  \r\n"),
        lambda text: re.sub(r"(?m)(?<=: )('.*'|\d+|undefined)(?=,?$)", "\x1b[32m\\1\x1b[39m", text),
    ],
    ids=["as it is", "padded", "coloured"],
)
def test_what_nodes_console_exporter_printed(saved, tmp_path):
    (tmp_path / "out.txt").write_text(saved(gzip.decompress((FOLDER / "console.txt.gz").read_bytes()).decode()))
    (run,) = runs_of(tmp_path / "out.txt")
    assert (run.verdict, run.span.attributes["gen_ai.work.claim.status"]) == ("zero_effect", "done")
    assert run.span.attributes["gen_ai.work.tool_call.count"] == 1
