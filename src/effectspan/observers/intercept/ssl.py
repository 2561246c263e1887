"""A TLS socket writes without going through the plain socket's methods."""

import ssl

from effectspan.observers.intercept.socket import sending
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    for name in ("send", "write"):
        patches.wrap(ssl.SSLSocket, name, sending)
