"""The cases of overhead.py that write files, in tool calls and beside them. They count our reader's CPU time too."""

import os
import queue
import shutil
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from unittest import mock

import psutil

import effectspan
from effectspan.observers import libraries
from effectspan.observers.files import reading, tree

os.environ["BENCH_PID"] = str(os.getpid())  # Our reader is no child of ours, so it is known by this.


def cpu_time(function):
    def spent():
        return time.process_time() + sum(sum(each.cpu_times()[:2]) for each in readers)

    readers = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cmdline()[-1:] == [reading.__file__] and process.environ().get("BENCH_PID") == str(os.getpid()):
                readers.append(process)
    start = spent()
    function()
    return spent() - start


def in_a_run(function):
    def job():
        with effectspan.run("bench") as run:
            effectspan.tool(function)()
        assert run.verdict == "changed"

    libraries.install()
    return cpu_time(job)


def outside_any_run(function):
    libraries.install()
    return cpu_time(function)


def alone(function):
    libraries.uninstall()
    return cpu_time(function)


@contextmanager
def a_tool_open_elsewhere():
    opened, done = threading.Event(), threading.Event()
    wait = effectspan.tool(lambda: (opened.set(), done.wait()))
    thread = threading.Thread(target=effectspan.run("bench", effects="optional")(wait))
    thread.start()
    opened.wait()
    yield
    done.set()
    thread.join()


def append(path, times):
    for _ in range(times):
        with open(path, "a") as file:
            file.write("{}\n")


def cases(scratch):
    """For each: its name, what it is compared with, the target, both measurements, and how many rounds to take."""
    folder, large = scratch / "out", scratch / "events.jsonl"

    def write_files():
        folder.mkdir()
        for number in range(3000):
            (folder / f"{number}.txt").write_text(f"row {number}")

    def writing(measure):
        shutil.rmtree(folder, ignore_errors=True)
        return measure(write_files)

    def removing(measure):
        writing(lambda write: write())
        return measure(lambda: shutil.rmtree(folder))

    def use_a_queue():
        jobs = queue.Queue()
        for number in range(10_000):
            jobs.put(number)
            jobs.get()

    def beside_a_tool(function):
        with a_tool_open_elsewhere():
            return cpu_time(function)

    def pair(name, most, work, ours, rounds):
        return name, "no effectspan", most, partial(work, ours), partial(work, alone), rounds

    yield pair("a tool that writes 3,000 small files", 2.5, writing, in_a_run, 7)
    yield pair("a tool that removes a tree of 3,000 files", 5, removing, in_a_run, 7)
    large.write_bytes(bytes(100 << 20))
    for name, work in (("`queue.Queue`", use_a_queue), ("file writes", partial(append, str(large), 2000))):
        for where, ours in (("outside any run", outside_any_run), ("beside an open tool call", beside_a_tool)):
            yield pair(f"{name} {where}", 1.1, lambda how, work=work: how(work), ours, 15)
    hundred, one = (partial(in_a_run, partial(append, large, times)) for times in (100, 1))
    yield "100 appends to a 100 MB file", "one append", 2, hundred, one, 3


def without_inotify(root):
    """The same, for calls of a tool that writes nothing, in a run that watches `root` and has to scan it."""

    def per_call(tool):
        run = effectspan.run("bench", watch=root, effects="optional")
        with mock.patch.object(tree, "open_inotify", return_value=None), run:
            tool(), tool()
            return cpu_time(lambda: [tool() for _ in range(5)]) / 5

    time.sleep(2)  # A folder that has only just changed is not trusted.
    idle, scanned = (partial(per_call, effectspan.tool(lambda: "ok", effects=kind)) for kind in (None, "required"))
    return (
        "a call with no effect on 10,000 watched files, without inotify",
        "one that is scanned",
        0.1,
        idle,
        scanned,
        3,
    )
