"""Reads files' contents. It imports only the standard library, because it is also the reader process's program."""

import hashlib
import marshal
import os
import stat
import sys

_CHUNK = 1 << 20
# Never wait on a pipe, or follow a link, that has taken the file's place since we looked.
_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
_os_open = sys.modules[os.name].open  # The interpreter's own, which nobody has patched.

Digests = tuple[str, tuple[str, ...]]
"""The SHA-256, and the ids that git could give the file: as it is, and with CRLF turned into LF."""


def digests(requests: list[tuple[bytes, str, int]]) -> list[Digests | int]:
    """For each path, git hash algorithm (or "") and size limit: the digests, or an errno."""
    answers: list[Digests | int] = []
    for path, algorithm, limit in requests:
        try:
            answers.append(_digest(path, algorithm, limit))
        except OSError as error:
            answers.append(error.errno or 0)
    return answers


def content(path: bytes, limit: int) -> bytes | int:
    """The file's first `limit` bytes, or an errno."""
    try:
        descriptor, size = _open(path)
        with open(descriptor, "rb") as file:
            return file.read(min(limit, size))
    except OSError as error:
        return error.errno or 0


def _open(path: bytes) -> tuple[int, int]:
    """Gives the descriptor and the size."""
    descriptor: int = _os_open(path, _FLAGS)
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise OSError(0, "not a regular file")
    return descriptor, status.st_size


def _digest(path: bytes, algorithm: str, limit: int) -> Digests:
    sha256, kept = hashlib.sha256(), []
    descriptor, size = _open(path)
    try:
        while chunk := os.read(descriptor, min(_CHUNK, limit + 1)):
            limit -= len(chunk)
            if limit < 0:
                raise OSError(0, "it grew while it was being read")
            sha256.update(chunk)
            if algorithm:
                kept.append(chunk)
            if len(chunk) == size < _CHUNK:
                break  # All of a small file came at once.
    finally:
        os.close(descriptor)
    if not algorithm:
        return sha256.hexdigest(), ()
    data = b"".join(kept)
    return sha256.hexdigest(), tuple({blob_id(algorithm, data), blob_id(algorithm, data.replace(b"\r\n", b"\n"))})


def blob_id(algorithm: str, data: bytes) -> str:
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def _serve() -> None:
    """Answer requests on the socket that is our standard input, until the host closes it."""
    os.setsid()
    os.chdir("/")
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    if os.fork():
        os._exit(0)  # The host never asked for a child, and must not find one when it waits for its own.
    with open(0, "rb") as requests, open(0, "wb", closefd=False) as answers:
        while requests.peek(1):
            name, arguments = marshal.loads(requests.read(int.from_bytes(requests.read(8))))
            answer = marshal.dumps(digests(*arguments) if name == "digests" else content(*arguments))
            answers.write(len(answer).to_bytes(8) + answer)
            answers.flush()


if __name__ == "__main__":
    _serve()
