"""What a Python process costs, from start to exit."""

import os
import subprocess
import sys
from typing import NamedTuple

from effectspan.cli.exits import FLAGGED_RUN


class Cost(NamedTuple):
    seconds: float
    """Of CPU time."""
    mebibytes: float
    """At the peak."""


def measure(arguments, output, **options):
    """Runs Python with these arguments, and leaves what it prints in the file `output`."""
    with output.open("wb") as sink:
        child = subprocess.Popen([sys.executable, *arguments], stdout=sink, stderr=sink, **options)
        _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, FLAGGED_RUN):
        raise SystemExit(f"it exited with {child.returncode}: {output.read_text()[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
