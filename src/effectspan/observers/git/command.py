"""Runs git's plumbing. The agent can write a repository's configuration, so nothing that it names may run."""

import os
import subprocess
from collections.abc import Iterable, Mapping

from effectspan import processes
from effectspan.context.operations import muted

_INERT = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "protocol.allow=never")
# Set when we run inside a git hook, where they would point every question at the hook's repository.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1"}


class GitError(OSError):
    """Git gave no answer. `strerror` is safe to export: it leaves out what git printed, which may hold an address."""

    def __init__(self, reason: str) -> None:
        super().__init__(0, reason)


def git(
    folder: str, *arguments: str, timeout: float = 30, stdin: bytes = b"", variables: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Runs git in `folder`, and gives its return code and output.

    Never pass a command that reads the work tree, such as `status` or `diff`: those run filters.
    """
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
    environment |= _QUIET | dict(variables or {})
    settings = [word for setting in _INERT for word in ("-c", setting)]
    command = ["git", "--no-pager", "--no-replace-objects", "-C", folder, *settings, *arguments]
    with muted():
        return processes.run(command, environment=environment, stdin=stdin, timeout=timeout)


def ask(
    folder: str,
    *arguments: str,
    lines: Iterable[str] = (),
    timeout: float = 30,
    variables: Mapping[str, str] | None = None,
) -> str:
    """The output of a command that has to succeed. Raises GitError."""
    stdin = os.fsencode("".join(f"{line}\n" for line in lines))
    try:
        done = git(folder, *arguments, timeout=timeout, stdin=stdin, variables=variables)
    except FileNotFoundError:
        raise GitError("git is not installed") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {arguments[0]} gave no answer in {timeout:g} s") from None
    if done.returncode:
        raise GitError(f"git {arguments[0]} exited with {done.returncode}")
    return os.fsdecode(done.stdout)
