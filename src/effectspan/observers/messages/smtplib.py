"""A mail is an effect once the server has accepted it for at least one recipient."""

import smtplib
from typing import Any
from weakref import WeakKeyDictionary

from effectspan.context import operations
from effectspan.context.hiding import hidden
from effectspan.context.patching import Patches
from effectspan.faults import Guard
from effectspan.interruptions import pass_on
from effectspan.model.effects import Effect
from effectspan.model.values import EffectKind, Evidence, GapCause
from effectspan.observers import uris
from effectspan.observers.messages import PARTLY_SENT

_recipients: WeakKeyDictionary[smtplib.SMTP, list[bool]] = WeakKeyDictionary()
"""For the mail under way on each connection: whether each recipient was accepted."""


def install(patches: Patches) -> None:
    patches.wrap(smtplib.SMTP, "putcmd", _commanding)
    patches.wrap(smtplib.SMTP, "mail", _beginning)
    patches.wrap(smtplib.SMTP, "rcpt", _addressing)
    patches.wrap(smtplib.SMTP, "data", _delivering)


def _commanding(wrapped: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Only a mail's text can have an effect. If it is sent by hand and not with `data`, that stays a gap."""
    if args and str(args[0]).lower().partition(" ")[0] in ("data", "bdat"):
        return wrapped(*args, **kwargs)
    return hidden(wrapped, client, args, kwargs)


def _beginning(wrapped: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    _recipients.pop(client, None)
    return wrapped(*args, **kwargs)


def _addressing(wrapped: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    reply = wrapped(*args, **kwargs)
    _recipients.setdefault(client, []).append(reply[0] in (250, 251))
    return reply


def _delivering(wrapped: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (call := operations.current_call()) is None or client.sock is None:
        return wrapped(*args, **kwargs)
    server = _server(client)
    try:
        reply = hidden(wrapped, client, args, kwargs)
    except (smtplib.SMTPDataError, UnicodeError):  # Both come before the text is sent.
        raise
    except BaseException:
        call.add_gap(GapCause.UNCONFIRMED_WRITE, f"got no answer to a mail that it sent to {server}")
        raise
    if reply[0] == 250:
        answers = _recipients.pop(client, [])
        uri = f"{server}#{sum(answers)}-of-{len(answers)}-recipients" if answers else server
        call.add_effect(Effect(EffectKind.MESSAGE, uri, "sent" if all(answers) else PARTLY_SENT, Evidence.ACKNOWLEDGED))
    return reply


def _server(client: Any) -> str:
    with Guard("observing a mail"):
        try:
            peer = client.sock.getpeername()
        except OSError:
            pass_on()
            peer = None
        if isinstance(peer, tuple):
            name = client._host if client._host.count(":") != 1 else client._host.partition(":")[0]
            return uris.origin("smtp", name.lower() or peer[0], peer[1])
    return "smtp://localhost"
