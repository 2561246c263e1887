"""uvloop does its I/O in C, where the patches on sockets and on subprocess don't reach."""

import asyncio
import sys
from typing import Any

from effectspan.context import operations
from effectspan.context.patching import Patches
from effectspan.model.values import GapCause
from effectspan.observers.commands.subprocess import hand_over
from effectspan.observers.network.sockets import note_traffic


def install(patches: Patches) -> None:
    loop = sys.modules["uvloop"].Loop
    for name in ("create_connection", "create_unix_connection", "create_datagram_endpoint"):
        patches.wrap(loop, name, _connecting)
    for name in ("subprocess_exec", "subprocess_shell"):
        patches.wrap(loop, name, _spawning)
    patches.wrap(loop, "sock_sendall", _sending)
    for name in ("write", "writelines"):
        patches.wrap(asyncio.StreamWriter, name, _writing)


async def _connecting(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    transport, protocol = await wrapped(*args, **kwargs)
    if call := operations.current_call():
        note_traffic(call, transport.get_extra_info("peername"))
    return transport, protocol


def _spawning(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if call := operations.current_call():
        hand_over(call, "started a subprocess")
    return wrapped(*args, **kwargs)


def _sending(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if call := operations.current_call():
        call.add_gap(GapCause.UNKNOWN_CLIENT, "used an unknown network client")
    return wrapped(*args, **kwargs)


def _writing(wrapped: Any, writer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The connection may be older than the tool call."""
    if (call := operations.current_call()) and (peer := writer.get_extra_info("peername")):
        note_traffic(call, peer)
    return wrapped(*args, **kwargs)
