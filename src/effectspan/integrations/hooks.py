"""Wrappers for `Patches.wrap` that make each call of a framework's function a run or a tool call."""

from collections.abc import Callable
from functools import partial
from typing import Any

from effectspan.context.stand_ins import Wrapper
from effectspan.integrations import media
from effectspan.integrations.agent_runs import guarded
from effectspan.integrations.tool_calls import ToolCall
from effectspan.model.values import GapCause
from effectspan.runs import wrapping
from effectspan.runs.invocation import Invocation

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]


def _hook(
    kind: Callable[..., Callable[..., Any]],
    new_call: Callable[[Any, Arguments, Keywords], Invocation | None],
    read: Callable[[Any, Any], None] | None = None,
) -> Wrapper:
    def guarded_read(call: Invocation, value: object) -> None:
        with guarded("reading a framework's result", call.recorder):
            if read:
                read(call, value)
            if isinstance(call, ToolCall):
                call.recorder.returned = value
            if isinstance(call, ToolCall) and media.is_in(value):
                call.recorder.operation.add_gap(GapCause.OPAQUE_WRITE, "returned media, which it may have made")

    def wrapper(wrapped: Any, instance: Any, args: Arguments, kwargs: Keywords) -> Any:
        def guarded_new_call(args: Arguments, kwargs: Keywords) -> Invocation | None:
            with guarded("reading a framework's call"):
                return new_call(instance, args, kwargs)
            return None

        return kind(wrapped, guarded_new_call, guarded_read)(*args, **kwargs)

    return wrapper


function = partial(_hook, wrapping.plain_function)
coroutine = partial(_hook, wrapping.coroutine_function)
generator = partial(_hook, wrapping.generator_function)
async_generator = partial(_hook, wrapping.async_generator_function)


def after(note: Callable[[Any, Any], None]) -> Wrapper:
    """For a function that is no run or tool call, but tells something: `note(instance, result)`, guarded."""

    def wrapper(wrapped: Any, instance: Any, args: Arguments, kwargs: Keywords) -> Any:
        result = wrapped(*args, **kwargs)
        with guarded("reading a framework's state"):
            note(instance, result)
        return result

    return wrapper


def after_coroutine(note: Callable[[Any, Any], None]) -> Wrapper:
    async def wrapper(wrapped: Any, instance: Any, args: Arguments, kwargs: Keywords) -> Any:
        result = await wrapped(*args, **kwargs)
        return after(note)(lambda: result, instance, (), {})

    return wrapper


def argument(args: Arguments, kwargs: Keywords, position: int, name: str) -> Any:
    """However it was passed. None if it wasn't."""
    return args[position] if position < len(args) else kwargs.get(name)
