"""Children that outlast a tool call and take their work through a pipe: shells, interpreters and stdio servers."""

import io
import os
import stat
import subprocess
import sys
import time
import weakref
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from effectspan import clock
from effectspan.context import operations
from effectspan.context.mocks import is_mock
from effectspan.context.operations import Operation
from effectspan.interruptions import pass_on, suppress
from effectspan.model.values import GapCause
from effectspan.observers.commands import footprint
from effectspan.observers.commands.footprint import Footprint
from effectspan.observers.guards import observing
from effectspan.observers.places import visits
from effectspan.observers.places.counters import read_counter
from effectspan.parsing.shell import MAX_SEARCHED_LENGTH
from effectspan.runtime import runtime

_SETTLING_SECONDS = 0.2

children = runtime.add("lasting children", dict[int, "LastingChild"](), reset=dict.clear, after_fork=dict.clear)
"""By process id."""


class SentInput(dict["LastingChild", str]):
    """What one tool call has written to each child."""


class LastingChild:
    """A child whose input comes from this process."""

    def __init__(self, pid: int, argv: Sequence[str], cwd: str, environment: Mapping[str, str] | None = None) -> None:
        self.pid = pid
        self.argv = list(argv)
        self.name = os.path.basename(argv[0]) if argv else "a child process"
        self.is_announced = False
        """Whether its client's own hook says when a tool call uses it, so that its pipe need not be followed."""
        self.is_the_agent = False
        """Whether it runs the agent's own loop, so that what it reads during a tool call says nothing of that call."""
        self.times_heard = 0
        self._started_ns = clock.time_ns()
        self._cwd = cwd
        self._settings = [value for name, value in (environment or {}).items() if os.environ.get(name) != value]
        self._process: weakref.ref[subprocess.Popen[Any]] | None = None
        self._terminal = -1
        self._pipe: tuple[int, str] | None = None
        """For a child that was there before us: our descriptor of its input, and what /proc calls that pipe."""

    @property
    def has_ended(self) -> bool:
        if self._process:
            return (process := self._process()) is None or process.returncode is not None
        try:
            os.kill(self.pid, 0)
        except OSError:
            pass_on()
            return True
        return False

    def is_fed_by(self, descriptor: int) -> bool:
        process = self._process() if self._process else None
        if process is None:
            return descriptor == self._open_pipe() or (descriptor == self._terminal and os.isatty(descriptor))
        return process.stdin is not None and not process.stdin.closed and process.stdin.fileno() == descriptor

    def bytes_received(self) -> int | None:
        """What it has read from anywhere, and what waits in its pipe, as far as that is known."""
        waiting = bytearray(4)
        if (descriptor := self._open_pipe()) is not None:
            import fcntl
            import termios

            with suppress(OSError):
                fcntl.ioctl(descriptor, termios.FIONREAD, waiting)
        read = read_counter(self.pid, b"rchar")
        return None if read is None else read + int.from_bytes(waiting, sys.byteorder)

    def _open_pipe(self) -> int | None:
        return self._pipe[0] if self._pipe and _target_of("self", self._pipe[0]) == self._pipe[1] else None

    def folder(self) -> str | None:
        """Where it is working. None without /proc."""
        with suppress(OSError):
            return os.readlink(f"/proc/{self.pid}/cwd")
        return None

    def surroundings(self, texts: Sequence[str]) -> Footprint:
        """Its folder, and the paths in `texts`, in its arguments and in the variables that were set for it."""
        paths = [value for value in self._settings if os.sep in value and os.pathsep not in value]
        return Footprint().add_unknown([self.folder() or self._cwd], [*texts, *self.argv[1:], *paths])

    def hear(self, data: object) -> None:
        """Call it just before `data` is written to the child's input."""
        self.times_heard += 1
        if self.is_announced or (call := operations.current_call()) is None:
            return
        with observing("a lasting child", f"sent work to {self.name}", call):
            text = data if isinstance(data, str) else os.fsdecode(bytes(memoryview(data)[:MAX_SEARCHED_LENGTH]))  # type: ignore[arg-type]
            self._receive(call, text)

    def _receive(self, call: Operation, text: str) -> None:
        sent = call.state(SentInput)
        is_first, earlier = self not in sent, sent.get(self, "")
        if len(earlier) > MAX_SEARCHED_LENGTH:
            return
        sent[self] = script = earlier + text
        if not self.argv:
            self.argv = _arguments_of(self.pid)
        if is_a_shell := footprint.reads_a_script(self.argv):
            found = footprint.of_script(script, self.folder() or self._cwd)
            if len(script) > MAX_SEARCHED_LENGTH:
                found.add_unknown([self.folder() or self._cwd])
        else:
            found = footprint.of_command(self.argv, self._cwd)
            found = found if self.argv and found.is_whole else self.surroundings([text])
        visit = visits.look_at(call, found)
        if not found.is_whole:
            has_receipt = self._started_ns >= call.started and not is_a_shell
            call.add_gap(GapCause.SUBPROCESS, f"sent work to a running process ({self.name})", has_receipt=has_receipt)
        elif visit and is_first and is_a_shell:
            visit.doubts.append(partial(self._doubt_unless_idle, call))
        elif visit and is_first and not found.only_reads:
            visit.doubts.append(partial(self._doubt_unless_ended, call))
        if is_a_shell:
            call.miss_commands()

    def _doubt_unless_ended(self, call: Operation) -> None:
        if not self.has_ended:
            call.add_gap(GapCause.SUBPROCESS, f"sent work to a running process ({self.name})")

    def _doubt_unless_idle(self, call: Operation) -> None:
        """The work may be yet to come, or may have gone to a program that the shell started earlier."""
        deadline = clock.monotonic() + _SETTLING_SECONDS
        while not self.has_ended and (state := state_of(self.pid)) not in ("S", "Z"):
            if not state or clock.monotonic() > deadline:
                break
            time.sleep(0.002)
        else:
            if self.has_ended or not descendants(self.pid):
                return
        call.add_gap(GapCause.SUBPROCESS, f"sent work to a shell that may not have finished it ({self.name})")


