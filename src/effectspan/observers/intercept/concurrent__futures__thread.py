"""A pool's task works for whoever submitted it, and not for whoever happened to start the worker."""

from concurrent.futures.thread import ThreadPoolExecutor
from typing import Any

from effectspan.observers import activity
from effectspan.observers.intercept.threading import carrying
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    patches.wrap(ThreadPoolExecutor, "submit", _submitting)


def _submitting(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    submitter = activity.active.get()
    if submitter is None or not args or activity.is_muted():
        return wrapped(*args, **kwargs)
    with activity.muted():
        return wrapped(carrying(submitter, args[0]), *args[1:], **kwargs)
