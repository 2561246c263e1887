"""What a subprocess does can't be seen from here, so starting one is a gap."""

import os
import subprocess
from typing import Any

from effectspan.observers import activity
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    patches.wrap(subprocess.Popen, "__init__", _starting)


def _starting(wrapped: Any, process: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    call = activity.current_call()
    if call is None:
        return wrapped(*args, **kwargs)
    with activity.muted():
        wrapped(*args, **kwargs)
    call.add_gap(f"started a subprocess ({_program(process.args, kwargs)})")
    return None


def _program(command: Any, options: dict[str, Any]) -> str:
    """Only the program's name: its arguments, and a shell's command line, may hold secrets."""
    if options.get("shell") or not isinstance(command, list | tuple):
        return "shell" if options.get("shell") else "command"
    return os.path.basename(os.fsdecode(command[0]))
