"""The commands of trials that are in progress, which an interrupt ends together."""

import subprocess
import threading
from collections.abc import Mapping, Sequence
from typing import IO

from effectspan.model.values import FinishReason
from effectspan.processes.child import CANNOT_EXECUTE, NOT_FOUND, SIGNALLED, TIMED_OUT, Exit
from effectspan.processes.family import GRACE_SECONDS
from effectspan.processes.killing import kill_all


class Processes:
    def __init__(self) -> None:
        self.interrupted = threading.Event()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._latest: dict[str, subprocess.Popen[bytes]] = {}

    def run(
        self,
        command: Sequence[str],
        cwd: str,
        environment: Mapping[str, str],
        output: tuple[IO[bytes], IO[bytes]],
        timeout: float | None,
    ) -> Exit:
        """In a process group of its own, with no input."""
        try:
            process = subprocess.Popen(
                command,
                cwd=cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output[0],
                stderr=output[1],
                start_new_session=True,
            )
        except OSError as error:
            status = NOT_FOUND if isinstance(error, FileNotFoundError) else CANNOT_EXECUTE
            return Exit(status, FinishReason.ERROR, f"{command[0]}: {error.strerror}")
        self._running.add(process)
        self._latest[cwd] = process
        try:
            returncode = process.wait(timeout)
        except subprocess.TimeoutExpired:
            kill_all(process, GRACE_SECONDS)
            return Exit(TIMED_OUT, FinishReason.CANCELLED)
        finally:
            self._running.discard(process)
        status = returncode if returncode >= 0 else SIGNALLED - returncode
        ending = FinishReason.ERROR if status else FinishReason.SUCCESS
        return Exit(status, FinishReason.CANCELLED if self.interrupted.is_set() else ending)

    def end_leftovers(self, cwd: str) -> None:
        """What the last command there left in the background would otherwise run on into later trials."""
        if process := self._latest.pop(cwd, None):
            kill_all(process)

    def interrupt(self) -> None:
        self.interrupted.set()
        for process in tuple(self._running):
            kill_all(process, GRACE_SECONDS)
