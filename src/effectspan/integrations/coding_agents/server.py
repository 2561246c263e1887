"""The process that lives for one turn. It holds the observers' state, which a hook's short life can't."""

import json
import os
import socket
import sys
from contextlib import suppress
from typing import Any

import psutil

from effectspan.faults import Guard
from effectspan.integrations.coding_agents.turn import Turn, notice
from effectspan.model.errors import InputError
from effectspan.model.gaps import Reach, fault_gap
from effectspan.model.values import FinishReason
from effectspan.runs.command_run import command_line_telemetry

MAX_EVENT = 64 << 20
_HEARTBEAT = 0.5
_LONGEST_SILENCE = 24 * 3600
_SHELLS = ("sh", "bash", "dash", "zsh", "fish")


def main(address: str, hook_parent: str, job: str, send_back: str) -> None:
    event, agent = json.loads(sys.stdin.buffer.read(MAX_EVENT)), _agent_process(int(hook_parent))
    if os.fork():
        os._exit(0)
    with command_line_telemetry(), socket.socket(socket.AF_UNIX) as listener:
        try:
            turn = Turn(event, job, int(send_back))
        except (InputError, OSError) as error:
            os.write(1, json.dumps(notice(f"this turn is not judged: {error}")).encode())
            return
        with suppress(FileNotFoundError):
            os.unlink(address)
        listener.bind(address)
        listener.listen(64)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # The hook is waiting for this.
        _serve(listener, address, turn, agent)


def _agent_process(pid: int) -> psutil.Process:
    process = psutil.Process(pid)
    while process.name() in _SHELLS and (parent := process.parent()):
        process = parent
    return process


def _serve(listener: socket.socket, address: str, turn: Turn, agent: psutil.Process) -> None:
    listener.settimeout(_HEARTBEAT)
    silence = 0.0
    while silence < _LONGEST_SILENCE and _is_alive(agent):
        try:
            connection, _ = listener.accept()
        except TimeoutError:
            silence += _HEARTBEAT
            continue
        silence = 0
        with connection:
            reply = _reply(connection, turn)
            if turn.has_ended:
                os.unlink(address)  # before the reply, after which the next turn may take the address
            with suppress(OSError):
                connection.sendall(json.dumps(reply).encode() if reply else b"")
        if turn.has_ended:
            return
    turn.end(FinishReason.CANCELLED)  # At a turn limit, or when it is killed, the agent runs no hook.
    with suppress(OSError):
        os.unlink(address)


def _reply(connection: socket.socket, turn: Turn) -> dict[str, Any] | None:
    connection.settimeout(30)
    with Guard("handling a hook's event") as guard, connection.makefile("rb") as stream:
        return turn.handle(json.loads(stream.read(MAX_EVENT)))
    turn.run.operation.note_gap(fault_gap(guard.fault or "", Reach.ZERO))
    turn.run.sees_commands = False
    return None


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


if __name__ == "__main__":
    main(*sys.argv[1:])
