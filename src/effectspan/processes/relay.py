"""Passes signals on to the child, exactly once.

The child stays in our process group, so that the terminal and job control work. A signal sent to the whole group, such
as Ctrl-C, has therefore reached it already, and a second one makes many agents quit without saving. To tell the two
cases apart we keep an idle `cat` in the group, and see whether the signal killed it.
"""

import os
import signal
import subprocess
from contextlib import suppress
from types import FrameType
from typing import Any

from effectspan import clock

_RELAYED = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM")
_ASKS_TO_STOP = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM")
_CANARY_PATIENCE = 0.1
_ECHO_SECONDS = 1.0
_CLEAN_UP_SECONDS = 5.0


def asks_to_stop(number: int) -> bool:
    return any(number == getattr(signal, name, None) for name in _ASKS_TO_STOP)


class SignalRelay:
    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._canary: subprocess.Popen[bytes] | None = None
        self._previous: dict[int, Any] = {}
        self._pending: list[int] = []
        self._last_received: dict[int, float] = {}
        self._exited_at: float | None = None
        self._is_relaying = False

    def __enter__(self) -> "SignalRelay":
        for name in _RELAYED:
            number = getattr(signal, name, None)
            # What we were told to ignore, as by nohup, the child must inherit as ignored.
            if number and signal.getsignal(number) != signal.SIG_IGN:
                self._previous[number] = signal.signal(number, self._receive)
        if hasattr(signal, "SIGCHLD"):  # If it is inherited as ignored, every exit status reads as 0.
            self._previous[signal.SIGCHLD] = signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        self._replace_canary()
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)
        self._release_canary()

    def relay_to(self, child: subprocess.Popen[bytes]) -> None:
        early, self._pending = self._pending, []
        self._child = child
        for number in early:
            child.send_signal(number)

    def child_has_exited(self) -> bool:
        """Notes the exit, and says whether a signal asked for it. One long after Ctrl-C or SIGHUP was not asked for."""
        self._exited_at = now = clock.monotonic()
        return any(
            number == signal.SIGTERM or (asks_to_stop(number) and now - received < _CLEAN_UP_SECONDS)
            for number, received in self._last_received.items()
        )

    def _receive(self, number: int, frame: FrameType | None) -> None:
        self._last_received[number] = now = clock.monotonic()
        if self._exited_at is not None:
            # Supervisors often signal twice. A later one means that our checks are taking too long.
            if asks_to_stop(number) and now - self._exited_at > _ECHO_SECONDS:
                raise KeyboardInterrupt
            return
        self._pending.append(number)
        if self._child is None or self._is_relaying or os.name != "posix":
            return
        self._is_relaying = True
        try:
            while self._pending:
                if not self._reached(self._child, next_number := self._pending.pop(0)):
                    self._child.send_signal(next_number)
        finally:
            self._is_relaying = False

    def _reached(self, child: subprocess.Popen[bytes], number: int) -> bool:
        if self._canary is None:
            return False
        with suppress(subprocess.TimeoutExpired, OSError):
            status = self._canary.wait(_CANARY_PATIENCE)
            self._replace_canary()
            return status == -number and os.getpgid(child.pid) == os.getpgrp()
        return False

    def _replace_canary(self) -> None:
        self._release_canary()
        with suppress(OSError):
            quiet = subprocess.DEVNULL
            self._canary = subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/")

    def _release_canary(self) -> None:
        if self._canary is not None:
            self._canary.kill()
            self._canary.communicate()
            self._canary = None
