"""Commands on a store of a year's runs, beside the same on one day's.

python -m tests.benchmarks.store_speed [--runs N] [--rounds N] [--folder FOLDER] [WORD...]

The runs are copies of real ones, each with five tool calls and its own ids, times, files and digests. Times are CPU
seconds, the lowest of interleaved rounds.
"""

import argparse
import itertools
import os
import random
import re
import shutil
import tempfile
import time
from pathlib import Path

from tests.benchmarks.child_cost import measure

DAY = 86400 * 10**9
JOBS = 20
AGENT = """
import pathlib, sys, effectspan

effectspan.instrument(store=True)

@effectspan.tool
def read_notes():
    return pathlib.Path("notes.md").read_text()

@effectspan.tool
def write_report(name):
    if "silent" not in sys.argv:
        pathlib.Path(name).write_text(read_notes.__name__ + name)

with effectspan.run("job-XX") as run:
    for _ in range(3):
        read_notes()
    write_report("report-NNNNNN.md")
    write_report("orders-NNNNNN.csv")
    run.claim("done")
"""
_VARIES = re.compile(rb'(?<=")(?:[0-9a-f]{64}|[0-9a-f]{32}|[0-9a-f]{16}|\d{19})(?=")|(?<=job-)XX|NNNNNN')
_FOLDER = "work"


def real_run(folder, *arguments):
    """What one run of the agent stores."""
    work, store = folder / _FOLDER, folder / "first"
    for each in (work, store):
        shutil.rmtree(each, ignore_errors=True)
    work.mkdir()
    (work / "notes.md").write_text("Orders are up.")
    (work / "agent.py").write_text(AGENT)
    cost(["agent.py", *arguments], store)
    return b"".join(path.read_bytes() for path in sorted(store.glob("*.jsonl")))


def copier(lines):
    """A function that gives these lines as another run's."""
    found = _VARIES.findall(lines)
    form = _VARIES.sub(b"%b", lines.replace(b"%", b"%%"))
    times = {text: int(text) for text in found if len(text) == 19}
    ids, last = {text for text in found if len(text) in (16, 32, 64)}, max(times.values())

    def copy(number, ended):
        bits = random.Random(number).getrandbits
        values = {text: b"%0*x" % (len(text), bits(4 * len(text))) for text in sorted(ids)}
        values |= {text: b"%d" % (moment - last + ended) for text, moment in times.items()}
        values |= {b"XX": b"%02d" % (number % JOBS), b"NNNNNN": b"%06d" % number}
        return form % tuple(values[text] for text in found)

    return copy


def fill(store, copiers, count, spacing):
    """Runs up to now, of which one in ten is a silent green."""
    store.mkdir()
    now = time.time_ns()
    ends = ((number, now - number * spacing) for number in reversed(range(count)))
    for day, runs in itertools.groupby(ends, lambda run: time.strftime("%Y-%m-%d", time.gmtime(run[1] / 1e9))):
        with (store / f"spans-{day}.jsonl").open("wb") as file:
            file.writelines(copiers[number % 10 == 3](number, ended) for number, ended in runs)


def cost(arguments, store):
    environment = os.environ | {"EFFECTSPAN_STORE": str(store), "OTEL_TRACES_EXPORTER": "none"}
    return measure(arguments, store.parent / "output", cwd=store.parent / _FOLDER, env=environment)


def command(*arguments):
    return lambda store: cost(["-m", "effectspan", *arguments], store)


def show_oldest(store):
    with min(store.glob("*.jsonl")).open() as file:
        return command("show", re.search(r'"parentSpanId":"(\w+)"', file.readline())[1][:12])(store)


def without(name, work):
    def afresh(store):
        shutil.rmtree(store / name, ignore_errors=True)
        return work(store)

    return afresh


def one_more_run(store):
    return cost(["agent.py"], store)


QUICK = "1.5x, 100 MiB"
ROWS = (
    ("`show`, with no index", without("index", command("show")), QUICK),
    ("`show` of the oldest run, which makes the index", without("index", show_oldest), "once"),
    ("`show` of the oldest run", show_oldest, QUICK),
    ("`show`", command("show"), QUICK),
    ("`show JOB`", command("show", "job-07"), QUICK),
    ("`runs --since 1d`", command("runs", "--since", "1d"), QUICK),
    ("`runs`", command("runs"), QUICK),
    ("a job's first run, which looks for its habits", without("habits", one_more_run), QUICK),
    ("`report`", command("report"), "500 MiB"),
)


def compare(folder, count, rounds, words):
    day, year = folder / "day", folder / "year"
    if not year.exists():
        copiers = [copier(real_run(folder)), copier(real_run(folder, "silent"))]
        fill(day, copiers, count // 365, 365 * DAY // count)
        fill(year, copiers, count, 365 * DAY // count)
    size = sum(path.stat().st_size for path in year.glob("*.jsonl")) / 2**20
    print(f"| On {count:,} stored runs ({size:,.0f} MiB) | Beside one day's | Target | Times | Peak memory |")
    print("|---|---|---|---|---|")
    for label, work, target in ROWS:
        if not words or any(word in label for word in words):
            pairs = [(work(day), work(year)) for _ in range(rounds if target == QUICK else 1)]
            short, long = (min(pair[side].seconds for pair in pairs) for side in (0, 1))
            peak = max(pair[1].mebibytes for pair in pairs)
            times = f"{long:.2f} s and {short:.2f} s"
            print(f"| {label} | {long / short:.2f}x | {target} | {times} | {peak:.0f} MiB |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows that have one of these")
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="where to keep the stores for another time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        compare(folder, options.runs, options.rounds, options.words)


if __name__ == "__main__":
    main()
