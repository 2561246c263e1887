"""Sends a message through Apprise, which knows Slack, mail, webhooks and many more."""

import inspect
import threading
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from operator import call
from typing import Any

from effectspan.context import forks
from effectspan.context.patching import Patches
from effectspan.interruptions import pass_on
from effectspan.model.errors import InputError
from effectspan.notifications.message import Message


def require_apprise() -> None:
    if find_spec("apprise") is None:
        raise InputError("notify needs Apprise: pip install 'effectspan[notify]'")


@cache
@forks.put_off()
def load() -> None:
    """Apprise imports all its services at the first address that it reads, which can take seconds."""
    _import_thread_pools()
    import apprise

    apprise.Apprise.instantiate("json://localhost")


def _import_thread_pools() -> None:
    """Apprise imports this module, which can't register its exit handler once the main thread has ended.

    The handler is then run at once, so that the module is as it would be if it had been imported in time.
    """
    try:
        import_module("concurrent.futures.thread")
    except RuntimeError:
        pass_on()
        patches = Patches()
        patches.replace(threading, "_register_atexit", call)
        try:
            import_module("concurrent.futures.thread")
        finally:
            patches.undo()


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
