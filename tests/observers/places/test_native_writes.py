"""Files that C code writes, which no patch sees."""

import ctypes
import itertools
import logging
import os
import subprocess
import threading
import time
from contextvars import Context
from dataclasses import dataclass
from pathlib import Path

import pytest

import effectspan
from effectspan.observers.commands import lasting
from effectspan.observers.files import unseen
from effectspan.observers.places import counters, removals

libc = ctypes.CDLL(None)


def write_from_c(path, descriptor=None):
    opened = descriptor or libc.creat(os.fsencode(path), 0o644)
    libc.write(opened, os.urandom(200), 200)
    libc.fsync(opened)
    if not descriptor:
        libc.close(opened)


@pytest.fixture(autouse=True)
def on_a_disk(work):
    before = counters.blocks_written()
    write_from_c("probe.log")
    if counters.blocks_written() == before:
        pytest.skip("this file system doesn't account for writes")
    time.sleep(0.02)


def test_a_new_file_in_the_working_directory_is_an_effect(judged):
    assert judged(lambda: write_from_c("out/a"))["artifact.changes"] == ("created",)


def test_so_is_one_that_an_argument_names():
    with effectspan.run("job") as run:
        effectspan.tool(write_from_c)("../elsewhere")
    assert run.verdict == "changed"


def test_so_is_one_that_a_field_of_an_argument_names(tmp_path_factory):
    @dataclass
    class Export:
        path: str

    export = Export(str(tmp_path_factory.mktemp("far") / "away"))
    with effectspan.run("job") as run:
        effectspan.tool(lambda export: write_from_c(export.path))(export)
    assert run.verdict == "changed"


def test_so_is_a_write_to_a_store_that_is_held_open(judged):
    store = libc.open(b"../store", os.O_CREAT | os.O_RDWR, 0o644)
    time.sleep(0.02)
    assert judged(lambda: None)["verdict"] == "zero_effect"
    assert judged(lambda: write_from_c(None, store))["artifact.changes"] == ("modified",)
    libc.close(store)


def test_a_store_may_have_a_second_descriptor_that_only_writes(judged):
    store, second = libc.open(b"../store", os.O_CREAT | os.O_RDWR, 0o644), libc.open(b"../store", os.O_WRONLY)
    time.sleep(0.02)
    assert judged(lambda: write_from_c(None, store))["artifact.changes"] == ("modified",)
    libc.close(store), libc.close(second)


@pytest.mark.parametrize(
    ("act", "path", "verdict"),
    [
        (libc.unlink, "notes.txt", "unknown"),
        (libc.unlink, "out/old.md", "unknown"),
        (libc.unlink, "../far/old.md", "unknown"),
        (lambda path: libc.rename(path, b"renamed.txt"), "notes.txt", "unknown"),
        (libc.unlink, "missing.txt", "zero_effect"),
        (os.mkdir, "empty", "zero_effect"),
    ],
)
def test_a_file_that_is_removed_or_renamed_is_a_gap(act, path, verdict):
    os.mkdir("../far")
    Path("../far/old.md").touch()
    time.sleep(0.02)
    with effectspan.run("job") as run:
        time.sleep(0.02)
        effectspan.tool(lambda name: act(name.encode()), name="act")(path)
    assert run.verdict == verdict


@pytest.mark.parametrize(("blocks", "verdict"), [(8, "zero_effect"), (1024, "unknown")])
def test_output_to_a_pipe_is_no_native_write_if_another_runs_file_is_all_that_reached_the_disk(
    judged, monkeypatch, blocks, verdict
):
    # The real count sometimes includes the file system's own records.
    monkeypatch.setattr(counters, "blocks_written", lambda **_: blocks * os.path.exists("theirs.txt"))
    reading, writing = os.pipe()
    go, written = threading.Event(), threading.Event()

    def save():
        go.wait(10)
        Path("theirs.txt").write_text("report")
        written.set()

    def log():
        os.write(writing, b"x" * 500)
        go.set()
        written.wait(10)

    (other := threading.Thread(target=judged, args=[save])).start()
    assert judged(log)["verdict"] == verdict
    other.join()
    os.close(reading), os.close(writing)


