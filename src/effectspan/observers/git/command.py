"""Runs git's plumbing. The agent can write a repository's configuration, so nothing that it names may run."""

import os
import subprocess

from effectspan.observers.activity import muted

_INERT = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "protocol.allow=never")
# Set when we run inside a git hook, where they would point every question at the hook's repository.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def git(folder: str, *arguments: str, timeout: float = 30) -> subprocess.CompletedProcess[bytes]:
    """Never pass a command that reads the work tree, such as `status` or `diff`: those run filters."""
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1"}
    settings = [word for setting in _INERT for word in ("-c", setting)]
    with muted():
        return subprocess.run(
            ["git", "--no-pager", "-C", folder, *settings, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
            check=False,
        )
