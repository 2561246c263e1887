"""Commands that users declare, and that we run out of the agent's sight."""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from effectspan.model.errors import InputError
from effectspan.parsing import arguments
from effectspan.processes.killing import kill_all

_ERRORS_KEPT = 1000


class Finished(NamedTuple):
    status: int
    output: bytes
    """Its start."""
    errors: bytes
    """Their end."""


def parse_command(name: str, value: object) -> tuple[str, ...]:
    """Text is a line for the shell, and a list is a program and its arguments."""
    words = arguments.texts(name, value)
    if not words or not words[0].strip() or any("\0" in word for word in words):
        raise InputError(f"{name} is empty, or holds a NUL character")
    shell = ("/bin/sh", "-c") if os.name == "posix" else ("cmd", "/c")
    return (*shell, *words) if isinstance(value, str) else words


def run_quietly(
    command: Sequence[str],
    cwd: str,
    timeout: float,
    *,
    limit: int,
    stdin: bytes = b"",
    variables: Mapping[str, str] | None = None,
) -> Finished:
    """Raises OSError if it can't start, and TimeoutExpired once it has been killed."""
    # Files and not pipes, so that a process that it leaves behind can't keep us waiting.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        environment = {**os.environ, **(variables or {})}
        process = subprocess.Popen(
            command, cwd=cwd, env=environment, stdin=given, stdout=output, stderr=errors, start_new_session=True
        )
        try:
            status = process.wait(timeout)
        except BaseException:
            kill_all(process)
            raise
        output.seek(0)
        errors.seek(max(errors.seek(0, os.SEEK_END) - _ERRORS_KEPT, 0))
        return Finished(status, output.read(limit), errors.read())
