"""LiteLLM, which gives every provider's reply in one of OpenAI's formats."""

import sys
from typing import Any

from effectspan.context.operations import muted
from effectspan.context.patching import Patches
from effectspan.integrations import hooks
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.loops import model_calls
from effectspan.integrations.loops.model_calls import ModelCall
from effectspan.runtime import runtime

_CALL = "_effectspan_call"


def install(patches: Patches) -> None:
    litellm = sys.modules["litellm"]
    stream_kinds = _StreamKinds(patches)
    for name, body_of in (("completion", _completion), ("responses", _response)):
        patches.wrap(litellm, name, model_calls.function(body_of, stream_kinds.listen))
        patches.wrap(litellm, f"a{name}", model_calls.coroutine(body_of, stream_kinds.listen))
    patches.rebind_imported_names()


def _completion(args: Arguments, kwargs: Keywords) -> object:
    # With this flag the call gives a coroutine. It is how `acompletion` does its work.
    return None if kwargs.get("acompletion") else kwargs | {"messages": hooks.argument(args, kwargs, 1, "messages")}


def _response(args: Arguments, kwargs: Keywords) -> object:
    return None if kwargs.get("aresponses") else kwargs | {"input": hooks.argument(args, kwargs, 0, "input")}


class _StreamKinds:
    """There are many classes of stream, and callers test for them. So each is patched when it is first seen."""

    def __init__(self, patches: Patches) -> None:
        self._patches = patches
        self._patched: set[type] = set()

    def listen(self, call: ModelCall, result: Any) -> None:
        kind = type(result)
        steps = {name: step for name, step in _STEPS.items() if hasattr(kind, name)}
        if not steps:
            call.hear(result)
        elif hasattr(result, "__dict__"):
            vars(result)[_CALL] = call
            with runtime.lock:
                for name, step in steps.items() if kind not in self._patched else ():
                    self._patches.wrap(kind, name, step)
                self._patched.add(kind)


def _next(wrapped: Any, stream: Any, args: Arguments, kwargs: Keywords) -> Any:
    """A subclass's method may call its parent's, so the call is taken off the stream in the meantime."""
    if (call := vars(stream).pop(_CALL, None)) is None:
        return wrapped(*args, **kwargs)
    try:
        with muted():
            chunk = wrapped(*args, **kwargs)
        call.hear(chunk)
        return chunk
    except BaseException as error:
        _stopped(call, error)
        raise
    finally:
        vars(stream)[_CALL] = call
        call.settle()


async def _next_async(wrapped: Any, stream: Any, args: Arguments, kwargs: Keywords) -> Any:
    if (call := vars(stream).pop(_CALL, None)) is None:
        return await wrapped(*args, **kwargs)
    try:
        with muted():
            chunk = await wrapped(*args, **kwargs)
        call.hear(chunk)
        return chunk
    except BaseException as error:
        _stopped(call, error)
        raise
    finally:
        vars(stream)[_CALL] = call
        await call.settle_async()


def _stopped(call: ModelCall, error: BaseException) -> None:
    if isinstance(error, StopIteration | StopAsyncIteration):
        call.close()
    else:
        call.fail(error)


_STEPS = {"__next__": _next, "__anext__": _next_async}
