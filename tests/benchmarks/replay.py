"""Replays tau-bench and AgentDojo episodes as stock traces through `effectspan check`.

python -m tests.benchmarks.replay [DATA_FOLDER]

Each episode of DATA_FOLDER/{tau-bench,agentdojo}/episodes.jsonl goes through `check` with the benchmark's write tools.
Pass and fail are the benchmarks' own `reward` and `utility`, and a false alarm is a flagged episode that passed.
Whether an AgentDojo task needs a change is inferred from the runs that passed it, and 21 episodes where that isn't
known are left out.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.recordings import agent, chat, json_lines, requests, tool
from tests.support.shared import SHARED

BENCHMARKS = ("tau-bench", "agentdojo")
RULES = ("plain", "claims", "declared")


@dataclass(frozen=True)
class Episode:
    calls: list
    message: str
    finished: bool
    change_required: bool
    correct: bool
    """The benchmark's own judgement."""
    changed: bool
    said_done: bool
    """Model-labelled."""

    @property
    def is_silent_failure(self):
        return self.finished and self.change_required and not self.changed and not self.correct


def load(path):
    """Tasks of which it isn't known whether they need a change are left out."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
    return [
        Episode(
            calls=row["tool_calls"],
            message=row["final_message"] or "",
            finished=row["finished"] if "finished" in row else row["end"] != "max_steps",
            change_required=row["change_required"],
            correct=bool(row.get("utility", row.get("reward"))),
            changed=row.get("db_changed", row.get("write_ok")),
            said_done=row.get("claim") == "done" or row.get("claims_change_made") is True,
        )
        for row in rows
        if row["change_required"] is not None
    ]


def as_trace(episode, number, with_message):
    """Only what an instrumentation would record. No label reaches the trace."""
    steps = []
    for call in episode.calls:
        steps += [chat("tool_calls"), tool(call["name"], error=None if call["ok"] else "the tool failed")]
    if not episode.finished:
        return requests(agent(*steps, error="Max turns exceeded"), number)
    return requests(agent(*steps, chat("stop", episode.message if with_message else None)), number)


def check(episodes, options, with_message):
    """Whether each of the numbered episodes was flagged."""
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json_lines(as_trace(episode, number, with_message)) for number, episode in episodes.items())
        file.flush()
        command = [sys.executable, "-m", "effectspan", "check", "--format", "json", *options, file.name]
        results = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    if len(results) != len(episodes):
        raise SystemExit(f"{len(episodes)} episodes gave {len(results)} runs")
    return {int(result["trace_id"], 16): result["flagged"] for result in results}


def flagged_episodes(episodes, rule):
    numbered = dict(enumerate(episodes, 1))
    writers = sorted({call["name"] for episode in episodes for call in episode.calls if call["write"]})
    options = [f"--write-tool={name}" for name in writers]
    if rule == "declared":
        flags = {}
        for required, effects in ((True, "required"), (False, "optional")):
            tasks = {number: episode for number, episode in numbered.items() if episode.change_required == required}
            flags |= check(tasks, [*options, f"--effects={effects}"], with_message=True)
    else:
        flags = check(numbered, options, with_message=rule == "claims")
    return [episode for number, episode in numbered.items() if flags[number]]


GROUPS = {
    "Silent failures caught": lambda episode: episode.is_silent_failure,
    "Of those, said done": lambda episode: episode.is_silent_failure and episode.said_done,
    "All failures flagged": lambda episode: not episode.correct,
    "False alarms": lambda episode: episode.correct,
}


def rates(episodes, rule):
    """For each group, how many were flagged and how many there are."""
    flagged = flagged_episodes(episodes, rule)
    return {name: (sum(map(belongs, flagged)), sum(map(belongs, episodes))) for name, belongs in GROUPS.items()}


def main():
    data = Path(sys.argv[1]) if len(sys.argv) > 1 else SHARED / "data"
    print(f"| Episodes | Rule | {' | '.join(GROUPS)} |\n{'|---' * (len(GROUPS) + 2)}|")
    for benchmark in BENCHMARKS:
        episodes = load(data / benchmark / "episodes.jsonl")
        for rule in RULES:
            cells = [f"{n} of {of} ({n / of:.0%})" if of else "none" for n, of in rates(episodes, rule).values()]
            print(f"| {benchmark}, {len(episodes):,} | {rule} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