@pytest.mark.parametrize(
    ("write", "has_company", "verdict"),
    [(Path.touch, True, "zero_effect"), (Path.touch, False, "unknown"), (write_from_c, True, "unknown")],
)
def test_a_file_from_just_before_a_call_is_no_suspect_if_python_wrote_it_and_other_runs_move_the_counts(
    monkeypatch, write, has_company, verdict
):
    """The counts always move here, by as much as waking an event loop takes."""
    moving = itertools.count(step=8)
    monkeypatch.setattr(counters.WriteCounts, "now", lambda: counters.WriteCounts(next(moving), next(moving), 0, 0))
    monkeypatch.setattr(counters.WriteCounts, "unexplained_since", lambda *_: 8)
    monkeypatch.setattr(unseen, "CLOCK_TICK_NS", 600 * 10**9)  # However slow the machine, it was just before.
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    effectspan.run("earlier")(effectspan.tool(write))(Path("earlier.md"))
    other = effectspan.run("other")(effectspan.tool(lambda: None, name="idle"))
    with effectspan.run("job") as run:
        effectspan.tool(lambda: has_company and Context().run(other), name="act")()
    assert run.verdict == verdict, run.attributes["gen_ai.work.explanation"]


def test_what_is_sent_to_a_child_is_no_native_write(judged, monkeypatch):
    """Any read may move the count of blocks. Here it always moves."""
    moving = itertools.count(step=8)
    monkeypatch.setattr(counters, "blocks_written", lambda **_: next(moving))
    effectspan.instrument()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as child:
        lasting.children[child.pid].is_announced = True
        assert judged(lambda: os.write(child.stdin.fileno(), b"x" * 500))["verdict"] == "zero_effect"


def test_nor_is_an_access_time_that_our_own_search_sets(judged, monkeypatch):
    searches, search = [], removals.doubt
    monkeypatch.setattr(removals, "doubt", lambda *arguments: searches.append(1) or search(*arguments))
    monkeypatch.setattr(counters, "blocks_written", lambda **_: 8 * len(searches))
    reading, writing = os.pipe()

    def log_around_a_write_tool():
        effectspan.tool(lambda: None, effects="required")()
        os.write(writing, b"x" * 500)

    assert judged(log_around_a_write_tool)["verdict"] == "zero_effect"
    assert searches
    os.close(reading), os.close(writing)


def test_a_file_that_is_overwritten_may_hold_the_same_bytes(judged):
    assert judged(lambda: write_from_c("notes.txt"))["verdict"] == "unknown"
    assert judged(lambda: write_from_c("notes.txt"), watch=".")["verdict"] == "changed"


@pytest.mark.parametrize("has_proc", [True, False])
def test_a_write_that_cannot_be_found_is_a_gap(judged, monkeypatch, tmp_path_factory, has_proc):
    far_away = tmp_path_factory.mktemp("far") / "away"
    if not has_proc:
        monkeypatch.setattr(counters._own, "read", list)
    assert judged(lambda: write_from_c(far_away))["verdict"] == "unknown"


def test_a_new_file_nearby_counts_if_its_size_is_what_was_written(judged):
    assert judged(lambda: write_from_c("../elsewhere"))["verdict"] == "changed"


def test_logging_neither_causes_that_gap_nor_hides_it(judged):
    logger = logging.Logger("job")
    logger.addHandler(handler := logging.FileHandler("../trace.txt"))

    def log():
        logger.warning("x" * 9000)
        Path("other.log").write_text("x" * 9000)

    assert judged(log)["verdict"] == "zero_effect"
    assert judged(lambda: (log(), write_from_c("../elsewhere")))["verdict"] == "changed"
    handler.close()
