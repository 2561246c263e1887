"""A large file that every tool call adds to is not read whole for each, and no verdict is the worse for it."""

import mmap
import os
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import effectspan
from effectspan.observers.files import reader, state

SIZE = 2 << 20
act = effectspan.tool(lambda step: step(), name="act")


def appending(name, text="x"):
    def append():
        with open(name, "a") as file:
            file.write(text)

    return append


def verdicts_of_calls(telemetry):
    return [verdict for _, verdict in telemetry.verdicts("tool")]


@pytest.mark.parametrize("declared", [{}, {"watch": "."}], ids=str)
def test_a_log_is_never_hashed(work, hashed, declared):
    Path("app.log").write_bytes(bytes(SIZE))
    with effectspan.run("job", **declared) as run:
        act(appending("app.log"))
    assert (run.verdict, hashed.count("app.log")) == ("zero_effect", 0)


def test_a_log_that_is_expected_still_counts(work):
    Path("app.log").write_bytes(bytes(SIZE))
    with effectspan.run("job", expect="app.log") as run:
        act(appending("app.log"))
    assert run.verdict == "verified"


def test_appends_are_hashed_for_the_first_call_and_the_run(work, telemetry, hashed):
    Path("rows.csv").write_bytes(bytes(SIZE))
    with effectspan.run("job") as run:
        for text in "abcd":
            act(appending("rows.csv", text))
    assert verdicts_of_calls(telemetry) == ["changed"] * 4
    assert (run.verdict, hashed.count("rows.csv")) == ("changed", 3)
    assert all(run.attributes["gen_ai.work.artifact.digests"])


def test_appends_that_are_undone_are_no_work(work, telemetry):
    Path("rows.csv").write_bytes(bytes(SIZE))
    with effectspan.run("job") as run:
        act(appending("rows.csv"))
        act(appending("rows.csv"))
        act(appending("rows.csv", ""))
        act(lambda: os.truncate("rows.csv", SIZE))
    assert verdicts_of_calls(telemetry) == ["changed", "changed", "no_change", "changed"]
    assert run.verdict == "zero_effect"


def test_a_watched_database_is_searched_for_sessions_once_for_each_schema(work, telemetry, monkeypatch):
    sizes, content = [], reader.content
    monkeypatch.setattr(reader, "content", lambda *args: sizes.append(len(read := content(*args))) or read)
    with closing(sqlite3.connect("shop.db", isolation_level=None)) as database:
        database.execute(f"CREATE TABLE orders AS SELECT zeroblob({SIZE})")
        with effectspan.run("job", watch="."):
            for _ in range(4):
                act(lambda: database.execute("INSERT INTO orders VALUES (1)"))
            assert sum(size > SIZE for size in sizes) == 1
            act(lambda: database.execute("CREATE TABLE flow_states (state)"))
    assert verdicts_of_calls(telemetry) == ["changed"] * 4 + ["unknown"]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")
@pytest.mark.parametrize(("written", "verdict"), [(b"2", "changed"), (b"1", "zero_effect")])
def test_a_write_to_a_mapped_page_that_is_already_dirty_is_seen(work, monkeypatch, written, verdict):
    monkeypatch.setattr(state, "_COARSEST_CLOCK_NS", state.CLOCK_TICK_NS)
    Path("my array.npy").write_bytes(b"0")
    with open("my array.npy", "r+b") as file, mmap.mmap(file.fileno(), 0) as array:
        array[:] = b"1"
        time.sleep(0.03)
        with effectspan.run("job", watch=".") as run:
            act(lambda: array.write(written))
    assert run.verdict == verdict
