"""The `Command` check."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from effectspan import processes
from effectspan.checks.base import Check, CheckContext
from effectspan.checks.commands import parse_command
from effectspan.checks.content import Content, decoded
from effectspan.checks.readback import MAX_BYTES
from effectspan.interruptions import pass_on
from effectspan.model.effects import CheckResult
from effectspan.parsing import arguments

_COULD_NOT_RUN = (126, 127)
_SIGKILL = 9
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
        self._command = parse_command("the command", command)
        first_word = command.split()[0] if isinstance(command, str) else self._command[0]
        program = os.path.basename(first_word) if re.fullmatch(r"[\w./ -]+", first_word) else "command"
        self.name = program if name is None else arguments.text("name", name)
        self._status = arguments.whole_number("status", status)
        self._content = Content(equals, contains, json)
        self._environment = arguments.text_table("env", env)
        self.within = arguments.seconds("within", within)
        self._time_limit = arguments.time_limit(timeout)

    def after(self, before: Any, aftermath: CheckContext) -> CheckResult:
        environment = {**os.environ, **aftermath.variables, **self._environment}
        try:
            done = processes.run(
                self._command, cwd=aftermath.cwd, timeout=self._time_limit, limit=MAX_BYTES + 1, environment=environment
            )
        except OSError as error:
            pass_on()
            return self.unknown(f"it could not be started ({error.strerror})")
        except subprocess.TimeoutExpired:
            return self.unknown(f"no answer in {self._time_limit:g} s")
        status, output, errors = done.returncode, done.stdout, done.stderr
        if status == self._status:
            return self._inspect(output)
        if status < 0 or status == 128 + _SIGKILL:  # The second is how a shell reports it.
            return self.unknown(f"it was ended by signal {-status if status < 0 else _SIGKILL}")
        if status in _COULD_NOT_RUN:
            return self.unknown(f"it could not be started (status {status})")
        said = decoded(errors or output[-_SHOWN_BYTES:]).strip()
        return self.failed(f"exit status {status}, expected {self._status}", values=said)

    def _inspect(self, output: bytes) -> CheckResult:
        if self._content and len(output) > MAX_BYTES:
            return self.unknown(f"its output is larger than {MAX_BYTES >> 20} MiB")
        if fault := self._content.fault(decoded(output).replace("\r\n", "\n").strip()):
            return self.failed(f"in its output, {fault.detail}", values=fault.values)
        return self.passed(f"exit status {self._status}")
