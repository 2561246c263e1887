"""Network traffic that no other observer has accounted for is a gap."""

import os
import socket
import sys
from typing import Any

from effectspan.context import operations
from effectspan.context.hiding import hidden
from effectspan.context.patching import Patches
from effectspan.interruptions import suppress
from effectspan.model.values import GapCause

_PLUMBING_PORTS = (53, 8125)  # DNS and StatsD


def install(patches: Patches) -> None:
    _install_on(socket.socket, patches)


def install_gevent(patches: Patches) -> None:
    """Its sockets wrap the class in C, and so pass the standard library's by."""
    _install_on(sys.modules["gevent.socket"].socket, patches)


def install_gevent_ssl(patches: Patches) -> None:
    for name in ("send", "write"):
        patches.wrap(sys.modules["gevent.ssl"].SSLSocket, name, _sending)


def install_trio(patches: Patches) -> None:
    """It takes hold of the standard library's methods when it is imported, which may be before they are patched."""
    _install_on(sys.modules["trio._socket"]._SocketType, patches)


def _install_on(kind: type, patches: Patches) -> None:
    for name in ("send", "sendall", "sendto", "sendmsg", "sendfile"):
        if hasattr(kind, name):
            patches.wrap(kind, name, _sending)


def install_ssl(patches: Patches) -> None:
    """A TLS socket writes without going through the plain socket's methods."""
    for name in ("send", "write"):
        patches.wrap(sys.modules["ssl"].SSLSocket, name, _sending)


def install_asyncio_ssl(patches: Patches) -> None:
    """Closing a TLS connection sends a notice, which is no use of the network worth a gap."""
    patches.wrap(sys.modules["asyncio.sslproto"].SSLProtocol, "_start_shutdown", hidden)


def _sending(wrapped: Any, connection: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if call := operations.current_call():
        peer = args[-1] if args and isinstance(args[-1], tuple) else None  # as `sendto` is given it
        with suppress(OSError, AttributeError):
            peer = connection.getpeername()
        note_traffic(call, peer)
    return wrapped(*args, **kwargs)


def note_traffic(call: operations.Operation, peer: object) -> None:
    if isinstance(peer, tuple) and len(peer) >= 2:
        where = "" if peer[1] in _PLUMBING_PORTS else f"{peer[0]}:{peer[1]}"
    elif isinstance(peer, str | bytes):
        where = os.fsdecode(peer)  # Empty for one end of a socket pair, which event loops use to wake themselves.
    else:
        where = "no fixed address"
    if where:
        call.add_gap(GapCause.UNKNOWN_CLIENT, f"used an unknown network client ({where})")
