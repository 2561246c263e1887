"""A new thread works for the run or tool call that started it. Only our own context is carried over."""

import threading
from collections.abc import Callable
from typing import Any

from effectspan.observers import activity
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    patches.wrap(threading.Thread, "start", _starting)


def carrying(starter: activity.Activity, function: Callable[..., Any]) -> Callable[..., Any]:
    def carried(*args: Any, **kwargs: Any) -> Any:
        token = activity.active.set(starter)
        try:
            return function(*args, **kwargs)
        finally:
            activity.active.reset(token)

    return carried


def _starting(wrapped: Any, thread: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    starter = activity.active.get()
    if starter is not None and not activity.is_muted() and "run" not in vars(thread):
        run = carrying(starter, thread.run)

        def run_once() -> None:
            del thread.run  # or the thread would refer to itself, and outlive its last use
            run()

        thread.run = run_once
    return wrapped(*args, **kwargs)
