"""Network traffic that no other observer has accounted for is a gap."""

import os
import socket
from contextlib import suppress
from typing import Any

from effectspan.observers import activity
from effectspan.observers.patching import Patches

_PLUMBING_PORTS = (53, 8125)  # DNS and StatsD


def install(patches: Patches) -> None:
    for name in ("send", "sendall", "sendto", "sendmsg", "sendfile"):
        if hasattr(socket.socket, name):
            patches.wrap(socket.socket, name, sending)


def sending(wrapped: Any, connection: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if call := activity.current_call():
        peer = args[-1] if args and isinstance(args[-1], tuple) else None  # as `sendto` is given it
        with suppress(OSError, AttributeError):
            peer = connection.getpeername()
        note_traffic(call, peer)
    return wrapped(*args, **kwargs)


def note_traffic(call: activity.Activity, peer: object) -> None:
    if isinstance(peer, tuple) and len(peer) >= 2:
        where = "" if peer[1] in _PLUMBING_PORTS else f"{peer[0]}:{peer[1]}"
    elif isinstance(peer, str | bytes):
        where = os.fsdecode(peer)  # Empty for one end of a socket pair, which event loops use to wake themselves.
    else:
        where = "no fixed address"
    if where:
        call.add_gap(f"used an unknown network client ({where})")
