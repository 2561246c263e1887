"""What a subprocess does can't be seen from here, so starting one is a gap. It also leaves a receipt."""

import os
import subprocess
from typing import Any

from effectspan.faults import Guard
from effectspan.observers import activity
from effectspan.observers.commands import children
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    patches.wrap(subprocess.Popen, "__init__", _starting)
    patches.wrap(subprocess.Popen, "wait", _waiting)
    patches.wrap(subprocess.Popen, "poll", _waiting)
    patches.wrap(subprocess.Popen, "communicate", _communicating)


def _starting(wrapped: Any, process: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    call = activity.current_call()
    if call is None:
        if (run := activity.current()) and not activity.is_bookkeeping():
            for each in run.beneficiaries():
                each.misses_commands = True
        return wrapped(*args, **kwargs)
    receipt = None
    with activity.muted():
        with Guard("recording a command"):
            receipt = children.receipt_for(args[0] if args else kwargs.get("args"), kwargs)
        wrapped(*args, **kwargs)
    with Guard("recording a command"):
        call.add_gap(f"started a subprocess ({_program(process.args, kwargs)})", has_receipt=receipt is not None)
        if receipt:
            call.add_receipt(receipt)
            children.follow(process, receipt, merged=kwargs.get("stderr") == subprocess.STDOUT)
    return None


def _waiting(wrapped: Any, process: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    returncode = wrapped(*args, **kwargs)
    children.note_status(process, returncode)
    return returncode


def _communicating(wrapped: Any, process: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    streams = wrapped(*args, **kwargs)
    children.note_output(process, streams)
    return streams


def _program(command: Any, options: dict[str, Any]) -> str:
    """Only the program's name: its arguments, and a shell's command line, may hold secrets."""
    if options.get("shell") or not isinstance(command, list | tuple):
        return "shell" if options.get("shell") else "command"
    return os.path.basename(os.fsdecode(command[0]))
