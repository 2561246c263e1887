"""The processes around a child: its descendants, and those that only record its output."""

import os
import signal
import stat
import subprocess
import time
from typing import TYPE_CHECKING

from effectspan import clock
from effectspan.interruptions import suppress

if TYPE_CHECKING:
    from psutil import Process

GRACE_SECONDS = 5.0
_RECORDERS = ("tee", "cat", "ts", "gzip", "grep", "sed", "awk", "tail")


def end_family(child: subprocess.Popen[bytes], grace: float = 0, marker: tuple[str, str] | None = None) -> None:
    """Kills a child, its descendants and any process group that it leads, and waits for the child.

    With a `grace`, they first get SIGTERM and that many seconds. `marker` is an environment variable and its value,
    which finds descendants whose parent has gone.
    """
    family = _members(child, marker)
    try:
        if grace:
            _send(signal.SIGTERM, child, family)
            deadline = clock.monotonic() + grace
            while (child.poll() is None or any(map(_is_alive, family))) and clock.monotonic() < deadline:
                time.sleep(0.02)
            family |= _members(child, marker)
    finally:
        _send(getattr(signal, "SIGKILL", signal.SIGTERM), child, family)
        child.kill()
    child.wait()


def _send(number: int, child: subprocess.Popen[bytes], family: set["Process"]) -> None:
    """Signals each process once, since a second SIGTERM makes many programs quit without cleaning up."""
    import psutil

    has_groups = os.name == "posix"
    if has_groups:
        with suppress(OSError):
            os.killpg(child.pid, number)
    for process in family:
        with suppress(psutil.Error, OSError):
            if not has_groups or os.getpgid(process.pid) != child.pid:
                process.send_signal(number)


def _members(child: subprocess.Popen[bytes], marker: tuple[str, str] | None) -> set["Process"]:
    import psutil

    heads = set()
    if child.returncode is None:  # Otherwise its id may be another process's by now.
        with suppress(psutil.Error):
            heads.add(psutil.Process(child.pid))
    if marker:
        ours = psutil.Process()
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_new = process.create_time() >= ours.create_time() and process != ours
                if is_new and process.environ().get(marker[0]) == marker[1]:
                    heads.add(process)
    family = set(heads)
    for head in heads:
        with suppress(psutil.Error):
            family.update(head.children(recursive=True))
    return family


def _is_alive(process: "Process") -> bool:
    import psutil

    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def files_of_tee() -> list[str]:
    """Where a `tee`, or the like, that reads our output is copying it. Only Linux can tell."""
    pipes = {_link(f"/proc/self/fd/{descriptor}") for descriptor in (1, 2) if _is_pipe(descriptor)} - {""}
    found: list[str] = []
    with suppress(OSError):
        for pid in filter(str.isdigit, os.listdir("/proc") if pipes else ()):
            if _link(f"/proc/{pid}/fd/0") in pipes and _program(pid) in _RECORDERS:
                targets = (_link(f"/proc/{pid}/fd/{name}") for name in os.listdir(f"/proc/{pid}/fd"))
                found += filter(os.path.isfile, targets)
    return found


def _is_pipe(descriptor: int) -> bool:
    with suppress(OSError):
        return stat.S_ISFIFO(os.fstat(descriptor).st_mode)
    return False


def _link(path: str) -> str:
    with suppress(OSError):
        return os.readlink(path)
    return ""


def _program(pid: str) -> str:
    with open(f"/proc/{pid}/comm", errors="replace") as file:
        return file.read().strip()
