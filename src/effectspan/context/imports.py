"""The host's modules, which are used only once their import has ended.

A module is in `sys.modules` from the start of its import, so another thread can find it there with half of its names.
Nothing here waits for that thread, which may need a lock that the caller holds.
"""

import sys
import threading
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from effectspan.runtime import runtime

_UNDER_WAY = "_initializing"  # The import system's own flag, on the module's spec.

_doubtful = runtime.add("hooks that an import may have passed by", dict[Callable[[], bool], str](), reset=dict.clear)


def imported(name: str) -> Any:
    """The module, or None until the host has finished importing it."""
    module = sys.modules.get(name)
    return None if getattr(getattr(module, "__spec__", None), _UNDER_WAY, False) else module


def current_task() -> Any:
    """The asyncio task that runs this code, or None."""
    asyncio = imported("asyncio")
    return asyncio.current_task() if asyncio and asyncio._get_running_loop() else None


def after_import(name: str, then: Callable[[], object]) -> None:
    """Call `then` now if the module has been imported, and otherwise in the importing thread as the import ends.

    An import that has found its module, and has yet to put it in `sys.modules`, calls no hook. See `catch_up`.
    """
    first = threading.Lock()

    def once() -> bool:
        if is_first := first.acquire(blocking=False):
            then()
        return is_first

    _register(name, once)
    has_begun = name in getattr(sys.modules["_frozen_importlib"], "_module_locks", ()) or name in sys.modules
    if has_begun and not first.locked():
        _doubtful[once] = name


def catch_up() -> list[str]:
    """Call the hooks that an import has passed by. Gives the modules that could be used without them."""
    ended = [(hook, name) for hook, name in _doubtful.copy().items() if imported(name)]
    return [name for hook, name in ended if _doubtful.pop(hook, None) and hook()]


def _register(name: str, then: Callable[[], object]) -> None:
    import wrapt

    registering: int | None = threading.get_ident()

    def hook(module: ModuleType) -> None:
        # wrapt calls at once for whatever is in `sys.modules`.
        spec = getattr(module, "__spec__", None) if registering == threading.get_ident() else None
        if getattr(spec, _UNDER_WAY, False):
            _at_the_end(spec, partial(_register, name, then))  # If the import fails, that awaits the next.
        else:
            then()

    wrapt.register_post_import_hook(hook, name)
    registering = None


def _at_the_end(spec: Any, then: Callable[[], object]) -> None:
    """An import that has begun can't be given a hook, so this listens for its flag to be cleared.

    If the import ends just now, both threads may call `then`.
    """
    kind: Any = type(spec)

    def finish_if_ended() -> None:
        if not getattr(spec, _UNDER_WAY):
            then()

    def set_attribute(_: object, name: str, value: object) -> None:
        if name == _UNDER_WAY:
            spec.__class__ = kind
        kind.__setattr__(spec, name, value)
        finish_if_ended()

    spec.__class__ = type(kind.__name__, (kind,), {"__setattr__": set_attribute})
    finish_if_ended()  # It may have ended just before that.
