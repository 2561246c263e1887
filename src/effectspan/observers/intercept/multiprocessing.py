"""Processes and pools of `multiprocessing`."""

from multiprocessing.pool import Pool, ThreadPool
from multiprocessing.process import BaseProcess
from typing import Any

from effectspan.observers import activity
from effectspan.observers.intercept.threading import carrying
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    patches.wrap(BaseProcess, "start", handing_over)
    patches.wrap(ThreadPool, "__init__", _starting_workers)
    for name in ("apply_async", "_map_async", "imap", "imap_unordered"):
        patches.wrap(Pool, name, _submitting)


def handing_over(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if call := activity.current_call():
        call.add_gap("handed work to another process")
    return wrapped(*args, **kwargs)


def _starting_workers(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    with activity.muted():  # Workers serve everyone, so they don't inherit their creator's run.
        return wrapped(*args, **kwargs)


def _submitting(wrapped: Any, pool: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    submitter = activity.active.get()
    if submitter and args and isinstance(pool, ThreadPool):
        return wrapped(carrying(submitter, args[0]), *args[1:], **kwargs)
    return handing_over(wrapped, pool, args, kwargs)
