"""The processes around a child: its descendants, and those that only record its output."""

import os
import stat
import time
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

GRACE_SECONDS = 5.0
_RECORDERS = ("tee", "cat", "ts", "gzip", "grep", "sed", "awk", "tail")


def end_family(child_pid: int, marker: tuple[str, str]) -> None:
    """SIGTERM, then SIGKILL. `marker` is an environment variable that finds descendants whose parent has gone."""
    import psutil

    family = _members(child_pid, marker)
    for process in family:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while any(map(_is_alive, family)) and time.monotonic() < deadline:
        time.sleep(0.02)
    for process in family | _members(child_pid, marker):
        with suppress(psutil.Error):
            process.kill()


def _members(child_pid: int, marker: tuple[str, str]) -> set["Process"]:
    import psutil

    ours = psutil.Process()
    heads = {process for process in ours.children() if process.pid == child_pid}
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
