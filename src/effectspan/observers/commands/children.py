"""Receipts for the subprocesses that tool calls start. We see only what the tool itself waits for and reads."""

import os
import subprocess
import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple

from effectspan.context.operations import muted
from effectspan.faults import Guard
from effectspan.interruptions import pass_on
from effectspan.observers.commands.footprint import Footprint, of_command, reads_a_script
from effectspan.observers.commands.receipt import Receipt
from effectspan.runtime import runtime

_followed = runtime.add("children with receipts", dict[int, tuple[Receipt, bool]]())
"""By the id of each live process object: its receipt, and whether its stderr goes to its stdout."""


class Launch(NamedTuple):
    """What `Popen` is asked to start."""

    argv: list[str]
    cwd: str
    environment: Mapping[str, str]
    is_fed: bool
    """Whether its input is a pipe from this process."""
    program: str | None = None
    """What really runs, if `argv` doesn't say."""

    def footprint(self) -> Footprint:
        if self.is_fed and reads_a_script(self.argv):
            return Footprint()  # It does what it is sent, which is read then.
        found = of_command([self.program or self.argv[0], *self.argv[1:]], self.cwd)
        found.is_whole &= not (found.repositories and "GIT_DIR" in self.environment)
        return found


def launch_of(args: tuple[Any, ...], options: Mapping[str, Any]) -> Launch | None:
    """Takes `Popen`'s arguments. None if they are such that it is about to refuse them."""
    command: Any = args[0] if args else options.get("args")
    try:
        argv = [os.fsdecode(word) for word in (command if isinstance(command, list | tuple) else [command])]
        given = options.get("env")
        environment = os.environ if given is None else {os.fsdecode(k): os.fsdecode(v) for k, v in given.items()}
        cwd = os.path.abspath(os.fsdecode(options.get("cwd") or "."))
    except (TypeError, AttributeError, OSError):
        pass_on()
        return None
    if not argv or "\0" in argv[0] + cwd:
        return None
    if options.get("shell"):
        argv = [os.fsdecode(options.get("executable") or "/bin/sh"), "-c", *argv]
    elif program := options.get("executable"):
        return Launch(argv, cwd, environment, False, os.fsdecode(program))
    return Launch(argv, cwd, environment, options.get("stdin") == subprocess.PIPE)


def follow(process: object, receipt: Receipt, *, merged: bool) -> None:
    _followed[id(process)] = receipt, merged
    weakref.finalize(process, _followed.pop, id(process), None)


def note_status(process: object, returncode: int | None) -> None:
    receipt, _ = _followed.get(id(process), (None, False))
    if receipt and returncode is not None and receipt.exit_code is None:
        with muted(), Guard("recording a command's status"):
            receipt.end(returncode)
            receipt.judge_tests(None, saw_output=False)


def note_output(process: object, stdout_and_stderr: tuple[str | bytes | None, ...]) -> None:
    receipt, merged = _followed.get(id(process), (None, False))
    if receipt is None:
        return
    with muted(), Guard("recording a command's output"):
        from effectspan.observers.commands.output import Output

        streams = {descriptor: data for descriptor, data in enumerate(stdout_and_stderr, start=1) if data is not None}
        output = Output(tuple(streams))
        for descriptor, data in streams.items():
            output.feed(descriptor, data if isinstance(data, bytes) else data.encode(errors="replace"))
        # Nothing is left when the tool has read the pipe by itself.
        output.conclude(receipt, is_whole=any(streams.values()) and len(streams) == (1 if merged else 2))
