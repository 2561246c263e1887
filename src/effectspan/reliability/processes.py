"""The commands of trials that are in progress, which an interrupt ends together."""

import subprocess
import threading
from collections.abc import Mapping, Sequence
from typing import IO

from effectspan import processes
from effectspan.model.values import FinishReason
from effectspan.processes.child import CANNOT_EXECUTE, NOT_FOUND, TIMED_OUT, Exit
from effectspan.processes.family import GRACE_SECONDS


class Processes:
    """Runs the commands of a set of trials, and keeps track of them so that an interrupt can end them all."""

    def __init__(self) -> None:
        self.interrupted = threading.Event()
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        self._latest: dict[str, subprocess.Popen[bytes]] = {}

    def run(
        self,
        command: Sequence[str],
        cwd: str,
        environment: Mapping[str, str],
        output: tuple[IO[bytes], IO[bytes]],
        timeout: float | None,
    ) -> Exit:
        """Runs a command to its end, in a process group of its own and with no input."""

        def note(process: subprocess.Popen[bytes]) -> None:
            self._running[cwd] = self._latest[cwd] = process

        try:
            done = processes.run(
                command,
                cwd=cwd,
                environment=environment,
                output=output,
                timeout=timeout,
                grace=GRACE_SECONDS,
                on_start=note,
            )
        except OSError as error:
            status = NOT_FOUND if isinstance(error, FileNotFoundError) else CANNOT_EXECUTE
            return Exit(status, FinishReason.ERROR, f"{command[0]}: {error.strerror}")
        except subprocess.TimeoutExpired:
            return Exit(TIMED_OUT, FinishReason.CANCELLED)
        finally:
            self._running.pop(cwd, None)
        status = processes.shell_status(done.returncode)
        ending = FinishReason.ERROR if status else FinishReason.SUCCESS
        return Exit(status, FinishReason.CANCELLED if self.interrupted.is_set() else ending)

    def end_leftovers(self, cwd: str) -> None:
        """Ends what the last command in `cwd` left in the background, so that it can't reach later trials."""
        if process := self._latest.pop(cwd, None):
            processes.end_family(process)

    def interrupt(self) -> None:
        self.interrupted.set()
        for process in tuple(self._running.values()):
            processes.end_family(process, GRACE_SECONDS)
