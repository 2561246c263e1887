"""What is and isn't a habit, from summaries alone."""

from collections import Counter

import pytest

from effectspan.habits.departures import Habits
from effectspan.habits.places import family_of, place_of
from effectspan.habits.summary import RunSummary
from tests.benchmarks import habits_year

USUAL = {"report.md": 5000, "cursor.json": 20}
NO_REPORT = {"cursor.json": 20}


def summary(files, weekday=0, **options):
    sizes = {f"file:///job/{name}": size for name, size in files.items()}
    return RunSummary.of(weekday, [(uri, "modified") for uri in sizes], "/job", size_of=sizes.get, **options)


def played(*days):
    """The codes of each day's warnings. The first day is a Monday."""
    runs = [summary(files, number % 7) for number, files in enumerate(days)]
    return [[each.code for each in Habits(runs[:at], run.weekday).departures(run)] for at, run in enumerate(runs)]


@pytest.mark.parametrize(
    ("uri", "place"),
    [
        ("file:///job/reports/2026-03-01.md", "reports/*.md"),
        ("file:///job/out/2026/03/01/sales_20260301T020000Z.csv", "out/*/*/*/sales_*.csv"),
        ("file:///job/Monday-3-March.mp3", "*.mp3"),
        ("file:///job/run-0b8f7c2e-aaaa-4bbb-8ccc-ddddeeeeffff/out.json", "run-*/out.json"),
        ("file:///job/batch7.json", "batch*.json"),
        ("file:///job/app.log.3", "app.log.*"),
        ("file:///elsewhere/caf%C3%A9.md", "/elsewhere/café.md"),
        ("http://127.0.0.1:40123/orders/a1b2c3d4/items", "http://127.0.0.1/orders/*/items"),
        ("s3://reports/daily/2026-03-01.parquet", "s3://reports/daily/*.parquet"),
        ("git+file:///job@0123abcd", "a commit"),
    ],
)
def test_what_varies_in_a_name_is_generalised(uri, place):
    assert place_of(uri, "/job") == place


def test_a_family_is_a_folder_and_a_kind_of_file():
    assert family_of("posts/why-we-moved.md") == "posts/*.md"
    assert family_of("https://wiki.example/pages/why-we-moved") == "https://wiki.example/pages/*"
    assert [family_of(each) for each in ("a commit", "smtp://mail", "https://api.example/orders")] == [None] * 3


@pytest.mark.parametrize(
    ("today", "code"),
    [(NO_REPORT, "missing_place"), ({}, "nothing_changed"), (USUAL | {"report.md": 200}, "far_less")],
)
def test_ten_alike_make_a_habit_and_nine_do_not(today, code):
    assert played(*[USUAL] * 10, today) == [[]] * 10 + [[code]]
    assert not any(played(*[USUAL] * 9, today))


@pytest.mark.parametrize("bad", [NO_REPORT, {}, USUAL | {"report.md": 200}])
def test_a_bad_run_does_not_become_the_habit(bad):
    days = [*[USUAL] * 12, bad, USUAL, bad, bad, bad, USUAL, bad]
    assert [bool(codes) for codes in played(*days)] == [day is bad for day in days]


@pytest.mark.parametrize("bad", [NO_REPORT, {}, USUAL | {"report.md": 200}])
def test_a_bad_run_among_the_first_does_not_either(bad):
    assert played(USUAL, bad, *[USUAL] * 11, bad)[-1]


@pytest.mark.parametrize("new", [NO_REPORT, {}, USUAL | {"report.md": 200}])
def test_a_lasting_change_does(new):
    assert [bool(codes) for codes in played(*[USUAL] * 12, *[new] * 14)[12:]] == [True] * 10 + [False] * 4


def test_a_renamed_deliverable_is_soon_accepted_and_then_missed_in_its_turn():
    renamed = NO_REPORT | {"digest.md": 5000}
    codes = played(*[USUAL] * 12, *[renamed] * 12, NO_REPORT)[12:]
    assert list(map(bool, codes)) == [True] * 5 + [False] * 7 + [True]


def test_a_job_that_rests_at_weekends_is_missed_only_on_weekdays():
    week = [USUAL] * 5 + [{}] * 2
    assert played(*week * 4, {}) == [[]] * 28 + [["nothing_changed"]]


def test_a_file_that_is_appended_to_is_judged_by_its_growth():
    days = [{"ledger.csv": 90_000 + 1000 * day} for day in range(12)]
    assert played(*days, {"ledger.csv": 101_010})[-2:] == [[], ["far_less"]]


def test_work_that_is_newly_out_of_sight_is_not_missed():
    assert not list(Habits([summary(USUAL)] * 12, 0).departures(summary(NO_REPORT, is_partial=True)))


def test_a_warning_says_what_is_usual_and_what_was_different():
    habits = Habits([summary(USUAL | {"report.md": 5000 + day}) for day in range(12)], 0)
    assert [
        each.detail for day in (NO_REPORT, USUAL | {"report.md": 90}) for each in habits.departures(summary(day))
    ] == [
        "This job changed report.md in 12 earlier runs, but this run changed only cursor.json.",
        "This job usually leaves 5,000 to 5,011 bytes in report.md, and this run left 90.",
    ]


@pytest.mark.slow
def test_a_simulated_year_meets_the_targets():
    scores = {job: habits_year.score(job, range(2)) for job in habits_year.JOBS}
    total = sum(scores.values(), Counter())
    assert total["caught"] >= 0.9 * total["faults"] > 100
    assert total["warned"] <= 0.01 * total["honest"]
    assert scores[habits_year.coding_agent]["warned"] == 0
