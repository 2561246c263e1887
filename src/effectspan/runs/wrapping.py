"""Wraps any kind of function so that each call is a piece of work, without changing what its callers see."""

import asyncio
import functools
import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import suppress
from types import CoroutineType, GeneratorType
from typing import Any, TypeVar, cast

from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.runs.invocation import Invocation
from effectspan.runs.recorder import Tokens

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

_LAZY = Gap(GapCause.UNFINISHED_WORK, "returned a generator, whose work comes later")


NewCall = Callable[[tuple[Any, ...], dict[str, Any]], Invocation | None]
"""Makes the invocation for one call's arguments, or None to skip that call."""
Reader = Callable[[Any, Any], None]
"""Takes the call, and its result or one item of its stream. It must not raise."""


def _ignore(call: Invocation, value: object) -> None:
    pass


def wrap(function: Function, new_call: NewCall, read: Reader = _ignore) -> Function:
    """Wrap `function`. The wrapper is a plain function of the same kind, since frameworks inspect and pickle tools."""
    if isinstance(function, staticmethod | classmethod):
        return cast(Function, type(function)(wrap(function.__func__, new_call, read)))
    # An object with an async `__call__` is not a coroutine function itself.
    bodies = (function, type(function).__call__)
    if any(map(inspect.isasyncgenfunction, bodies)):
        wrapper = async_generator_function(function, new_call, read)
    elif any(map(inspect.iscoroutinefunction, bodies)):
        wrapper = coroutine_function(function, new_call, read)
    elif any(map(inspect.isgeneratorfunction, bodies)):
        wrapper = generator_function(function, new_call, read)
    else:
        wrapper = plain_function(function, new_call, read)
    return cast(Function, functools.update_wrapper(wrapper, function))


def plain_function(function: Callable[..., Any], new_call: NewCall, read: Reader = _ignore) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = new_call(args, kwargs)
        if call is None:
            return function(*args, **kwargs)
        try:
            return _called(call, read, function, args, kwargs)
        except BaseException as error:
            call.end_interrupted(error)
            raise

    return wrapper


def _called(call: Invocation, read: Reader, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    call.start()
    try:
        result = _step(call, function, *args, **kwargs)
    except BaseException as error:
        call.end(error)
        raise
    # Under another decorator, an async function looks plain, and its work is still to come.
    if type(result) is CoroutineType:
        return _awaited(call, lambda: result, read)
    if type(result) is GeneratorType:
        call.recorder.operation.note_gap(_LAZY.about(call.recorder.name))
        result = _relayed(call, result, _ignore)
    read(call, result)
    call.end(None)
    return result


def coroutine_function(function: Callable[..., Any], new_call: NewCall, read: Reader = _ignore) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = new_call(args, kwargs)
        if call is None:
            return await function(*args, **kwargs)
        await call.start_async()
        return await _awaited(call, lambda: function(*args, **kwargs), read)

    return wrapper


def generator_function(function: Callable[..., Any], new_call: NewCall, read: Reader = _ignore) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        call = new_call(args, kwargs)
        if call is None:
            return (yield from function(*args, **kwargs))
        call.start()
        try:
            result = yield from _relayed(call, _step(call, function, *args, **kwargs), read)
        except BaseException as error:
            call.end(error)
            raise
        call.end(None)
        return result

    return wrapper


def async_generator_function(
    function: Callable[..., Any], new_call: NewCall, read: Reader = _ignore
) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        call = new_call(args, kwargs)
        if call:
            await call.start_async()
        try:
            generator = _step(call, function, *args, **kwargs)
            advance: Callable[[], Awaitable[Any]] = generator.__anext__
            while True:
                try:
                    item = await _async_step(call, advance)
                except StopAsyncIteration:
                    break
                if call:
                    read(call, item)
                try:
                    sent = yield item
                    advance = generator.__anext__ if sent is None else functools.partial(generator.asend, sent)
                except GeneratorExit:
                    await _close(call, generator)
                    raise
                except BaseException as thrown:
                    await _outlast_a_cancelled_close(thrown)
                    advance = functools.partial(generator.athrow, thrown)
        except BaseException as error:
            if call:
                await call.end_async(error)
            raise
        if call:
            await call.end_async(None)

    return wrapper


async def _outlast_a_cancelled_close(thrown: BaseException) -> None:
    """`asyncio.run` cancels the closing of a generator that was dropped at its very end.

    Python 3.11 then throws GeneratorExit at the next await, which would leave nested generators half closed.
    """
    if isinstance(thrown, asyncio.CancelledError):
        with suppress(GeneratorExit):
            await asyncio.sleep(0)


async def _close(call: Invocation | None, generator: Any) -> None:
    # A loop that shuts down closes every generator at once, so it may be closing this one already.
    if hasattr(generator, "aclose") and not getattr(generator, "ag_running", False):
        await _async_step(call, generator.aclose)


async def _awaited(call: Invocation, body: Callable[[], Awaitable[Result]], read: Reader) -> Result:
    try:
        result = await _async_step(call, body)
    except BaseException as error:
        await call.end_async(error)
        raise
    read(call, result)
    await call.end_async(None)
    return result


def _relayed(call: Invocation, generator: Generator[Any, Any, Result], read: Reader) -> Generator[Any, Any, Result]:
    """The work is current only while the generator runs: what its consumer does between items is not the work's."""
    advance: Callable[[], Any] = generator.__next__
    while True:
        try:
            item = _step(call, advance)
        except StopIteration as stop:
            return cast(Result, stop.value)
        read(call, item)
        try:
            sent = yield item
            advance = generator.__next__ if sent is None else functools.partial(generator.send, sent)
        except GeneratorExit:
            if hasattr(generator, "close"):
                _step(call, generator.close)
            raise
        except BaseException as thrown:
            advance = functools.partial(generator.throw, thrown)


def _step(call: Invocation | None, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Result:
    if call is None:
        return function(*args, **kwargs)
    tokens = call.recorder.activate()
    try:
        return function(*args, **kwargs)
    finally:
        call.recorder.deactivate(tokens)


async def _async_step(call: Invocation | None, body: Callable[[], Awaitable[Result]]) -> Result:
    with within(call):
        return await body()


class within:  # noqa: N801 (used like a function, as contextlib's classes are)
    """Make a call's work the current one for a block."""

    __slots__ = ("_call", "_tokens")
    _tokens: Tokens

    def __init__(self, call: Invocation | None) -> None:
        self._call = call

    def __enter__(self) -> None:
        if self._call:
            self._tokens = self._call.recorder.activate()

    def __exit__(self, *_: object) -> None:
        if self._call:
            self._call.recorder.deactivate(self._tokens)
