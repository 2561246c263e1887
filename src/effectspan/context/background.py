"""Work of our own that talks to the network. It runs on a thread, and the host waits for it for a bounded time."""

import threading
from collections.abc import Callable

from effectspan import clock
from effectspan.context.imports import imported
from effectspan.context.operations import muted
from effectspan.faults import Guard
from effectspan.interruptions import pass_on
from effectspan.runtime import runtime

_QUICK = 0.05
_ON_AN_EVENT_LOOP = 0.25
_REGAINED_EACH_SECOND = 0.02


class Patience:
    """The time for which the host may be kept waiting. Waits use it up, and it comes back slowly.

    So a dead endpoint costs its `most` seconds once, and then a fiftieth of the host's time, however many runs end.
    """

    def __init__(self, name: str, most: float) -> None:
        self._most = most
        self._renew()
        runtime.add(f"the patience with {name}", self, reset=Patience._renew, after_fork=Patience._renew)

    def _renew(self) -> None:
        self._left, self._as_of = self._most, clock.monotonic()

    @property
    def left(self) -> float:
        return min(self._most, self._left + max(0, clock.monotonic() - self._as_of) * _REGAINED_EACH_SECOND)

    def wait(self, done: threading.Event) -> bool:
        """Whether it was done in time. A quick answer uses up nothing, unless it held up an event loop."""
        on_a_loop, started = _would_hold_up_tasks(), clock.monotonic()
        in_time = done.wait(min(self.left, _ON_AN_EVENT_LOOP) if on_a_loop else self.left)
        waited = clock.monotonic() - started
        if on_a_loop or not in_time or waited > _QUICK:
            self._left, self._as_of = max(0, self.left - waited), clock.monotonic()
        return in_time


def _would_hold_up_tasks() -> bool:
    """A loop with one task is only how a synchronous caller runs its agent."""
    asyncio = imported("asyncio")
    return bool(asyncio and asyncio._get_running_loop() and asyncio.all_tasks() != {asyncio.current_task()})


class Background:
    """Does jobs in turn, unobserved, on a thread that lasts only while there are some."""

    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._lock = runtime.new_lock(doing)
        self._forget()
        runtime.add(doing, self, after_fork=Background._forget)

    def _forget(self) -> None:
        self._jobs: dict[Callable[[], object], threading.Event] = {}
        self._is_working = False
        self.last: threading.Event | None = None
        """Set once all the jobs so far have ended."""

    def submit(self, job: Callable[[], object]) -> threading.Event:
        """Gives an event that is set when the job has ended. A job that is already waiting is done only once."""
        with self._lock:
            done = self._jobs.setdefault(job, threading.Event())
            self.last = next(reversed(self._jobs.values()))
            was_working, self._is_working = self._is_working, True
        if not was_working:
            try:
                with muted():
                    threading.Thread(target=self._work, name=f"effectspan: {self._doing}", daemon=True).start()
            except RuntimeError:  # Python 3.12 starts no threads at exit.
                pass_on()
                self._work()
        return done

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._jobs:
                    self._is_working = False
                    return
                done = self._jobs.pop(job := next(iter(self._jobs)))
            with muted(), Guard(self._doing):
                job()
            done.set()
