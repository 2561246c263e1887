"""aiosqlite runs sqlite3 in a thread of its own, which has to know whose work each request is."""

from contextvars import copy_context
from importlib import import_module
from typing import Any

from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    patches.wrap(import_module("aiosqlite").Connection, "_execute", _with_context)


def _with_context(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return wrapped(copy_context().run, *args, **kwargs)
