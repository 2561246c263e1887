"""What the coding agent runs for each event: hand the event to the turn's process, and print its reply.

It runs twice for every tool call, so it imports next to nothing. Whatever goes wrong, it exits 0 and blocks nobody.
"""

import _socket
import os
import sys

PATIENCE = 570
"""Seconds, just under the limit that we install. Checks may run the tests."""
STILL_OPEN = b" "
"""Starts the reply of a turn that goes on."""


def handle(arguments: list[str]) -> int:
    """`arguments` are the event's name, then the options that the server takes."""
    try:
        event = sys.stdin.buffer.read()
        address = _address(event)
        reply = _send(address, event)
        # No turn took it. A call then means that the agent was sent back after its turn was recorded.
        if not reply and arguments[0] in ("UserPromptSubmit", "PreToolUse") and b'"agent_id"' not in event:
            greeting = _start_turn(address, event, arguments[1:])
            reply = greeting if arguments[0] == "UserPromptSubmit" else b""
        sys.stdout.buffer.write(reply.removeprefix(STILL_OPEN))
    except Exception as error:
        sys.stderr.write(f"effectspan: the hook failed ({type(error).__name__}), and this turn is not judged\n")
    return 0


def _address(event: bytes) -> str:
    # Inside a JSON string the quotes would be escaped, and both agents write this key first.
    session = event.split(b'"session_id"', 1)[1].split(b'"', 2)[1]
    name = bytes(byte for byte in session if chr(byte).isalnum() and byte < 128).decode()[-40:]
    # A socket's path is limited to about 100 bytes, so this can't be under the store or a deep TMPDIR.
    return f"/tmp/effectspan-hooks-{os.getuid()}/{name}.socket"


def _is_private(folder: str) -> bool:
    status = os.lstat(folder)
    return status.st_uid == os.getuid() and status.st_mode & 0o170077 == 0o040000


def _send(address: str, event: bytes) -> bytes:
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        if not _is_private(os.path.dirname(address)):
            raise PermissionError
        connection.settimeout(PATIENCE)
        connection.connect(address)
        connection.sendall(event)
        connection.shutdown(_socket.SHUT_WR)
        return b"".join(iter(lambda: connection.recv(1 << 16), b""))
    except (FileNotFoundError, ConnectionError):
        return b""  # No turn is open.
    finally:
        connection.close()


def _start_turn(address: str, event: bytes, options: list[str]) -> bytes:
    import subprocess

    os.makedirs(os.path.dirname(address), mode=0o700, exist_ok=True)
    if not _is_private(os.path.dirname(address)):
        raise PermissionError
    command = [sys.executable, "-P", "-m", f"{__package__}.server", address, str(os.getppid()), *options]
    # It closes its output once it has read the state before the turn, and then goes on by itself.
    done = subprocess.run(
        command,
        input=event,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        timeout=PATIENCE,
    )
    return done.stdout
