"""The loops that are open in this process, and which of them a request belongs to."""

import atexit
import contextvars
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from effectspan.context import operations
from effectspan.faults import Guard
from effectspan.integrations.agent_runs import AgentRun, distrust, guarded
from effectspan.integrations.loops import callers, relays
from effectspan.integrations.loops.listener import Listener
from effectspan.integrations.loops.loop import Loop
from effectspan.integrations.loops.requests import ModelRequest
from effectspan.integrations.loops.tool_step import ToolStep
from effectspan.integrations.loops.transcript import Transcript
from effectspan.model.gaps import Gap, Reach
from effectspan.model.values import GapCause
from effectspan.runs.recorder import current_recorder
from effectspan.runs.run_recorder import RunRecorder
from effectspan.runtime import runtime

# A loop that no live context holds can only go on somewhere else, which is rare, and each has observers and a lock.
MAX_ORPHANS = 256
_ORPHANS_PATIENCE = 60.0
_MIXED = Gap(GapCause.UNFOLLOWED_LOOP, "its tool calls can't be told from those of another loop")


def abandon_all() -> None:
    while _timers:
        _timers.pop().cancel()
    _abandon(list(_loops))


_loops: dict[Loop, None] = runtime.add("open loops", {}, reset=lambda _: abandon_all(), after_fork=dict.clear)
_timers = runtime.add("the open loops' timer", list[threading.Timer](), after_fork=list.clear)
_lock = runtime.new_lock("the open loops")


def may_follow() -> bool:
    """False inside a known framework's run, and inside a call that already observes all that its code does."""
    current = operations.current()
    if operations.is_muted() or (current and current.is_tool and not isinstance(current.recorder, ToolStep)):
        return False
    runs = (each.find(AgentRun) for each in (current.open_ancestry() if current else ()))
    return all(run is None or isinstance(run, Listener) for run in runs)


def run_of(request: ModelRequest, transcript: Transcript) -> tuple[Listener | None, bool]:
    """The run that is making this request, if any, and whether it is new and has yet to be started."""
    work = current_recorder()
    run = work.parent if isinstance(work, ToolStep) else work
    around = run.operation.find(AgentRun) if run else None
    if isinstance(around, Listener) and not isinstance(around, Loop):
        return around, False
    nearby = relays.here()
    if isinstance(around, Loop) and around not in nearby:  # A thread that its step started.
        nearby.append(around)
    if any(loop.is_running_a_tool_here() and not loop.is_answered_by(request) for loop in nearby):
        return None, False
    with _lock:
        loop = _continued_by(request, transcript, nearby)
        if loop:
            loop.is_in_flight = True
    if loop:
        _go_on(loop, relays.here())
    elif request.starts_a_loop:
        return _begin(request, transcript, nearby), True
    return loop, False


def started(loop: Loop) -> None:
    with _lock:
        if not _loops:  # After the run's start has made a provider, so that this comes before its shutdown.
            atexit.unregister(abandon_all)
            atexit.register(abandon_all)
        _loops[loop] = None
    _abandon(_given_up())


def end_in_time(loop: Loop) -> None:
    """For one that may have said its last word: end it with its enclosing run, or even if the process then idles."""
    if isinstance(outer := loop.recorder.parent, RunRecorder):
        outer.end_parts = _end_inside
    else:
        _look_later()


def _end_inside(outer: RunRecorder) -> None:
    _abandon([loop for loop in list(_loops) if loop.recorder.parent is outer and loop.has_a_last_word])


def _look_later() -> None:
    with _lock, operations.muted(), suppress(RuntimeError):  # No thread can start while the interpreter exits.
        if not _timers:
            timer = threading.Timer(_ORPHANS_PATIENCE, _look)
            timer.name, timer.daemon = "effectspan: ending loops", True
            contextvars.Context().run(timer.start)  # It is part of no run.
            _timers.append(timer)


def _look() -> None:
    with Guard("ending a loop"):
        _timers.clear()
        _abandon(_given_up())
        if any(loop.has_a_last_word for loop in list(_loops)):
            _look_later()


def forget(loop: Listener) -> None:
    _loops.pop(loop, None)  # type: ignore[call-overload]


def _continued_by(request: ModelRequest, transcript: Transcript, nearby: list[Loop]) -> Loop | None:
    """The surest match comes first, and of equal ones the nearest."""

    def surely(loops: Iterable[Loop]) -> list[Loop]:
        return [
            loop
            for loop in loops
            if not loop.is_in_flight and loop.is_answered_by(request) and loop.has_the_history_of(request)
        ]

    if found := surely(nearby):
        return found[0]
    if request.results and (found := surely(list(_loops))):
        for loop in found if len(found) > 1 else ():
            distrust(loop.recorder, _MIXED)
        return found[0]
    return next((loop for loop in nearby if not loop.is_in_flight and loop.is_continued_by(request, transcript)), None)


def _go_on(loop: Loop, here: list[Loop]) -> None:
    """If another loop was current here, that one saw whatever this one's tools did."""
    if here[:1] != [loop] or loop.current_step() is None:
        loop.lost_sight()
    if here and here[0] is not loop and here[0].step:
        distrust(here[0].recorder, _MIXED)
    relays.hold(loop)


def _begin(request: ModelRequest, transcript: Transcript, nearby: list[Loop]) -> Loop:
    """A new conversation where another is waiting may be the next job, a sub-agent, or that one with a new prompt."""
    place, is_doubtful = callers.place(), False
    for earlier in nearby:
        if earlier.has_a_last_word:
            is_doubtful |= earlier.may_go_on and earlier.may_have_worked
            _abandon([earlier])
        elif earlier.place == place:
            earlier.set_aside()
            is_doubtful |= earlier.may_have_worked
        else:
            is_doubtful |= earlier.current_step() is not None
    loop = Loop(request)
    if is_doubtful:
        loop.may_have_worked = True
        gap = Gap(GapCause.UNFOLLOWED_LOOP, "it began while another loop was waiting for a tool", reach=Reach.CHECKS)
        loop.recorder.operation.note_gap(gap)
    with guarded("reading a loop's history", loop.recorder):
        loop.take_up(transcript, relays.latest())
    relays.hold(loop)
    return loop


def _given_up() -> list[Loop]:
    waiting, now = [loop for loop in list(_loops) if not loop.is_in_flight], time.monotonic()
    orphans = [loop for loop in waiting if not loop.holders]
    expired = [loop for loop in orphans if now - loop.heard_at > _ORPHANS_PATIENCE]
    return [*orphans[:-MAX_ORPHANS], *expired, *(loop for loop in list(_loops) if loop.is_forgotten)]


def _abandon(loops: list[Loop]) -> None:
    for loop in loops:
        with _lock:
            is_ours = _loops.pop(loop, False) is None
        if is_ours:
            with Guard("ending a loop"):
                loop.abandon()
