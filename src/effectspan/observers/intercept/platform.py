"""Model SDKs describe the machine in their headers, for which `platform` runs `uname` and `file`. That is no gap."""

import sys

from effectspan.observers.hiding import hidden
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    platform = sys.modules["platform"]
    for owner, name in ((getattr(platform, "_Processor", None), "get"), (platform, "_syscmd_file")):
        if hasattr(owner, name):
            patches.wrap(owner, name, hidden)
