"""However many files a process writes, what it forgets never changes a verdict."""

import os
import queue
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import effectspan
from effectspan import clock
from effectspan.context.operations import Operation
from effectspan.observers.files import recent
from tests.support.telemetry import facts


@contextmanager
def standing_worker():
    """Gives a function that has a thread of no run do a job, and waits for it."""
    jobs, done = queue.SimpleQueue(), queue.SimpleQueue()
    thread = threading.Thread(target=lambda: [done.put(job()) for job in iter(jobs.get, None)])
    thread.start()
    try:
        yield lambda job: (jobs.put(job), done.get(timeout=60))
    finally:
        jobs.put(None)
        thread.join()


def fill_a_cache(entries):
    os.makedirs(".cache", exist_ok=True)
    for number in range(entries):
        Path(f".cache/{number}").write_bytes(b"")


@pytest.mark.slow
def test_thousands_of_files_that_are_made_again_as_they_were_are_no_effect(work):
    def generate():
        for number in range(4200):
            Path(f"out/{number}.txt").unlink(missing_ok=True)
            Path(f"out/{number}.txt").write_text("the same")

    generate()
    with effectspan.run("job") as run:
        effectspan.tool(generate)()
    assert facts(run.attributes)["verdict"] == "zero_effect"


def test_a_workers_change_is_not_lost_among_its_other_writes(work, monkeypatch):
    monkeypatch.setattr(recent, "MAX_JOTTED", 8)
    with standing_worker() as ask, effectspan.run("job") as run:
        effectspan.tool(lambda: ask(lambda: (os.remove("notes.txt"), fill_a_cache(20))))()
    seen = facts(run.attributes)
    assert seen["verdict"] == "unknown"
    assert "thousands of writes" in seen["observation.gaps"][0]


def test_a_workers_writes_from_before_a_call_leave_it_no_gap(work, monkeypatch):
    monkeypatch.setattr(recent, "MAX_JOTTED", 8)
    monkeypatch.setattr(recent.recent, "_jotted", {})
    with standing_worker() as ask, effectspan.run("job"):
        ask(lambda: fill_a_cache(7))
        call = Operation("act", None, is_tool=True)
        ask(lambda: [Path(name).write_bytes(b"") for name in "abc"])
        recent.recent.settle()
        call.close()
    assert (call.gaps, sorted(map(os.path.basename, call.state(recent.Strays)))) == ([], ["a", "b", "c"])


def test_a_path_is_remembered_as_long_as_its_run_and_no_longer():
    writes = recent.RecentWrites()

    def write(paths):
        for path in paths:
            writes.remember(path, clock.time_ns())

    run, paths = Operation("job", None, is_tool=False), {f"/{number}" for number in range(2000)}
    write(paths)
    assert set(writes.opened_since(run.started)) == paths
    assert all(writes.was_opened(path, run.started) for path in paths)
    run.close()
    write(f"/later/{number}" for number in range(10_000))
    assert len(writes.opened_since(0)) < 1000
