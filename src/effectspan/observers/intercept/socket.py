"""Network traffic that no other observer has accounted for is a gap."""

import socket
from contextlib import suppress
from typing import Any

from effectspan.observers import activity
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    for name in ("send", "sendall", "sendto", "sendmsg", "sendfile"):
        if hasattr(socket.socket, name):
            patches.wrap(socket.socket, name, sending)


def sending(wrapped: Any, connection: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (call := activity.current_call()) and (peer := _peer(connection or args[0])):
        call.add_gap(f"used an unknown network client ({peer})")
    return wrapped(*args, **kwargs)


def _peer(connection: socket.socket) -> str:
    """Empty for one end of a socket pair, which event loops use to wake themselves."""
    with suppress(OSError):
        address = connection.getpeername()
        return f"{address[0]}:{address[1]}" if isinstance(address, tuple) else str(address)
    return "no fixed address"
