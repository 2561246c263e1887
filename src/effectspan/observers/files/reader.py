"""Reads files without opening them in the host.

Closing any descriptor of a file drops all of the process's POSIX locks on it, which would let another process write
in the middle of the host's SQLite transaction. So a small separate process does the reading.
"""

import _socket
import marshal
import os
import shutil
import sys
import threading
from typing import Any

from effectspan.context.operations import muted
from effectspan.faults import warn_once
from effectspan.interruptions import pass_on, suppress
from effectspan.observers.files import reading
from effectspan.runtime import runtime

in_process = os.name != "posix"
"""The command line sets this, since its process holds no locks of the agent's."""

_BATCH = 512
_TIMEOUT = 120.0
_NO_READER = 0


def digests(requests: list[tuple[str, str, int]]) -> list[reading.Digests | int]:
    """See `reading.digests`. With no reader every answer is an errno, and files are compared by their stat."""
    answers: list[reading.Digests | int] = []
    for start in range(0, len(requests), _BATCH):
        batch = [(os.fsencode(path), algorithm, limit) for path, algorithm, limit in requests[start : start + _BATCH]]
        answers += reading.digests(batch) if in_process else _process.ask("digests", batch) or [_NO_READER] * len(batch)
    return answers


def content(path: str, limit: int) -> bytes:
    """The file's first `limit` bytes. Raises OSError."""
    encoded = os.fsencode(path)
    answer = reading.content(encoded, limit) if in_process else _process.ask("content", encoded, limit)
    if not isinstance(answer, bytes):
        raise OSError(answer, os.strerror(answer) if answer else "it could not be read")
    return answer


class _ReaderProcess:
    """Nothing yields to another green thread while the lock is held, since it may be older than gevent's patches.

    So the socket and the system calls are the interpreter's own.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._socket: _socket.socket | None = None
        self._user = -1

    def ask(self, function: str, *arguments: Any) -> Any:
        request = marshal.dumps((function, arguments))
        with muted():
            for _ in range(2):  # The second try is with a new process, in case something ended the first.
                try:
                    return marshal.loads(self._exchange(request))
                except OSError as error:
                    pass_on()
                    cause = error
            warn_once(f"the file reader process is not working ({cause}), so files are compared by size and time")
        return None

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._socket = None

    def _exchange(self, request: bytes) -> bytearray:
        with self._lock:
            # It is out of its place while in use, so that half an answer is never left for the next caller.
            connection, self._socket = self._socket, None
            # A host that has dropped its privileges must not keep them through us.
            if connection is None or self._user != os.geteuid():
                connection, self._user = _start(), os.geteuid()
            connection.sendall(len(request).to_bytes(8) + request, getattr(_socket, "MSG_NOSIGNAL", 0))
            answer = _receive(connection, int.from_bytes(_receive(connection, 8)))
            self._socket = connection
            return answer


class _Connection(_socket.socket):
    def __del__(self) -> None:
        """The reader process ends when its socket is dropped."""
        self.close()


def _receive(connection: _socket.socket, size: int) -> bytearray:
    received = bytearray()
    while len(received) < size:
        chunk = connection.recv(min(size - len(received), 1 << 20))
        if not chunk:
            raise ConnectionError("it has exited")
        received += chunk
    return received


def _start() -> _socket.socket:
    import posix

    ours, theirs = (_Connection(fileno=end.detach()) for end in _socket.socketpair())
    theirs.setblocking(True)
    ours.settimeout(_TIMEOUT)
    command = [_python(), "-I", "-S", reading.__file__]
    streams = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)]
    quiet = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_WRONLY, 0) for number in (1, 2)]
    try:
        # Not `subprocess`, which the host's tracers record, and which under gevent runs the host's fork hooks.
        child = posix.posix_spawnp(command[0], command, os.environ, file_actions=[*streams, *quiet])
    finally:
        theirs.close()
    with suppress(ChildProcessError):  # The host reaps its children by itself.
        posix.waitpid(child, 0)
    return ours


def _python() -> str:
    # In a frozen program, or under a server such as uWSGI, sys.executable would start the host again.
    if os.path.basename(sys.executable or "").lower().startswith(("python", "pypy")):
        return sys.executable
    return shutil.which("python3") or "python3"


_process = runtime.add("the reader process", _ReaderProcess(), after_fork=_ReaderProcess.forget)
