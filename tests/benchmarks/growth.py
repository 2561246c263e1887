"""CPU time and peak memory at ten times the size of a job: python -m tests.benchmarks.growth [CASE...]"""

import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from effectspan.store.folder import Store
from tests.benchmarks import check_speed, child_cost
from tests.support import stored_runs

AGENT = """
import asyncio, sqlite3, effectspan
from pathlib import Path

@effectspan.tool
def write(*names):
    for name in names:
        Path(str(name)).write_text("x")

@effectspan.tool
def insert(rows):
    with sqlite3.connect("orders.db") as database:
        database.execute("create table orders (id)")
        for row in range(rows):
            database.execute("insert into orders values (?)", [row])

async def one_of_many(name):
    async with effectspan.run("job") as run:
        await asyncio.sleep(0)
        write(name)
        await asyncio.sleep(0)
    assert run.verdict == "changed"

async def at_once(runs):
    await asyncio.gather(*map(one_of_many, range(runs)))
"""


def in_a_run(work, scope=""):
    script = f"{AGENT}\nwith effectspan.run('job', {scope}) as run: {work}\nassert run.verdict == 'changed'"
    return lambda size: ["-c", script.replace("SIZE", str(size))]


def created_files(size):
    return ["-m", "effectspan", "run", "--", "sh", "-c", f"seq {size} | xargs touch"]


def recorded_spans(size):
    check_speed.write(Path("spans.jsonl"), "judged", size)
    return ["-m", "effectspan", "check", "spans.jsonl"]


def stored(command):
    def prepare(size):
        stored_runs.keep(Store.default(), *(stored_runs.run(days_ago=number / 1000) for number in range(size)))
        return ["-m", "effectspan", *command]

    return prepare


def table(size):
    Path("results.csv").write_text("task,reward\n" + "".join(f"{row // 10},{row % 2}\n" for row in range(size)))
    return ["-m", "effectspan", "passk", "results.csv"]


CASES = {
    "calls": ("tool calls in a run, each writing a file", 1000, in_a_run("[write(n) for n in range(SIZE)]")),
    "watched": ("the same in a watched folder", 1000, in_a_run("[write(n) for n in range(SIZE)]", "watch='.'")),
    "files": ("files that one call writes", 2000, in_a_run("write(*range(SIZE))")),
    "rows": ("SQLite statements in one call", 10_000, in_a_run("insert(SIZE)")),
    "concurrent": ("runs open at once", 200, lambda size: ["-c", f"{AGENT}\nasyncio.run(at_once({size}))"]),
    "run": ("files that a command creates, under `run`", 5000, created_files),
    "check": ("spans, for `check`", 20_000, recorded_spans),
    "runs": ("stored runs, for `runs`", 2000, stored(["runs", "--format", "json"])),
    "report": ("stored runs, for `report`", 2000, stored(["report"])),
    "passk": ("rows, for `passk`", 20_000, table),
}


def measure(prepare, size):
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "work").mkdir()
        os.environ["XDG_STATE_HOME"] = scratch
        with chdir(Path(scratch, "work")):
            return child_cost.measure(prepare(size), Path(scratch, "output"))


if __name__ == "__main__":
    print("| Job | Size | Time at 10x | Memory at 10x |\n|---|---|---|---|")
    for title, size, prepare in (CASES[name] for name in sys.argv[1:] or CASES):
        small, large = measure(prepare, size), measure(prepare, size * 10)
        time, memory = (f"{b / a:.1f}x" for a, b in zip(small, large, strict=True))
        print(f"| {title} | {size:,} | {time} ({large[0]:.1f} s) | {memory} ({large[1]:.0f} MiB) |", flush=True)
