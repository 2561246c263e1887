"""Starts, waits for and ends processes.

`run` runs a command of ours, such as git or a check, away from the terminal. `child.run_child` runs the user's command
on the terminal, as if we were not in between: `relay` passes signals on to it, and `tap` reads its output on the way
out. When time runs out, both call `end_family`, which ends the command and all that it started.
"""

from effectspan.processes.family import end_family
from effectspan.processes.running import run, shell_status

__all__ = ["end_family", "run", "shell_status"]
