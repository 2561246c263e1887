"""Runs a test command of our own, with its output going only to us."""

import os
import selectors
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from effectspan.processes.killing import kill_all
from effectspan.testruns.invocation import Command

_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 1.0
_GRACE_SECONDS = 2.0
_CHUNK = 1 << 16


def execute(
    command: Command, cwd: str, environment: Mapping[str, str], timeout: float, listener: Callable[[bytes], None]
) -> int | None:
    """The exit status as a shell reports it, or None when time ran out. Raises OSError if it can't be started."""
    with subprocess.Popen(
        command,
        shell=isinstance(command, str),
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as child:
        try:
            _listen(child, time.monotonic() + timeout, listener)
        finally:
            status = child.poll()
            if status is None:
                kill_all(child, _GRACE_SECONDS)
    return status if status is None or status >= 0 else 128 - status


def _listen(child: subprocess.Popen[bytes], deadline: float, listener: Callable[[bytes], None]) -> None:
    assert child.stdout is not None
    with selectors.DefaultSelector() as selector:
        selector.register(child.stdout, selectors.EVENT_READ)
        has_exited = False
        while time.monotonic() < deadline:
            if not has_exited and child.poll() is not None:
                # A server that the tests left behind may hold the pipe open for ever.
                has_exited, deadline = True, time.monotonic() + _DRAIN_SECONDS
            if selector.select(_POLL_SECONDS):
                if not (chunk := os.read(child.stdout.fileno(), _CHUNK)):
                    break
                listener(chunk)
    with suppress(subprocess.TimeoutExpired):
        child.wait(max(0, deadline - time.monotonic()))
