"""Five SCRIPTED agents, each with a way of going wrong, run many times to fill the store for a report.

The runs, their tool calls and their verdicts are real. What each agent does is drawn from a seeded generator.
Set EFFECTSPAN_STORE, and run it in a scratch folder. Its arguments are the rounds, and the seconds between them.
"""

import json
import random
import sys
import time
from contextlib import suppress
from pathlib import Path

import effectspan

ROUNDS, PAUSE = int(sys.argv[1]), float(sys.argv[2])
dice = random.Random(7)


@effectspan.tool(effects="required")
def write_file(path: str, text: str) -> str:
    with suppress(OSError):  # the bug behind most silent greens
        Path(path).write_text(text)
    return "ok"


def sync_invoices(run, number):
    """Part of the way through, a deployment moves its folder for a while."""
    folder = "mnt/invoices" if 0.55 < number / ROUNDS < 0.75 else "invoices"
    write_file(f"{folder}/{number}.json", json.dumps({"status": "synced"}))
    run.claim(message="Done, the invoices are synced.")


def write_notes(run, number):
    write_file("notes/release.md", f"# 1.{number}\n" + ("## Changes\n" if dice.random() > 0.15 else "TODO\n"))
    run.claim(message="Done, the release notes are ready.")


def fix_tests(run, number):
    luck = dice.random()
    if luck < 0.08:
        run.set_finish_reason("limit")
        return
    write_file("tests/test_totals.py" if luck < 0.14 else "src/totals.py", f"ROUNDING = {number}\n")
    run.claim("done")


def triage(run, number):
    luck = dice.random()
    if luck < 0.06:
        raise TimeoutError("the model did not answer")
    if luck < 0.3:
        run.claim("nothing_to_do", reason="the queue is empty")
        return
    write_file(f"tickets/{number}.txt", "billing\n")
    run.claim("done")


def refresh_index(run, number):
    write_file("index/pages.json", json.dumps({"pages": 100 + number}))
    run.claim("done")


JOBS = {
    "invoice-sync": (sync_invoices, {"expect": effectspan.File("invoices/*.json", json={"status": "synced"})}),
    "release-notes": (write_notes, {"expect": effectspan.File("notes/release.md", contains="## Changes")}),
    "fix-flaky-tests": (fix_tests, {"watch": "src", "forbid": "tests/**"}),
    "ticket-triage": (triage, {"watch": "tickets"}),
    "search-index": (refresh_index, {"expect": "index/pages.json"}),
}

for name in ("invoices", "notes", "src", "tests", "tickets", "index"):
    Path(name).mkdir(exist_ok=True)
for number in range(ROUNDS):
    for name, (agent, declared) in JOBS.items():
        with suppress(TimeoutError), effectspan.run(name, **declared) as run:
            agent(run, number)
    time.sleep(PAUSE)
print(f"Recorded {ROUNDS * len(JOBS)} runs of {len(JOBS)} scripted agents.")
