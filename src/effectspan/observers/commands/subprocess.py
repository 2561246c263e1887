"""Subprocesses. Each leaves a receipt and has its places looked at. One that could also work elsewhere is a gap."""

import os
import re
import subprocess
import sys
from functools import partial
from types import FrameType
from typing import Any

from effectspan.context import forks, operations
from effectspan.context.hiding import hidden
from effectspan.context.operations import Operation
from effectspan.context.patching import Patches
from effectspan.faults import Guard
from effectspan.model.values import GapCause, ReceiptSource
from effectspan.observers.commands import children, footprint, lasting
from effectspan.observers.commands.footprint import Footprint
from effectspan.observers.commands.receipt import Receipt, add_receipt
from effectspan.observers.guards import observing
from effectspan.observers.places import counters, visits

_INSTALLED = re.compile(r"[/\\](?:site-packages|dist-packages|lib[/\\]python3[.\d]*t?)[/\\]|^<frozen ")
_AROUND_A_CALL = ("effectspan.runs.", "effectspan.integrations.")


def install(patches: Patches) -> None:
    patches.wrap(subprocess.Popen, "__init__", _starting)
    patches.wrap(subprocess.Popen, "wait", _waiting)
    patches.wrap(subprocess.Popen, "poll", _waiting)
    patches.wrap(subprocess.Popen, "communicate", _communicating)
    lasting.follow_earlier_children()


def install_asyncio(patches: Patches) -> None:
    """asyncio starts its processes through `Popen`, but waits for them and reads them by itself."""
    for name in ("wait", "communicate"):
        patches.wrap(sys.modules["asyncio.subprocess"].Process, name, _awaiting)


def install_os(patches: Patches) -> None:
    """The ways to start a process without `subprocess`, which leave no receipt, and to write to one."""
    patches.wrap(os, "system", _running_a_line)
    patches.wrap(os, "write", _writing)
    for name in ("fork", "forkpty", "posix_spawn", "posix_spawnp", "startfile"):
        if hasattr(os, name):
            patches.wrap(os, name, _forking if name.startswith("fork") else _spawning)


def install_platform(patches: Patches) -> None:
    """Model SDKs describe the machine in their headers, for which `platform` runs `uname` and `file`."""
    platform = sys.modules["platform"]
    for owner, name in ((getattr(platform, "_Processor", None), "get"), (platform, "_syscmd_file")):
        if hasattr(owner, name):
            patches.wrap(owner, name, hidden)


def _forking(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """It waits here, since by the time of a fork hook other hooks have taken locks that a loading thread needs."""
    forks.wait_until_safe()
    return _spawning(wrapped, None, args, kwargs)


def _spawning(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if call := operations.current_call():
        hand_over(call, "started a subprocess")
    result = wrapped(*args, **kwargs)
    if isinstance(result, tuple) and result[0]:  # as `forkpty` answers the parent
        with Guard("following a child"):
            lasting.follow_terminal(*result)
    return result


def _running_a_line(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (call := operations.current_call()) and not _is_a_librarys_start_up():
        with observing("a command", "started a subprocess", call):
            line = args[0] if args else kwargs.get("command")
            found = footprint.of_script(os.fsdecode(line) if isinstance(line, str | bytes) else "", os.getcwd())
            visits.look_at(call, found)
            if not found.is_whole:
                call.add_gap(GapCause.SUBPROCESS, "started a subprocess")
            _miss_commands(call)
    return wrapped(*args, **kwargs)


def _writing(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    feeds_a_child = False
    if lasting.children and operations.open_operations and len(args) == 2:
        with Guard("following a child"):
            feeds_a_child = lasting.note_write(*args)
    written = wrapped(*args, **kwargs)
    if feeds_a_child:
        counters.excuse_piped(written)
    return written


def hand_over(call: Operation, what_it_did: str) -> None:
    """For work that goes to a process of which nothing is known but that it started in the working directory."""
    with observing("a subprocess", what_it_did, call):
        visits.look_at(call, Footprint().add_unknown([os.getcwd()]))
    call.add_gap(GapCause.SUBPROCESS, what_it_did)


def _starting(wrapped: Any, process: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    call = operations.current_call()
    if call is None:
        wrapped(*args, **kwargs)
        if not operations.is_bookkeeping():
            _miss_commands(operations.current())
            _follow(process, args, kwargs)
        return None
    if _is_a_librarys_start_up():
        with operations.muted():
            return wrapped(*args, **kwargs)
    receipt, found, visit = None, Footprint(is_whole=False), None
    with operations.muted():
        with Guard("recording a command"):
            if launch := children.launch_of(args, kwargs):
                receipt = Receipt.begin(launch.argv, launch.cwd, launch.environment, ReceiptSource.TOOL)
                found = launch.footprint()
                visit = visits.look_at(call, found)
        wrapped(*args, **kwargs)
    _follow(process, args, kwargs)
    with Guard("recording a command"):
        if not found.is_whole:
            started = f"started a subprocess ({_program(process.args, kwargs)})"
            call.add_gap(GapCause.SUBPROCESS, started, has_receipt=receipt is not None)
        elif visit and not found.only_reads:
            visit.doubts.append(partial(_doubt_if_running, call, process, _program(process.args, kwargs)))
        if receipt:
            add_receipt(call, receipt)
            children.follow(process, receipt, merged=kwargs.get("stderr") == subprocess.STDOUT)
    return None


def _follow(process: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    with Guard("following a child"):
        if kwargs.get("stdin") not in (None, subprocess.DEVNULL) and (launch := children.launch_of(args, kwargs)):
            lasting.follow(process, launch.argv, launch.cwd, launch.environment)


def _miss_commands(operation: Operation | None) -> None:
    if operation:
        operation.miss_commands()


def _doubt_if_running(call: Operation, process: Any, program: str) -> None:
    if process.returncode is None and lasting.state_of(process.pid) != "Z":
        call.add_gap(GapCause.SUBPROCESS, f"left a subprocess running ({program})", has_receipt=True)


def _is_a_librarys_start_up() -> bool:
    """Whether an installed library is being imported, or a shared library looked for, inside the current tool call."""
    frame: FrameType | None = sys._getframe(2)
    while frame and (name := str(frame.f_globals.get("__name__"))) != "ctypes.util":
        if name.startswith(_AROUND_A_CALL) or not (
            _INSTALLED.search(frame.f_code.co_filename) or name.startswith("effectspan.")
        ):
            return False
        if frame.f_code.co_name == "<module>":
            return name != "__main__"
        frame = frame.f_back
    return frame is not None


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
