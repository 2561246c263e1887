"""Closing a TLS connection sends a notice, which is no use of the network worth a gap."""

from asyncio.sslproto import SSLProtocol

from effectspan.observers.hiding import hidden
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    patches.wrap(SSLProtocol, "_start_shutdown", hidden)
