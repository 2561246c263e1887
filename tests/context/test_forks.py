"""The host forks while another thread is doing something of ours."""

import subprocess
import sys
import threading

import pytest

from effectspan.context import forks
from tests.support.otlp import http_receiver

FORK_DURING_A_LOAD = """
import faulthandler, importlib, os, signal, sys, threading, time
import effectspan
from effectspan.context import forks

forks._MOST_SECONDS = 60  # A busy machine can outlast the usual limit.
name, began = sys.argv[1], threading.Event()
sources = tuple(os.sep + name.replace(".", os.sep) + end for end in (".py", os.sep + "__init__.py"))

def dawdle(event, arguments):
    if event == "exec" and getattr(arguments[0], "co_filename", "").endswith(sources):
        began.set()
        time.sleep(0.5)

def job():
    with effectspan.run("report", **dict(each.split("=") for each in sys.argv[2:])):
        effectspan.tool(lambda: None, name="save")()

sys.addaudithook(dawdle)
thread = threading.Thread(target=job)
thread.start()
assert began.wait(60)
if not os.fork():
    faulthandler.register(signal.SIGALRM, all_threads=False, chain=True)
    signal.alarm(30)
    importlib.import_module(name)
    os._exit(0)
print(os.wait()[1])
thread.join()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("apprise", ["notify=NOWHERE"]),
        ("requests", ["heartbeat=SOMEWHERE"]),
        ("effectspan.runs.tool", []),
        ("opentelemetry.sdk.trace", []),
        ("opentelemetry.exporter.otlp.proto.http.metric_exporter", []),
    ],
)
def test_a_child_can_import_what_was_being_loaded(work, monkeypatch, module, options):
    with http_receiver() as received:
        monkeypatch.setenv("NOWHERE", "unheard-of://")
        monkeypatch.setenv("SOMEWHERE", "no-url")
        if not options:
            monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", received.endpoint)
        command = [sys.executable, "-c", FORK_DURING_A_LOAD, module, *options]
        done = subprocess.run(command, capture_output=True, text=True, timeout=150)
    assert done.stdout.split() == ["0"], done.stderr


def test_a_fork_waits_neither_for_its_own_thread_nor_twice_for_a_stuck_one(monkeypatch):
    waits, began, go_on = [], threading.Event(), threading.Event()

    def load():
        with forks.put_off():
            began.set()
            go_on.wait()

    thread = threading.Thread(target=load)
    thread.start()
    began.wait()
    with forks.put_off():
        for done in forks._loading:
            monkeypatch.setattr(done, "wait", waits.append)
        forks.wait_until_safe()
        forks.wait_until_safe()
    go_on.set()
    thread.join()
    assert waits == [forks._MOST_SECONDS]


def test_a_cached_property_holds_no_lock_while_it_is_worked_out():
    both = threading.Barrier(2, timeout=60)

    class Slow:
        @forks.cached_property
        def turn(self):
            return both.wait()

    mine, theirs = Slow(), Slow()
    thread = threading.Thread(target=lambda: theirs.turn)
    thread.start()
    assert mine.turn in (0, 1)
    thread.join()
    assert {mine.turn, theirs.turn} == {0, 1}
