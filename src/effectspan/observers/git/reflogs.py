"""When a repository's refs last moved, by the times of their logs."""

import os
from pathlib import Path

from effectspan.observers.git.command import git


def head_may_have_moved(top: str, since_ns: int) -> bool:
    log = _git_path(top, "logs/HEAD")
    if log is None or not log.exists():  # Either logging is off, or there has never been a commit.
        return git(top, "rev-parse", "--verify", "--quiet", "HEAD").returncode != 1
    return log.stat().st_mtime_ns > since_ns


def pushed_since(top: str, since_ns: int) -> bool:
    folder = _git_path(top, "logs/refs/remotes")
    logs = (log for log in folder.rglob("*") if log.is_file()) if folder else ()
    return any(log.stat().st_mtime_ns > since_ns and log.read_bytes().endswith(b"by push\n") for log in logs)


def _git_path(top: str, name: str) -> Path | None:
    answer = git(top, "rev-parse", "--git-path", name)
    return None if answer.returncode else Path(top, os.fsdecode(answer.stdout.removesuffix(b"\n")))
