"""Runs a command in a session of its own, where it has no terminal to prompt on."""

import os
import selectors
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import IO

from effectspan import clock
from effectspan.processes.family import end_family

Listener = Callable[[bytes], None]

SIGNALLED = 128
_ERRORS_KEPT = 1000
_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 1.0
_CHUNK = 1 << 16


def run(
    command: str | Sequence[str],
    *,
    timeout: float | None,
    cwd: str | None = None,
    environment: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    output: Listener | tuple[IO[bytes], IO[bytes]] | None = None,
    limit: int | None = None,
    grace: float = 0,
    on_start: Callable[[subprocess.Popen[bytes]], None] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Runs a shell line or an argv, and gives its return code and output.

    Args:
        output: Takes the output in place of the result: a listener for both streams, or a file for each.
        limit: Keeps only this many bytes from the start of stdout, and the end of stderr.
        grace: Seconds between SIGTERM and SIGKILL, if it has to be ended.
        on_start: Gets the process, so that another thread can end it.

    Raises OSError if it can't start, and TimeoutExpired once it and its descendants have been ended.
    """
    with ExitStack() as stack:
        source: int | IO[bytes] = subprocess.PIPE if stdin else subprocess.DEVNULL
        spool = None
        if limit is not None:
            # Files and not pipes, so that a process that it leaves behind can't keep us waiting.
            output = spool = (_temporary(stack), _temporary(stack))
        if stdin and output:
            source, stdin = _temporary(stack, stdin), b""
        pipes = (subprocess.PIPE, subprocess.STDOUT if output else subprocess.PIPE)
        stdout, stderr = output if isinstance(output, tuple) else pipes
        process = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=cwd,
            env=environment,
            stdin=source,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        stack.enter_context(process)
        try:
            if on_start:
                on_start(process)
            said = _listen(process, timeout, output) if callable(output) else process.communicate(stdin, timeout)
        except BaseException:
            end_family(process, grace)
            raise
        if spool and limit is not None:
            spool[0].seek(0)
            spool[1].seek(max(spool[1].seek(0, os.SEEK_END) - _ERRORS_KEPT, 0))
            said = spool[0].read(limit), spool[1].read()
    return subprocess.CompletedProcess(command, process.returncode, said[0] or b"", said[1] or b"")


def shell_status(returncode: int) -> int:
    """The exit status as a shell reports it, which is 128 + N after signal N."""
    return returncode if returncode >= 0 else SIGNALLED - returncode


def _temporary(stack: ExitStack, content: bytes = b"") -> IO[bytes]:
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file


def _listen(process: subprocess.Popen[bytes], timeout: float | None, listener: Listener) -> tuple[bytes, bytes]:
    assert process.stdout is not None
    deadline = clock.monotonic() + (float("inf") if timeout is None else timeout)
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        has_exited = False
        while clock.monotonic() < deadline:
            if not has_exited and process.poll() is not None:
                # A server that it left behind may hold the pipe open for ever.
                has_exited, deadline = True, clock.monotonic() + _DRAIN_SECONDS
            if selector.select(_POLL_SECONDS):
                if not (chunk := os.read(process.stdout.fileno(), _CHUNK)):
                    break
                listener(chunk)
    process.wait(max(0, deadline - clock.monotonic()))
    return b"", b""