def follow(process: "subprocess.Popen[Any]", argv: Sequence[str], cwd: str, environment: Any = None) -> LastingChild:
    child = _register(LastingChild(process.pid, argv, cwd, environment))
    child._process = weakref.ref(process)
    pipe: object = process.stdin
    if type(pipe) in (io.TextIOWrapper, io.BufferedWriter, io.FileIO):  # and not another library's, such as gevent's
        vars(pipe)["write"] = partial(_write, weakref.ref(pipe), child)
    return child


def follow_terminal(pid: int, descriptor: int) -> None:
    """The child has not run its program yet, so that is not known."""
    _register(LastingChild(pid, (), os.getcwd()))._terminal = descriptor


def follow_earlier_children() -> None:
    """Find the children that were started before our patches were made, by the pipes that we hold to their input."""
    if sys.platform != "linux":
        return
    with suppress(OSError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)  # It raises if there are none.
        ours = {_target_of("self", each): each for each in map(int, os.listdir("/proc/self/fd")) if _is_writable(each)}
        for pid in descendants(os.getpid()):
            pipe = _target_of(pid, 0)
            if pipe.startswith("pipe:") and (descriptor := ours.pop(pipe, None)) is not None:
                _register(LastingChild(pid, _arguments_of(pid), os.getcwd()))._pipe = descriptor, pipe


def _target_of(process: int | str, descriptor: int) -> str:
    with suppress(OSError):
        return os.readlink(f"/proc/{process}/fd/{descriptor}")
    return ""


def _is_writable(descriptor: int) -> bool:
    with suppress(OSError):
        return bool(os.lstat(f"/proc/self/fd/{descriptor}").st_mode & stat.S_IWUSR)
    return False


def _register(child: LastingChild) -> LastingChild:
    for each in tuple(children.values()):
        if each.has_ended:
            children.pop(each.pid, None)
    children[child.pid] = child
    return child


def _write(reference: "weakref.ref[Any]", child: LastingChild, data: Any, /) -> Any:
    """Stands in for one pipe's `write`. It holds the pipe weakly, so that dropping the pipe still closes it."""
    if (pipe := reference()) is None:
        raise ValueError("write to closed file")
    if children and isinstance(data, str | bytes | bytearray | memoryview):
        child.hear(data)
    return type(pipe).write(pipe, data)


def note_write(descriptor: object, data: object) -> bool:
    """For `os.write`, through which asyncio, `communicate` and terminals send input. Tells whether a child gets it."""
    if not (isinstance(descriptor, int) and isinstance(data, bytes | bytearray | memoryview)):
        return False
    fed = [child for child in tuple(children.values()) if child.is_fed_by(descriptor)]
    for child in fed:
        child.hear(data)
    return bool(fed)


class Intake:
    """How much each lasting child had read when a tool call began. It shows work that took a route we don't hear."""

    def __init__(self) -> None:
        workers = (each for each in tuple(children.values()) if not each.is_the_agent)
        listening = (each for each in workers if not (each.is_announced or each.has_ended))
        self._before = {each: (each.times_heard, each.bytes_received()) for each in listening}

    def doubt(self, call: Operation) -> None:
        for child, (times_heard, before) in self._before.items():
            if child.times_heard == times_heard and before is not None and (child.bytes_received() or 0) > before:
                call.add_gap(GapCause.SUBPROCESS, f"may have sent work to a running process ({child.name})")


def descendants(pid: int) -> list[int]:
    if is_mock(open):  # psutil reads /proc through it.
        return []
    import psutil

    with suppress(psutil.Error):
        return [each.pid for each in psutil.Process(pid).children(recursive=True)]
    return []


def _arguments_of(pid: int) -> list[str]:
    with suppress(OSError), io.FileIO(f"/proc/{pid}/cmdline") as file:
        return os.fsdecode(file.read()).split("\0")[:-1]
    return []


def state_of(pid: int) -> str:
    """The letter that Linux gives it, such as S for sleeping. Empty without /proc."""
    with suppress(OSError), io.FileIO(f"/proc/{pid}/stat") as file:
        return chr(file.read().rpartition(b") ")[2][0])
    return ""
