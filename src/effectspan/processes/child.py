"""Starts a command, waits for it, and says how it ended."""

import errno
import os
import shutil
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from effectspan.faults import Guard
from effectspan.model.values import FinishReason
from effectspan.processes.family import GRACE_SECONDS, end_family
from effectspan.processes.relay import SignalRelay, asks_to_stop
from effectspan.processes.running import shell_status
from effectspan.processes.tap import OutputTap

TIMED_OUT, CANNOT_EXECUTE, NOT_FOUND = 124, 126, 127


@dataclass(frozen=True, slots=True)
class Exit:
    """How a command ended."""

    status: int
    """The exit status, as a shell would report it."""
    finish_reason: FinishReason
    start_error: str = ""
    """Why it was never started."""
    signal: int = 0


def run_child(
    command: Sequence[str],
    environment: Mapping[str, str],
    relay: SignalRelay,
    *,
    timeout: float | None = None,
    listeners: Mapping[int, Callable[[bytes], None]] | None = None,
    merge: bool = False,
) -> Exit:
    """Runs the user's command in our process group and on our terminal, and says how it ended.

    `listeners` get the output on descriptor 1 or 2 as it passes, and `merge` sends 2 to the tap on 1.

    With a `timeout`, `environment` needs a TRACEPARENT of its own, by which stray descendants are found.
    """
    taps = {descriptor: OutputTap(descriptor, listener) for descriptor, listener in (listeners or {}).items()}
    try:
        try:
            child = _start(command, environment, taps | {2: taps[1]} if merge else taps)
        finally:
            for tap in taps.values():
                tap.start()
        relay.relay_to(child)
        timed_out = _wait(child, timeout, environment)
        was_asked_to_stop = relay.child_has_exited()
    except OSError as error:
        missing = error.errno in (errno.ENOENT, errno.ENOTDIR)
        cause = "command not found" if missing and not shutil.which(command[0]) else error.strerror
        return Exit(NOT_FOUND if missing else CANNOT_EXECUTE, FinishReason.ERROR, f"{command[0]}: {cause}")
    finally:
        for tap in taps.values():
            tap.finish()
    if timed_out:
        return Exit(TIMED_OUT, FinishReason.CANCELLED)
    signal = max(0, -child.returncode)
    status = shell_status(child.returncode)
    if was_asked_to_stop or asks_to_stop(signal):
        return Exit(status, FinishReason.CANCELLED, signal=signal)
    return Exit(status, FinishReason.ERROR if status else FinishReason.SUCCESS, signal=signal)


def _start(
    command: Sequence[str], environment: Mapping[str, str], taps: dict[int, OutputTap]
) -> subprocess.Popen[bytes]:
    stdout, stderr = (taps[descriptor].child_end if descriptor in taps else None for descriptor in (1, 2))
    try:
        if not command[0]:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        # Inherited descriptors stay open, for `<(...)` and make's job server. Ours are all close-on-exec.
        return subprocess.Popen(command, env=environment, stdout=stdout, stderr=stderr, close_fds=False)
    except OSError as error:
        script = shutil.which(command[0])
        if error.errno != errno.ENOEXEC or script is None:
            raise
    return _start(["/bin/sh", script, *command[1:]], environment, taps)  # as a shell does with a script with no #!


def _wait(child: subprocess.Popen[bytes], timeout: float | None, environment: Mapping[str, str]) -> bool:
    """Waits for the child, and says whether it ran out of time."""
    if not timeout:
        child.wait()
        return False
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        with Guard("ending the agent's processes"):
            end_family(child, GRACE_SECONDS, ("TRACEPARENT", environment["TRACEPARENT"]))
        child.kill()

    timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), expire)
    timer.daemon = True
    timer.start()
    child.wait()
    timer.cancel()
    timer.join()  # Its descendants must have stopped writing before we look.
    return expired.is_set()
