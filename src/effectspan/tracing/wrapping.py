"""Wraps any kind of function so that each call is a piece of work, without changing what its callers see."""

import functools
import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from types import CoroutineType, GeneratorType
from typing import Any, Protocol, TypeVar, cast

from effectspan.tracing.work import Work, finish_reason_of

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")


class Call(Protocol):
    """One call's work, and how it begins and ends. The async forms may keep slow steps off the event loop."""

    work: Work

    def begin(self) -> None: ...
    def end(self, error: BaseException | None) -> None: ...
    async def begin_async(self) -> None: ...
    async def end_async(self, error: BaseException | None) -> None: ...


class PlainCall:
    def __init__(self, work: Work) -> None:
        self.work = work

    def begin(self) -> None:
        self.work.start()

    def end(self, error: BaseException | None) -> None:
        self.work.finish(finish_reason_of(error), error)

    async def begin_async(self) -> None:
        self.begin()

    async def end_async(self, error: BaseException | None) -> None:
        self.end(error)


NewCall = Callable[[tuple[Any, ...], dict[str, Any]], Call]


def wrap(function: Function, new_call: NewCall) -> Function:
    """The wrapper is a plain function of the same kind, since frameworks inspect, copy and pickle their tools."""
    if isinstance(function, staticmethod | classmethod):
        return cast(Function, type(function)(wrap(function.__func__, new_call)))
    # An object with an async `__call__` is not a coroutine function itself.
    bodies = (function, type(function).__call__)
    if any(map(inspect.isasyncgenfunction, bodies)):
        wrapper = _async_generator_function(function, new_call)
    elif any(map(inspect.iscoroutinefunction, bodies)):
        wrapper = _coroutine_function(function, new_call)
    elif any(map(inspect.isgeneratorfunction, bodies)):
        wrapper = _generator_function(function, new_call)
    else:
        wrapper = _plain_function(function, new_call)
    return cast(Function, functools.update_wrapper(wrapper, function))


def _plain_function(function: Callable[..., Any], new_call: NewCall) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = new_call(args, kwargs)
        call.begin()
        try:
            result = _step(call.work, function, *args, **kwargs)
        except BaseException as error:
            call.end(error)
            raise
        # Under another decorator, an async function looks plain, and its work is still to come.
        if type(result) is CoroutineType:
            return _awaited(call, lambda: result)
        if type(result) is GeneratorType:
            call.work.activity.note_gap(f"{call.work.name} returned a generator, whose work comes later")
            result = _relayed(call.work, result)
        call.end(None)
        return result

    return wrapper


def _coroutine_function(function: Callable[..., Any], new_call: NewCall) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = new_call(args, kwargs)
        await call.begin_async()
        return await _awaited(call, lambda: function(*args, **kwargs))

    return wrapper


def _generator_function(function: Callable[..., Any], new_call: NewCall) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        call = new_call(args, kwargs)
        call.begin()
        try:
            result = yield from _relayed(call.work, function(*args, **kwargs))
        except BaseException as error:
            call.end(error)
            raise
        call.end(None)
        return result

    return wrapper


def _async_generator_function(function: Callable[..., Any], new_call: NewCall) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        call = new_call(args, kwargs)
        await call.begin_async()
        try:
            generator = function(*args, **kwargs)
            advance: Callable[[], Awaitable[Any]] = generator.__anext__
            while True:
                try:
                    item = await _async_step(call.work, advance)
                except StopAsyncIteration:
                    break
                try:
                    advance = functools.partial(generator.asend, (yield item))
                except GeneratorExit:
                    await _async_step(call.work, generator.aclose)
                    raise
                except BaseException as thrown:
                    advance = functools.partial(generator.athrow, thrown)
        except BaseException as error:
            await call.end_async(error)
            raise
        await call.end_async(None)

    return wrapper


async def _awaited(call: Call, body: Callable[[], Awaitable[Result]]) -> Result:
    try:
        result = await _async_step(call.work, body)
    except BaseException as error:
        await call.end_async(error)
        raise
    await call.end_async(None)
    return result


def _relayed(work: Work, generator: Generator[Any, Any, Result]) -> Generator[Any, Any, Result]:
    """The work is current only while the generator runs: what its consumer does between items is not the work's."""
    advance: Callable[[], Any] = generator.__next__
    while True:
        try:
            item = _step(work, advance)
        except StopIteration as stop:
            return cast(Result, stop.value)
        try:
            advance = functools.partial(generator.send, (yield item))
        except GeneratorExit:
            _step(work, generator.close)
            raise
        except BaseException as thrown:
            advance = functools.partial(generator.throw, thrown)


def _step(work: Work, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Result:
    tokens = work.activate()
    try:
        return function(*args, **kwargs)
    finally:
        work.deactivate(tokens)


async def _async_step(work: Work, body: Callable[[], Awaitable[Result]]) -> Result:
    tokens = work.activate()
    try:
        return await body()
    finally:
        work.deactivate(tokens)
