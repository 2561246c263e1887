"""Advisory locks on the store's files. The system drops one when its process dies, which is how readers know."""

import os
import sys
import time
from pathlib import Path

from effectspan import clock
from effectspan.interruptions import pass_on

UNFINISHED = "unfinished"
"""The store's folder of runs in progress, each locked by its process."""

TIMEOUT_SECONDS = 2.0

if sys.platform == "win32":

    def _try_lock(descriptor: int, *, shared: bool) -> bool:
        return True
else:
    import fcntl

    def _try_lock(descriptor: int, *, shared: bool) -> bool:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError:
            pass_on()  # This file system has no locks. Appends are still whole.
        return True


def lock(descriptor: int) -> bool:
    """Takes an exclusive lock, and says whether it was had in time. Closing the descriptor releases it."""
    deadline = clock.monotonic() + TIMEOUT_SECONDS
    while not _try_lock(descriptor, shared=False):
        if clock.monotonic() > deadline:
            return False
        time.sleep(0.002)
    return True


def is_current(descriptor: int, path: Path | str) -> bool:
    """Whether the open file is still the one at `path`, and has not been removed or replaced."""
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    except FileNotFoundError:
        return False


def is_abandoned(descriptor: int, path: Path) -> bool:
    """Whether the process of the run that this file stands for died before the run ended."""
    return _try_lock(descriptor, shared=True) and is_current(descriptor, path)
