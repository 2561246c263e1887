"""Keeps a loop current in the context that made its request, for as long as that loop is waiting for its tools."""

import sys
from contextvars import ContextVar
from typing import Any

from effectspan.context import operations
from effectspan.context.operations import Operation
from effectspan.context.patching import Patches
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.loops.loop import Loop

_MAX_DEPTH = 8


class _Relay:
    """A context's loops, the latest first. An earlier one is current again once the later ones are over."""

    def __init__(self, loops: tuple[Loop, ...]) -> None:
        self.loops = loops
        self.base = _base()
        for loop in loops:
            loop.holders.add(self)

    def __call__(self, entered: Operation | None) -> Operation | None:
        if entered is self.base:
            for loop in self.loops:
                if loop.is_open:
                    return loop.current_step() or entered
        return entered


class _Errand:
    """The latest loop that made a request in a thread or task which its caller is waiting for."""

    loop: Loop | None = None


_errand: ContextVar[_Errand | None] = ContextVar("effectspan.errand", default=None)


def _base() -> Operation | None:
    """The operation that this context has entered, leaving aside the one that hides a framework's model call."""
    entered = operations.entered()
    return entered.recorder.operation if entered and not entered.is_tool and entered.recorder else entered


def here() -> list[Loop]:
    """The open loops that this context has made requests for, the latest first."""
    relay = operations.relay.get()
    if isinstance(relay, _Relay) and relay.base is _base():
        return [loop for loop in relay.loops if loop.is_open]
    return []


def latest() -> Loop | None:
    """The loop that this context last made a request for, even if it is over."""
    relay = operations.relay.get()
    return relay.loops[0] if isinstance(relay, _Relay) else None


def hold(loop: Loop) -> None:
    """Make the loop's steps current in this context, and in its caller's if this is an errand."""
    earlier = [each for each in here() if each is not loop and not each.is_set_aside]
    operations.relay.set(_Relay((loop, *earlier[:_MAX_DEPTH])))
    if errand := _errand.get():
        errand.loop = loop


def install_asyncio(patches: Patches) -> None:
    patches.wrap(sys.modules["asyncio"], "to_thread", _running_an_errand)
    if sys.version_info < (3, 12):  # Later, it starts no task.
        patches.wrap(sys.modules["asyncio"], "wait_for", _running_an_errand)


def install_anyio(patches: Patches) -> None:
    patches.wrap(sys.modules["anyio.to_thread"], "run_sync", _running_an_errand)


def install_langchain(patches: Patches) -> None:
    model = sys.modules["langchain_core.language_models.chat_models"].BaseChatModel
    patches.wrap(model, "agenerate", _running_an_errand)


def install_executor(patches: Patches) -> None:
    patches.wrap(sys.modules["concurrent.futures.thread"]._WorkItem, "run", _working)


async def _running_an_errand(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    """For a function that runs code in a copy of the context, and waits for it. Its caller goes on with the loop."""
    errand, outer = _Errand(), _errand.get()
    _errand.set(errand)
    try:
        result = await wrapped(*args, **kwargs)
    finally:
        if _errand.get() is errand:  # An abandoned coroutine is closed in another context.
            _errand.set(outer)
    if errand.loop and errand.loop.is_open:
        hold(errand.loop)
    return result


def _working(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    """A pool's thread keeps its context from one job to the next, and must not keep a loop."""
    try:
        return wrapped(*args, **kwargs)
    finally:
        if operations.relay.get():
            operations.relay.set(None)
