"""Sends a message through Apprise, which knows Slack, mail, webhooks and many more."""

import inspect
from functools import cache
from importlib.util import find_spec
from typing import Any

from effectspan.model.errors import InputError
from effectspan.notifications.message import Message


def require_apprise() -> None:
    if find_spec("apprise") is None:
        raise InputError("notify needs Apprise: pip install 'effectspan[notify]'")


@cache
def load() -> None:
    """Apprise imports all its services at the first address that it reads, which can take seconds."""
    import apprise

    apprise.Apprise.instantiate("json://localhost")


def send(url: str, message: Message) -> str | None:
    """None if the service took it, and otherwise why not."""
    import apprise

    # Either option would have it send from a thread pool, which Python waits for at the exit.
    has_deadlines = "service_timeout" in inspect.signature(apprise.AppriseAsset).parameters
    options: dict[str, Any] = {"async_mode": False} | ({"service_timeout": 0} if has_deadlines else {})
    sender = apprise.Apprise(asset=apprise.AppriseAsset(**options))
    if not sender.add(url):
        return "Apprise doesn't know that address; a plain webhook starts with json:// or jsons://"
    if not sender.notify(message.body, message.title, apprise.NotifyType.FAILURE, apprise.NotifyFormat.TEXT):
        return "the service is down, or refused the message"
    return None
