"""Carries the current operation into threads and pools, which otherwise start with an empty context.

Only our own context variable is carried over, and never the host's.
"""

import sys
import threading
from collections.abc import Callable
from contextvars import Context, copy_context
from operator import call
from typing import Any

from effectspan.context import operations
from effectspan.context.operations import Operation
from effectspan.context.patching import Patches
from effectspan.model.values import GapCause

_STARTER = "_effectspan_starter"


def install(patches: Patches) -> None:
    """A new thread works for the run or tool call that started it."""
    patches.wrap(threading.Thread, "start", _starting)
    # Not `run`, which subclasses override and other libraries replace on the instance.
    patches.wrap(threading.Thread, "_bootstrap_inner", _bootstrapping)


def install_executor(patches: Patches) -> None:
    """A pool's task works for whoever submitted it, and not for whoever happened to start the worker."""
    module = sys.modules["concurrent.futures.thread"]
    # Not `submit`, which tracers patch, and not the task itself, which an executor may pickle.
    patches.wrap(module._WorkItem, "__init__", _starting)
    patches.wrap(module._WorkItem, "run", _working)
    patches.wrap(module.ThreadPoolExecutor, "_adjust_thread_count", _starting_workers)


def install_interpreters(patches: Patches) -> None:
    """Another interpreter has none of our patches."""
    patches.wrap(
        sys.modules["concurrent.futures.interpreter"].InterpreterPoolExecutor, "_adjust_thread_count", _leaving
    )


def install_pool(patches: Patches) -> None:
    """The same for the thread pool of `multiprocessing`."""
    pool = sys.modules["multiprocessing.pool"].ThreadPool
    patches.wrap(pool, "__init__", _starting_workers)
    for name in ("apply_async", "_map_async", "imap", "imap_unordered"):
        patches.wrap(pool, name, carrying_first_argument)


def install_aiosqlite(patches: Patches) -> None:
    """aiosqlite runs sqlite3 in a thread of its own, which has to know whose work each request is."""
    patches.wrap(sys.modules["aiosqlite"].Connection, "_execute", _with_context)


def _carrying(starter: Operation, function: Callable[..., Any]) -> Callable[..., Any]:
    def carried(*args: Any, **kwargs: Any) -> Any:
        token = operations.active.set(starter)
        try:
            return function(*args, **kwargs)
        finally:
            operations.active.reset(token)

    return carried


def _starting(wrapped: Any, work: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    starter = operations.active.get()
    # anyio's workers serve everyone, and run each job in the context of whoever sent it.
    if starter is not None and not operations.is_muted() and not type(work).__module__.startswith("anyio."):
        vars(work)[_STARTER] = starter
    return wrapped(*args, **kwargs)


def _bootstrapping(wrapped: Any, thread: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if starter := vars(thread).pop(_STARTER, None):
        own = getattr(thread, "_context", None)  # From Python 3.14, `run` is called in this one.
        (own.run if isinstance(own, Context) else call)(operations.active.set, starter)
    try:
        return wrapped(*args, **kwargs)
    except KeyError:
        # An exporter's thread that is older than gevent's or eventlet's patches can't find itself as it ends.
        if thread.ident == threading.get_ident():
            raise
        return None


def _working(wrapped: Any, item: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    submitter = vars(item).pop(_STARTER, None)
    return (_carrying(submitter, wrapped) if submitter else wrapped)(*args, **kwargs)


def _leaving(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if call := operations.current_call():
        call.add_gap(GapCause.SUBPROCESS, "handed work to another interpreter")
    return wrapped(*args, **kwargs)


def carrying_first_argument(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Not muted, since the pool reads the caller's own iterable here."""
    submitter = operations.active.get()
    return wrapped(*((_carrying(submitter, args[0]), *args[1:]) if submitter and args else args), **kwargs)


def _starting_workers(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    with operations.muted():  # Workers serve everyone, so they don't inherit their creator's run.
        return wrapped(*args, **kwargs)


def _with_context(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return wrapped(copy_context().run, *args, **kwargs)
