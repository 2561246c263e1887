"""Plays a simulated year of many kinds of job, with faults injected, and counts the warnings from habits.

The jobs give effects and sizes straight to the code that judges a stored run. No file is written and no agent runs.

    python -m tests.benchmarks.habits_year [SEEDS]

By default it plays five years each of twelve kinds of job. From the fourth week on, 3% of the runs that have work do
nothing, leave out their main work, or do a twentieth of it.
"""

import random
import sys
from collections import Counter
from datetime import date, timedelta
from uuid import UUID

from effectspan.habits.departures import Habits
from effectspan.habits.log import WINDOW
from effectspan.habits.summary import RunSummary

FAULT_RATE = 0.03
FIRST_FAULT = 21
"""The day before which no fault is injected, since a habit takes ten runs to learn."""
CURSOR = ("file:///job/state/cursor.json", "modified", 40)
WORDS = ["alpha", "brisk", "cedar", "delta", "ember", "fjord", "grove", "haze", "iris", "juniper", "kelp", "lumen"]


def file(path, size, change="created"):
    return f"file:///job/{path}", change, int(size)


def slug(rng):
    return "-".join(rng.sample(WORDS, 3))


def is_a_holiday(day):
    return (day.month, day.day) in {(1, 1), (4, 3), (5, 25), (8, 31), (12, 25)}


def daily_report(day, rng, _):
    return [file(f"reports/{day}.md", rng.gauss(6000, 900)), CURSOR]


def overwritten_report(day, rng, _):
    return [file("status.html", rng.lognormvariate(9, 0.3), "modified"), CURSOR]


def weekday_report(day, rng, _):
    """It runs every day, and has something to say on working days."""
    works = day.weekday() < 5 and not is_a_holiday(day)
    return [file(f"out/{day:%Y/%m/%d}/standup-{day:%A}.md", rng.gauss(2500, 400)), CURSOR] if works else []


def daily_and_weekly(day, rng, _):
    weekly = [file(f"weekly/week{day:%V}.pdf", rng.gauss(90_000, 9000))] * (day.weekday() == 0)
    return [file(f"daily/{day:%d-%b-%Y}.csv", rng.gauss(30_000, 5000)), *weekly, CURSOR]


def variable_batch(day, rng, _):
    count = max(1, int(rng.lognormvariate(3.6, 0.5) * (0.3 if day.weekday() > 4 else 1)))
    names = (UUID(int=rng.getrandbits(128)) for _ in range(count))
    return [*(file(f"invoices/{name}.pdf", rng.gauss(40_000, 4000)) for name in names), CURSOR]


def often_empty_queue(day, rng, _):
    count = 0 if rng.random() < 0.4 else rng.randint(1, 12)
    replies = [(f"https://desk.example/tickets/{rng.randint(1, 10**6)}/replies", "created", None) for _ in range(count)]
    return [*replies, CURSOR] if count else []


def seldom_empty_queue(day, rng, _):
    count = 0 if rng.random() < 0.15 else rng.randint(10, 30)
    return [("postgresql://db/shop#orders", "modified", None)] * count + [CURSOR] * bool(count)


def renamed_deliverable(day, rng, _):
    name = f"summary_{day:%Y%m%d}.txt" if day.month < 7 else f"digests/{day:%B}-{day.day}.md"
    return [file(name, rng.gauss(4000, 600)), CURSOR]


def appended_ledger(day, rng, state):
    state["size"] = state.get("size", 50_000)
    return [file("ledger.csv", state["size"] + rng.gauss(3000, 600), "modified"), CURSOR]


def posts_with_slugs(day, rng, _):
    commit = (f"git+file:///job@{rng.getrandbits(160):040x}", "committed", None)
    return [file(f"posts/{slug(rng)}.md", rng.lognormvariate(8.3, 0.4)), commit, CURSOR]


def growing_sync(day, rng, _):
    count = int((20 + day.timetuple().tm_yday / 2) * rng.uniform(0.7, 1.3))
    records = [(f"https://crm.example/v2/contacts/{rng.getrandbits(40):010x}", "modified", None) for _ in range(count)]
    return [*records, ("smtp://mail.example", "sent", None), CURSOR]


def coding_agent(day, rng, _):
    """It has no habit, so it gets no faults, and must get no warnings."""
    edits = [
        file(f"src/{rng.choice(WORDS)}/{rng.choice(WORDS)}.py", 3000, "modified") for _ in range(rng.randint(0, 6))
    ]
    return edits + [(f"git+file:///job@{rng.getrandbits(160):040x}", "committed", None)] * bool(edits)


JOBS = [
    *(daily_report, overwritten_report, weekday_report, daily_and_weekly, variable_batch, often_empty_queue),
    *(seldom_empty_queue, renamed_deliverable, appended_ledger, posts_with_slugs, growing_sync, coding_agent),
]


def with_a_fault(effects, rng, state):
    """The run does nothing, or leaves out its main work, or does a twentieth of it."""
    family = effects[0][0].split("/")[:4] if len(effects) > 4 else effects[0][0].split("/")
    main = [each for each in effects if each[0].split("/")[: len(family)] == family]
    others = [each for each in effects if each not in main]
    uri, change, size = main[0]
    fault = rng.choice(["nothing", "left out", "far less"] if size or len(main) > 1 else ["nothing", "left out"])
    if fault != "far less":
        return fault, others if fault == "left out" else []
    if len(main) > 1:
        return fault, main[: max(1, len(main) // 20)] + others
    before = state.get("size", 0)
    return fault, [(uri, change, before + (size - before) // 20), *others]


def play(job, seed):
    """Gives, for each day of a year, the injected fault or None, and whether the run got a warning."""
    rng, state, past = random.Random(f"{job.__name__} {seed}"), {}, []
    for number in range(365):
        day = date(2026, 1, 1) + timedelta(number)
        effects, fault = job(day, rng, state), None
        if effects and job is not coding_agent and number >= FIRST_FAULT and rng.random() < FAULT_RATE:
            fault, effects = with_a_fault(effects, rng, state)
        sizes = {uri: size for uri, _, size in effects}
        if state:
            state["size"] = sizes.get("file:///job/ledger.csv", state["size"])
        run = RunSummary.of(day.weekday(), [each[:2] for each in effects], "/job", size_of=sizes.get)
        yield fault, any(Habits(past[-WINDOW:], run.weekday).departures(run))
        past.append(run)


def score(job, seeds):
    counts = Counter()
    for fault, warned in (outcome for seed in seeds for outcome in play(job, seed)):
        counts.update({"faults": 1, "caught": warned} if fault else {"honest": 1, "warned": warned})
    return counts


def main(seeds=5):
    scores = {job.__name__.replace("_", " "): score(job, range(int(seeds))) for job in JOBS}
    print(f"{'job':22}{'faults warned of':>22}{'honest runs warned of':>26}")
    for name, counts in (*scores.items(), ("all", sum(scores.values(), Counter()))):
        caught, warned = counts["caught"] / (counts["faults"] or 1), counts["warned"] / counts["honest"]
        print(f"{name:22}{counts['caught']:>7} of {counts['faults']:<4}{caught:>7.1%}", end="")
        print(f"{counts['warned']:>9} of {counts['honest']:<6}{warned:>7.2%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
