"""redis-py, sync and asyncio, with pipelines and transactions. Cluster clients and subscriptions stay gaps."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from redis import client
from redis.asyncio import client as async_client
from redis.exceptions import ResponseError

from effectspan.context import operations
from effectspan.context.hiding import hidden, hidden_async
from effectspan.context.patching import Patches
from effectspan.faults import Guard
from effectspan.model.access import ToolAccess
from effectspan.model.effects import Effect
from effectspan.model.values import GapCause
from effectspan.observers.guards import observing
from effectspan.observers.messages import redis_commands
from effectspan.observers.messages.redis_commands import CacheMisses


@dataclass(slots=True)
class _CommandBatch:
    """One command, or those of one pipeline."""

    commands: list[Sequence[Any]]
    is_pipeline: bool
    replies: Sequence[Any] = ()
    lost_a_reply: bool = False

    def returned(self, result: Any) -> None:
        self.replies = result if self.is_pipeline else [result]


_current: ContextVar[_CommandBatch | None] = ContextVar("effectspan.redis", default=None)
_Describe = Callable[[Any, tuple[Any, ...]], _CommandBatch]


def install(patches: Patches) -> None:
    for module, running, parsing in ((client, _running, _parsing), (async_client, _running_async, _parsing_async)):
        patches.wrap(module.Redis, "execute_command", partial(running, _single))
        patches.wrap(module.Pipeline, "immediate_execute_command", partial(running, _single))
        patches.wrap(module.Pipeline, "execute", partial(running, _queued))
        patches.wrap(module.Pipeline, "raise_first_error", _raising)
        patches.wrap(module.Redis, "parse_response", parsing)
    patches.wrap(client.Pipeline, "reset", hidden)  # It sends UNWATCH.
    patches.wrap(async_client.Pipeline, "reset", hidden_async)
    patches.wrap(async_client.Redis, "initialize", hidden_async)  # It may connect.


def _single(_: Any, args: tuple[Any, ...]) -> _CommandBatch:
    return _CommandBatch([args], is_pipeline=False)


def _queued(pipeline: Any, _: tuple[Any, ...]) -> _CommandBatch:
    return _CommandBatch([command for command, _ in pipeline.command_stack], is_pipeline=True)


def _running(describe: _Describe, wrapped: Any, redis: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    with _following(describe, redis, args) as batch:
        result = wrapped(*args, **kwargs)
        if batch:
            batch.returned(result)
        return result


async def _running_async(
    describe: _Describe, wrapped: Any, redis: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    with _following(describe, redis, args) as batch:
        result = await wrapped(*args, **kwargs)
        if batch:
            batch.returned(result)
        return result


@contextmanager
def _following(describe: _Describe, redis: Any, args: tuple[Any, ...]) -> Iterator[_CommandBatch | None]:
    batch = None
    if call := operations.current_call():
        with Guard("observing Redis"):
            batch = describe(redis, args)
    if call is None or batch is None:
        yield None
        return
    token = _current.set(batch)
    try:
        with operations.muted():
            yield batch
    except ResponseError as error:
        if not batch.is_pipeline:
            batch.returned(error)
        raise
    finally:
        _report(call, redis, batch)
        _current.reset(token)


def _report(call: operations.Operation, redis: Any, batch: _CommandBatch) -> None:
    with observing("Redis", "used Redis", call):
        server = redis_commands.server_uri(redis.connection_pool.connection_kwargs)
        if batch.lost_a_reply and not all(map(redis_commands.is_read, batch.commands)):
            call.add_gap(GapCause.UNCONFIRMED_WRITE, f"got no answer to a write to {server}")
        for command, reply in zip(batch.commands, batch.replies, strict=False):
            outcome = redis_commands.outcome(server, command, reply)
            if call.access is not ToolAccess.WRITE:
                outcome = call.state(CacheMisses).allowing_for(server, command, reply, outcome)
            if isinstance(outcome, Effect):
                call.add_effect(outcome)
            elif outcome:
                call.add_gap(GapCause.OPAQUE_WRITE, outcome)


def _raising(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """When one command of a pipeline fails, the others have still run. Only here can their replies be seen."""
    if (batch := _current.get()) and len(args) == 2:
        batch.replies = args[1]
    return wrapped(*args, **kwargs)


@contextmanager
def _awaiting_a_reply() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if (batch := _current.get()) and not isinstance(error, ResponseError):
            batch.lost_a_reply = True
        raise


def _parsing(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    with _awaiting_a_reply():
        return wrapped(*args, **kwargs)


async def _parsing_async(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    with _awaiting_a_reply():
        return await wrapped(*args, **kwargs)
