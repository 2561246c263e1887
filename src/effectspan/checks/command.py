"""The `Command` check."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

from effectspan.checks import arguments
from effectspan.checks.base import Aftermath, Check
from effectspan.checks.content import Content, decoded
from effectspan.checks.readback import MAX_BYTES
from effectspan.model.effects import CheckResult
from effectspan.model.errors import InputError

_COULD_NOT_RUN = (126, 127)
_SHOWN_BYTES = 1000


class Command(Check):
    """Holds when `command` exits with `status` after the run. It demands no change, and implies nothing.

    Args:
        command: A line for the shell, or a program and its arguments. It runs in the run's working directory.
        status: The expected exit status.
        equals: Its whole standard output, without the white space around it.
        contains: Text that its standard output must hold, or several such texts.
        json: Values that fields of the JSON document on its standard output must have.
        env: Variables to add to its environment.
        name: Exported. By default the program's name alone, since arguments may hold secrets.
        within: Seconds to keep running it while it doesn't pass.
        timeout: Seconds for one go, after which it is killed with its process group.
    """

    demands_change = False
    timeout = None  # A command has to be killed, and not merely abandoned.

    def __init__(
        self,
        command: str | Sequence[str | os.PathLike[str]],
        *,
        status: int = 0,
        equals: str | int | None = None,
        contains: str | Iterable[str] = (),
        json: Mapping[str, Any] | None = None,
        env: Mapping[str, str] | None = None,
        name: str | None = None,
        within: float = 0,
        timeout: float = 60,
    ) -> None:
        words = arguments.texts("the command", command)
        if not words or not words[0].strip() or any("\0" in word for word in words):
            raise InputError("the command is empty, or holds a NUL character")
        self._command = command if isinstance(command, str) else words
        self.name = _program(words[0], isinstance(command, str)) if name is None else arguments.text("name", name)
        self._status = arguments.whole_number("status", status)
        self._content = Content(equals, contains, json)
        self._environment = arguments.text_table("env", env)
        self.within = arguments.seconds("within", within)
        self._time_limit = arguments.time_limit(timeout)

    def after(self, before: Any, aftermath: Aftermath) -> CheckResult:
        # Files and not pipes, so that a process that it leaves behind can't keep us waiting.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            try:
                status = self._run(aftermath.cwd, output, errors)
            except OSError as error:
                return self.unknown(f"it could not be started ({error.strerror})")
            except subprocess.TimeoutExpired:
                return self.unknown(f"no answer in {self._time_limit:g} s")
            if status == self._status:
                return self._inspect(output)
            if status < 0 or status in _COULD_NOT_RUN:
                return self.unknown(
                    f"it was ended by signal {-status}" if status < 0 else f"it could not be started (status {status})"
                )
            return self.failed(f"exit status {status}, expected {self._status}", values=_tail(errors) or _tail(output))

    def _run(self, cwd: str, output: IO[bytes], errors: IO[bytes]) -> int:
        process = subprocess.Popen(
            self._command,
            shell=isinstance(self._command, str),
            cwd=cwd,
            env=os.environ | self._environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            return process.wait(self._time_limit)
        except BaseException:
            with suppress(OSError, AttributeError):  # Windows has no process groups.
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
            raise

    def _inspect(self, output: IO[bytes]) -> CheckResult:
        if self._content:
            output.seek(0)
            if len(data := output.read(MAX_BYTES + 1)) > MAX_BYTES:
                return self.unknown(f"its output is larger than {MAX_BYTES >> 20} MiB")
            if fault := self._content.fault(decoded(data).replace("\r\n", "\n").strip()):
                return self.failed(f"in its output, {fault.detail}", values=fault.values)
        return self.passed(f"exit status {self._status}")


def _program(first: str, is_shell_line: bool) -> str:
    word = first.split()[0] if is_shell_line else first
    return os.path.basename(word) if re.fullmatch(r"[\w./ -]+", word) else "command"


def _tail(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _SHOWN_BYTES, 0))
    return decoded(file.read()).strip()
