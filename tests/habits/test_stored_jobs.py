"""Habits of real runs in a real store, and the commands that show them."""

import csv
import io
import shutil
import sqlite3
import sys
import tomllib
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

import effectspan
from effectspan.cli.app import app
from effectspan.habits import log
from effectspan.habits.schedules import cron_of
from effectspan.model import attributes as attr
from effectspan.model.errors import InputError
from tests.support.commands import run_agent


@pytest.fixture(autouse=True)
def store(work, tmp_path, monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    return tmp_path / "store"


@effectspan.tool
def save(path, text):
    Path(path).write_text(text)


@effectspan.tool
def look():
    return Path("notes.txt").read_text()


def day(number, *, report=True, cursor=True, says="I wrote the report.", job="daily", **options):
    with effectspan.run(job, **options) as run:
        look()
        if report:
            save(f"out/sales-2026-03-{number:02}.md", "Sales were steady.\n" * 50)
        if cursor:
            save("cursor.json", str(number))
        run.claim(message=says)
    return run


def good_days(count=12, **options):
    assert not any(attr.WARNINGS in day(number, **options).attributes for number in range(count))


def command(*arguments):
    return CliRunner().invoke(app, arguments, obj={}, catch_exceptions=False).stdout


def test_a_day_that_only_moves_the_cursor_is_warned_of_and_not_flagged(telemetry):
    good_days()
    run = day(12, report=False)
    assert (run.verdict, run.flagged, run.attributes[attr.WARNINGS]) == ("changed", False, ("missing_place",))
    assert run.attributes[attr.WARNING_DETAILS] == (
        "This job changed out/sales-*.md in 12 earlier runs, but this run changed only cursor.json.",
    )


def test_nothing_changed_whatever_it_says():
    good_days()
    run = day(12, report=False, cursor=False, says="There was nothing to do today.")
    assert (run.verdict, run.attributes[attr.WARNINGS]) == ("no_change", ("nothing_changed",))


def test_flagged_runs_never_become_the_habit():
    good_days()
    runs = [day(number, report=False, cursor=False) for number in range(12, 26)]
    assert {(run.verdict, run.attributes[attr.WARNINGS]) for run in runs} == {("zero_effect", ("nothing_changed",))}


def test_flag_on_makes_a_failed_check_of_its_codes_alone():
    good_days(flag_on="missing_place")
    assert day(12, report=False, flag_on=["far_less"]).verdict == "changed"
    Path("effectspan.toml").write_text('[jobs.daily]\nflag_on = ["missing_place"]\n')
    run = day(13, report=False)
    assert (run.verdict, run.flagged) == ("contradicted", True)
    assert "out/sales-*.md" in run.attributes[attr.EXPLANATION]
    with pytest.raises(InputError, match="flag_on must be one of missing_place"):
        effectspan.run("daily", flag_on=["missing"])


def test_jobs_have_habits_of_their_own():
    good_days()
    assert attr.WARNINGS not in day(12, report=False, job="other").attributes


@pytest.mark.parametrize(
    "harm", [shutil.rmtree, lambda folder: [each.open("ab").write(b"[3,fal") for each in folder.iterdir()]]
)
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_habits_outlive_a_lost_or_torn_file(store, harm):
    good_days()
    harm(store / log.FOLDER)
    day(12)
    assert "in 13 earlier runs" in day(13, report=False).attributes[attr.WARNING_DETAILS][0]


def test_a_run_reads_a_bounded_file_and_not_the_store(store, monkeypatch):
    monkeypatch.setattr(log, "WINDOW", 11)
    day(40)
    monkeypatch.setattr(log, "_newest_lines", None)
    good_days(30)
    assert [len(each.read_bytes().splitlines()) <= 22 for each in (store / log.FOLDER).iterdir()] == [True]


def test_habits_are_shown_and_reset():
    good_days()
    assert "out/sales-*.md  in 12 of 12 runs, 950 bytes" in command("habits", "daily")
    assert "Forgot 12 runs" in command("habits", "daily", "--reset")
    assert attr.WARNINGS not in day(12, report=False).attributes
    with pytest.raises(InputError, match="no good runs of 'dayly'"):
        command("habits", "dayly")


def test_warnings_show_wherever_verdicts_do(tmp_path):
    good_days()
    day(12, report=False)
    assert "missing_place  This job changed out/sales-*.md" in command("show")
    assert [line.split()[-1] for line in command("runs", "--warning", "any").splitlines()] == ["JOB", "missing_place"]
    assert "No runs match" in command("runs", "--warning", "emptied")
    rows = list(csv.DictReader(io.StringIO(command("runs", "--format", "csv"))))
    assert [row["warnings"] for row in rows[:2]] == ["missing_place", ""]
    command("report", "-o", str(tmp_path / "report.html"))
    assert "this run changed only cursor.json" in (tmp_path / "report.html").read_text()


def test_the_suggestion_is_a_configuration_that_judges_as_it_says():
    good_days()
    day(12, report=False)
    printed = command("suggest", "daily")
    assert tomllib.loads(printed)["jobs"]["daily"] == {
        "expect": ["out/sales-*.md"],
        "ignore": ["cursor.json"],
        "read_tools": ["look"],
        "write_tools": ["save"],
    }
    assert "1 of its 13 runs would have been flagged" in printed
    assert (printed.count("changed -> verified"), printed.count("changed -> zero_effect")) == (12, 1)
    Path("effectspan.toml").write_text(printed)
    assert (day(13).verdict, day(14, report=False).verdict) == ("verified", "zero_effect")


def test_a_job_that_is_often_idle_is_not_told_to_expect_anything():
    for number in range(24):
        day(number, report=number % 2, cursor=number % 2, says="I wrote it." if number % 2 else "Nothing to do.")
    printed = command("suggest", "daily")
    assert not {"expect", "effects"} & tomllib.loads(printed)["jobs"]["daily"].keys()
    assert "0 of its 24 runs" in printed


def test_a_strange_name_stays_text_in_the_suggestion():
    job = 'a "b"]\\ é'
    good_days(2, job=job)
    assert list(tomllib.loads(command("suggest", job))["jobs"]) == [job]


@pytest.mark.parametrize(
    ("minutes", "cron"),
    [
        ([day * 1440 + 150 + day % 3 for day in range(12)], "30 2 * * *"),
        ([day * 1440 + 540 for day in range(21) if day % 7 < 5], "0 9 * * 1-5"),
        ([week * 10080 + 1440 + 60 for week in range(6)], "0 1 * * 2"),
        ([hour * 60 + 5 for hour in range(30)], "5 * * * *"),
        ([quarter * 15 for quarter in range(30)], "*/15 * * * *"),
        ([step * 360 + 120 for step in range(12)], "0 2-23/6 * * *"),
        ([*(day * 1440 + 150 for day in range(12)), 3000, 9000], "30 2 * * *"),
        ([day * 1440 + hour * 60 for day in range(4) for hour in range(9, 17)], None),
        ([day * 2880 for day in range(12)], None),
        ([0, 70, 500, 3100, 3300, 8000, 8111], None),
        ([second / 60 for second in range(12)], None),
    ],
)
def test_a_schedule_is_suggested_only_for_regular_starts(minutes, cron):
    monday = datetime(2026, 3, 2, tzinfo=UTC).timestamp()
    assert cron_of([monday + 60 * minute for minute in minutes]) == cron


@pytest.mark.slow
def test_a_command_has_habits_and_may_flag_on_them():
    good_days()
    done = run_agent("echo 99 > cursor.json", "--name", "daily")
    assert (done.returncode, done.facts["warnings"]) == (0, ["missing_place"])
    assert "out/sales-*.md" in done.stderr
    assert run_agent("echo 100 > cursor.json", "--name", "daily", "--flag-on", "missing_place").returncode == 86


@pytest.mark.slow
def test_an_instrumented_child_s_warning_reaches_its_command_s_run():
    Path("agent.py").write_text(
        "import effectspan\n"
        "save = effectspan.tool(lambda path, text: open(path, 'w').write(text[:200]), name='save')\n"
        "with effectspan.run('inner'):\n"
        "    save('guide.md', ''.join(f'Step {n}. ' for n in range(99)))\n"
    )
    assert run_agent(f"{sys.executable} agent.py").facts["warnings"] == ["write_not_kept"]


def test_trials_show_warnings_and_teach_nothing(store):
    trials = effectspan.trials(lambda: Path("notes.txt").write_text(""), k=2, name="daily")
    assert [(trial.success, trial.warnings) for trial in trials.results] == [(True, ("emptied",))] * 2
    assert trials.as_json()["warned_count"] == 2
    assert not (store / log.FOLDER).exists()


@pytest.mark.parametrize("declared", [{"ignore": ["cursor.json"]}, {"expect": "out/*.md"}, {"watch": "out"}])
def test_a_place_that_a_new_declaration_leaves_out_is_not_missing(declared):
    good_days()
    assert attr.WARNINGS not in day(12, **declared).attributes


def test_a_suggestion_that_flags_on_a_missing_table_passes_a_good_day():
    @effectspan.tool
    def load(tables):
        with closing(sqlite3.connect("shop.db", isolation_level=None)) as database:
            for table in tables:
                database.execute(f"CREATE TABLE IF NOT EXISTS {table} (item)")
                database.execute(f"INSERT INTO {table} VALUES (1)")

    def night(number, *tables):
        with effectspan.run("load") as run:
            load(tables)
            save("cursor.json", str(number))
        return run.verdict

    for number in range(12):
        night(number, "orders", "audit")
    Path("effectspan.toml").write_text(command("suggest", "load"))
    assert (night(12, "orders", "audit"), night(13, "audit")) == ("changed", "contradicted")


def test_deleting_an_old_backup_does_not_stand_for_making_a_new_one():
    prune = effectspan.tool(lambda number: Path(f"out/db-{number}.sql").unlink(missing_ok=True), name="prune")

    def night(number, *, dumps=True):
        with effectspan.run("backup") as run:
            if dumps:
                save(f"out/db-{number}.sql", "INSERT\n" * 99)
            prune(number - 3)
        return run.attributes.get(attr.WARNINGS)

    assert not any(map(night, range(12)))
    assert tomllib.loads(command("suggest", "backup"))["jobs"]["backup"]["expect"] == ["out/db-*.sql"]
    assert night(12, dumps=False) == ("far_less",)


def test_a_cursor_is_never_suggested_as_the_work():
    for number in range(24):
        day(number, report=number % 2)
    assert not {"expect", "ignore"} & tomllib.loads(command("suggest", "daily"))["jobs"]["daily"].keys()


@pytest.mark.parametrize("in_one_batch", [True, False])
def test_a_table_is_measured_in_rows(in_one_batch):
    @effectspan.tool
    def load(count):
        with closing(sqlite3.connect("shop.db")) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS orders (item)")
            if in_one_batch:
                database.executemany("INSERT INTO orders VALUES (?)", [[1]] * count)
            for _ in range(0 if in_one_batch else count):
                database.execute("INSERT INTO orders VALUES (?)", [1])

    def night(count):
        with effectspan.run("load") as run:
            load(count)
        return run.attributes.get(attr.WARNING_DETAILS)

    assert not any(map(night, range(200, 212)))
    assert "200 to 211 rows" in command("habits", "load")
    assert night(3)[0].endswith("#orders, and this run changed 3.")
