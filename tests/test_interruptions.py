"""An exception that the host throws into our code reaches the host, whatever its type, and spoils nothing."""

import ctypes
import signal
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest

import effectspan
from effectspan import faults
from effectspan.checks.call import Call
from effectspan.context import operations
from effectspan.faults import Guard
from effectspan.interruptions import suppress

pytestmark = pytest.mark.usefixtures("guarded")


class Deadline(Exception):
    pass


class Anything(TimeoutError, ValueError, TypeError, RuntimeError, LookupError):
    """Whichever of these our code catches, it catches this."""


def named(number, frame):
    raise Deadline


def starred(*_):
    raise Deadline


def tidy(number, frame):
    del number, frame
    raise Deadline


def once(number, frame):
    signal.signal(number, signal.SIG_IGN)
    raise Deadline


class Limit:
    def __call__(self, *arguments):
        self.expire()

    def expire(self):
        raise Deadline


@pytest.fixture
def handle():
    before = signal.getsignal(signal.SIGUSR1)
    yield partial(signal.signal, signal.SIGUSR1)
    signal.signal(signal.SIGUSR1, before)


@pytest.mark.parametrize("handler", [named, starred, tidy, once, Limit(), partial(starred, "job")])
@pytest.mark.parametrize("block", [partial(Guard, "working"), partial(suppress, Exception)])
def test_a_handlers_exception_passes_a_guard(handler, block, handle):
    handle(handler)
    with pytest.raises(Deadline), block():
        signal.raise_signal(signal.SIGUSR1)


def test_the_same_exception_from_ordinary_code_is_contained(handle):
    handle(named)
    with Guard("working") as guard:
        Limit().expire()
    assert guard.fault == "working failed (Deadline)"


def test_an_exception_from_another_thread_passes_a_guard():
    def throw():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(main), ctypes.py_object(Deadline))

    main = threading.get_ident()
    with pytest.raises(Deadline), Guard("waiting"):
        threading.Timer(0.2, throw).start() or threading.Event().wait(0.6)


def test_an_alarm_is_not_taken_for_a_file_that_is_not_there_yet(handle):
    def expire(*_):
        raise Anything("the time is up")

    handle(expire)
    check = Call(lambda: signal.raise_signal(signal.SIGUSR1), demands_change=True)
    with pytest.raises(Anything):
        check.before(".")


@pytest.mark.slow
@pytest.mark.parametrize("declared", [{}, {"watch": "out", "expect": "out/state.json"}])
def test_a_signal_at_any_point_of_our_code_reaches_the_host(declared, handle, work, monkeypatch):
    """Python runs a handler as a call of C returns. The same run is interrupted at such a place in each function."""
    monkeypatch.setenv("EFFECTSPAN_STORE", "../store")

    def expire(*_):
        raise Anything("the time is up")

    def job():
        with effectspan.run("job", **declared) as run:
            effectspan.tool(Path("out/state.json").write_text)(str(time.time_ns()))
        return run.verdict

    def striking(at, places):
        def hook(frame, event, function):
            if event == "c_return" and frame.f_globals["__name__"].startswith("effectspan."):
                place = frame.f_globals["__name__"], frame.f_code.co_name
                place += (frame.f_lineno,) if frame.f_code.co_exceptiontable else ()
                places[place] = None
                if place == at:
                    signal.raise_signal(signal.SIGUSR1)

        sys.setprofile(hook)
        try:
            job()
        finally:
            sys.setprofile(None)

    handle(expire)
    expected, places, lost = job(), {}, []
    striking(None, places)
    for place in places:
        reached = {}
        try:
            striking(place, reached)
            lost += [place] if place in reached else []
        except Anything:
            pass
    assert len(places) > 50
    assert (lost, [each for each in faults._reported if "Anything" in each]) == ([], [])
    assert (operations.open_operations, operations.is_muted(), job()) == (set(), False, expected)
