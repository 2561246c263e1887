"""The process that lives for one turn. It holds the observers' state, which a hook's short life can't."""

import json
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from effectspan.faults import Guard
from effectspan.integrations.coding_agents import agent_settings
from effectspan.integrations.coding_agents.client import STILL_OPEN
from effectspan.integrations.coding_agents.turn import Phase, Turn, notice
from effectspan.model.errors import InputError
from effectspan.model.gaps import Reach, fault_gap
from effectspan.model.values import FinishReason
from effectspan.runs.command_run import command_line_telemetry

MAX_EVENT = 64 << 20
_HEARTBEAT = 0.5
_LONGEST_SILENCE = 24 * 3600
_WAIT_FOR_OTHER_HOOKS = 120
_SHELLS = ("sh", "bash", "dash", "zsh", "fish")


def main(address: str, hook_parent: str, job: str, send_back: str) -> None:
    event, agent = json.loads(sys.stdin.buffer.read(MAX_EVENT)), _agent_process(int(hook_parent))
    if os.fork():
        os._exit(0)
    with suppress(OSError):  # If that folder is gone, the hook's own is the agent's current one.
        os.chdir(os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or ".")
    hidden, may_be_sent_back = _learn_of(agent, is_claude="CLAUDE_PROJECT_DIR" in os.environ and "turn_id" not in event)
    os.environ.update(hidden)
    with command_line_telemetry(), socket.socket(socket.AF_UNIX) as listener:
        try:
            # The commands that checks run are the agent's code, from which those variables stay hidden.
            blanks = dict.fromkeys(hidden, "")
            turn = Turn(event, job, int(send_back), may_be_sent_back=may_be_sent_back, variables=blanks)
            if event.get("hook_event_name") == "PreToolUse":
                turn.handle(event)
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


def _learn_of(agent: psutil.Process, *, is_claude: bool) -> tuple[dict[str, str], bool]:
    """The OTEL_* variables that the agent has and we lack, and whether another hook may block its stop."""
    if not is_claude:
        return {}, agent_settings.has_another_stop_hook(agent_settings.codex_settings(Path()))
    try:
        started_with, command_line = agent.environ(), agent.cmdline()
    except psutil.Error:
        started_with, command_line = {}, []
    files = agent_settings.claude_settings(Path(), command_line)
    variables = agent_settings.otel_variables(started_with, files)
    hidden = {name: value for name, value in variables.items() if name not in os.environ}
    return hidden, agent_settings.has_another_stop_hook(files)


def _serve(listener: socket.socket, address: str, turn: Turn, agent: psutil.Process) -> None:
    listener.settimeout(_HEARTBEAT)
    silence = 0.0
    while silence < (_WAIT_FOR_OTHER_HOOKS if turn.phase is Phase.JUDGED else _LONGEST_SILENCE) and _is_alive(agent):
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
                text = json.dumps(reply).encode() if reply else b""
                connection.sendall(text if turn.has_ended else STILL_OPEN + text)
        if turn.has_ended:
            return
    with suppress(OSError):
        os.unlink(address)
    listener.close()
    turn.end(FinishReason.CANCELLED)  # At a turn limit, or when it is killed, the agent runs no hook.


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
