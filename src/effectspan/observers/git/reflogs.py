"""The logs of a repository's refs: where each has pointed, and when it last moved."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from effectspan.interruptions import suppress
from effectspan.observers.git.command import git
from effectspan.observers.git.repository import Repository, read_text

MAX_LIST_BYTES = 256 << 20
OBJECT_ID = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"

_LINE = re.compile(rf"^({OBJECT_ID}) ({OBJECT_ID}) [^\t\n]*> (\d+) [-+]\d+\t?(.*)$".encode(), re.MULTILINE)
_PRINTED = re.compile(rf"^({OBJECT_ID}) \S*@\{{(\d+)\}} (.*)$", re.MULTILINE)


class LogEntry(NamedTuple):
    old: str
    new: str
    time: int
    message: str
    offset: int
    """What `log_size` was before it was added."""


def read_log(repository: Repository, git_dir: str, ref: str) -> list[LogEntry]:
    """Oldest first. `git_dir` is that of the work tree whose ref it is."""
    if not repository.has_reftable:
        lines = _LINE.finditer(os.fsencode(read_text(f"{git_dir}/logs/{ref}", MAX_LIST_BYTES)))
        return [
            LogEntry(each[1].decode(), each[2].decode(), int(each[3]), os.fsdecode(each[4]), each.start())
            for each in lines
        ]
    rows = _printed_log(git_dir, ref)[::-1]
    olds = ["", *(row[0] for row in rows)]
    return [LogEntry(olds[at], new, int(time), message, at) for at, (new, time, message) in enumerate(rows)]


def log_size(repository: Repository, git_dir: str) -> int:
    """How long the log of a work tree's HEAD is."""
    if repository.has_reftable:
        return len(_printed_log(git_dir, "HEAD"))
    with suppress(OSError):
        return os.stat(f"{git_dir}/logs/HEAD").st_size
    return 0


def _printed_log(folder: str, ref: str) -> list[tuple[str, str, str]]:
    options = ("--walk-reflogs", "--no-show-signature", "--no-patch", "--date=unix", "--format=%H %gD %gs")
    return _PRINTED.findall(os.fsdecode(git(folder, "log", *options, ref, "--").stdout))


def _is_since(seconds: str, since_ns: int) -> bool:
    return int(seconds) >= since_ns // 10**9


def _has_reftable(top: str) -> bool:
    return (repository := Repository.at(top)) is not None and repository.has_reftable


def head_may_have_moved(top: str, since_ns: int) -> bool:
    if _has_reftable(top) and (entries := _printed_log(top, "HEAD")):
        return _is_since(entries[0][1], since_ns)
    log = _git_path(top, "logs/HEAD")
    if log is None or not log.exists():  # Either logging is off, or there has never been a commit.
        return git(top, "rev-parse", "--verify", "--quiet", "HEAD").returncode != 1
    return log.stat().st_mtime_ns > since_ns


def pushed_since(top: str, since_ns: int) -> bool:
    if _has_reftable(top):
        entries = _printed_log(top, "--remotes")
        return any(_is_since(time, since_ns) and message == "update by push" for _, time, message in entries)
    folder = _git_path(top, "logs/refs/remotes")
    logs = (log for log in folder.rglob("*") if log.is_file()) if folder else ()
    return any(log.stat().st_mtime_ns > since_ns and log.read_bytes().endswith(b"by push\n") for log in logs)


def _git_path(top: str, name: str) -> Path | None:
    answer = git(top, "rev-parse", "--git-path", name)
    return None if answer.returncode else Path(top, os.fsdecode(answer.stdout.removesuffix(b"\n")))
