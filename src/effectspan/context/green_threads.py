"""Carries the current operation into gevent's and eventlet's green threads, which start with an empty context."""

import sys
from contextvars import Context
from traceback import walk_stack
from typing import Any

from effectspan.context import operations, threads
from effectspan.context.patching import Patches


def install_gevent(patches: Patches) -> None:
    greenlet = sys.modules["gevent"].Greenlet
    greenlet.add_spawn_callback(_inherit)
    patches.on_undo(lambda: greenlet.remove_spawn_callback(_inherit))


def install_gevent_pool(patches: Patches) -> None:
    """Its pool of real threads."""
    patches.wrap(sys.modules["gevent.threadpool"].ThreadPool, "spawn", threads.carrying_first_argument)


def install_eventlet(patches: Patches) -> None:
    module = sys.modules["eventlet.greenthread"]
    patches.wrap(module.GreenThread, "__init__", _creating)
    patches.wrap(module, "_spawn_n", _spawning_bare)


def isolate_child() -> None:
    """After a fork: if it is how gevent starts a subprocess, give the child a hub with none of the host's greenlets.

    OpenTelemetry's fork hooks wait for new threads. Meanwhile the child would run the host's work a second time.
    """
    callers = ((frame.f_globals.get("__name__"), frame.f_code.co_name) for frame, _ in walk_stack(sys._getframe()))
    if ("gevent.subprocess", "_execute_child") in callers:
        hubs = sys.modules["gevent._hub_local"]
        hubs.set_loop(None)
        hubs.set_hub(sys.modules["gevent.hub"].Hub(default=False))


def _inherit(greenlet: Any) -> None:
    starter = operations.active.get()
    # A context that the host has chosen may be in use, and already says whose work this is.
    if starter is not None and not operations.is_muted() and greenlet.gr_context is None:
        greenlet.gr_context = Context()
        greenlet.gr_context.run(operations.active.set, starter)


def _creating(wrapped: Any, greenlet: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    wrapped(*args, **kwargs)
    _inherit(greenlet)


def _spawning_bare(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    timer, greenlet = wrapped(*args, **kwargs)
    _inherit(greenlet)
    return timer, greenlet
