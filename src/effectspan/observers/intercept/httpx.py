"""httpx, sync and async."""

import sys

from effectspan.observers.http.httpx_transports import install_on
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    install_on(sys.modules["httpx"], patches)
