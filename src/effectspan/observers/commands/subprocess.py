"""What a subprocess does can't be seen from here, so starting one is a gap. It also leaves a receipt."""

import os
import subprocess
import sys
from typing import Any

from effectspan.context import operations
from effectspan.context.hiding import hidden
from effectspan.context.patching import Patches
from effectspan.faults import Guard
from effectspan.model.values import GapCause
from effectspan.observers.commands import children
from effectspan.observers.commands.receipt import add_receipt


def install(patches: Patches) -> None:
    patches.wrap(subprocess.Popen, "__init__", _starting)
    patches.wrap(subprocess.Popen, "wait", _waiting)
    patches.wrap(subprocess.Popen, "poll", _waiting)
    patches.wrap(subprocess.Popen, "communicate", _communicating)


def install_asyncio(patches: Patches) -> None:
    """asyncio starts its processes through `Popen`, but waits for them and reads them by itself."""
    for name in ("wait", "communicate"):
        patches.wrap(sys.modules["asyncio.subprocess"].Process, name, _awaiting)


def install_os(patches: Patches) -> None:
    """The ways to start a process without `subprocess`. They leave no receipt."""
    for name in ("system", "fork", "forkpty", "posix_spawn", "posix_spawnp", "startfile"):
        if hasattr(os, name):
            patches.wrap(os, name, _spawning)


def install_platform(patches: Patches) -> None:
    """Model SDKs describe the machine in their headers, for which `platform` runs `uname` and `file`."""
    platform = sys.modules["platform"]
    for owner, name in ((getattr(platform, "_Processor", None), "get"), (platform, "_syscmd_file")):
        if hasattr(owner, name):
            patches.wrap(owner, name, hidden)


def _spawning(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if call := operations.current_call():
        call.add_gap(GapCause.SUBPROCESS, "started a subprocess")
    return wrapped(*args, **kwargs)


def _starting(wrapped: Any, process: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    call = operations.current_call()
    if call is None:
        if (run := operations.current()) and not operations.is_bookkeeping():
            for each in run.open_ancestry():
                each.misses_commands = True
        return wrapped(*args, **kwargs)
    receipt = None
    with operations.muted():
        with Guard("recording a command"):
            receipt = children.receipt_for(args[0] if args else kwargs.get("args"), kwargs)
        wrapped(*args, **kwargs)
    with Guard("recording a command"):
        call.add_gap(
            GapCause.SUBPROCESS,
            f"started a subprocess ({_program(process.args, kwargs)})",
            has_receipt=receipt is not None,
        )
        if receipt:
            add_receipt(call, receipt)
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


async def _awaiting(wrapped: Any, process: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    popen = process._transport.get_extra_info("subprocess")
    result = await wrapped(*args, **kwargs)
    children.note_status(popen, process.returncode)
    if isinstance(result, tuple):
        children.note_output(popen, result)
    return result


def _program(command: Any, options: dict[str, Any]) -> str:
    """Only the program's name: its arguments, and a shell's command line, may hold secrets."""
    if options.get("shell") or not isinstance(command, list | tuple):
        return "shell" if options.get("shell") else "command"
    return os.path.basename(os.fsdecode(command[0]))
