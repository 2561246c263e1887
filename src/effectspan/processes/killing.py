"""Ends a command that we started in a session of its own, with all that it started."""

import os
import signal
import subprocess
import time
from contextlib import suppress


def kill_all(process: subprocess.Popen[bytes], grace: float = 0) -> None:
    """Its process group, and the descendants that have left it. With a `grace`, the group is asked first."""
    import psutil

    descendants = []
    if process.returncode is None:  # Otherwise its id may be another process's by now.
        with suppress(psutil.Error):
            descendants = psutil.Process(process.pid).children(recursive=True)
    try:
        if grace:
            deadline = time.monotonic() + grace
            with suppress(OSError, AttributeError, subprocess.TimeoutExpired):  # Windows has no process groups.
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(grace)
                psutil.wait_procs(descendants, max(deadline - time.monotonic(), 0))
    finally:
        with suppress(OSError, AttributeError):
            os.killpg(process.pid, signal.SIGKILL)
        for descendant in descendants:
            with suppress(psutil.Error):
                descendant.kill()
        process.kill()
    process.wait()
