"""Patches for I/O that is never work in itself. Outside tool calls they change nothing."""

from typing import Any

from effectspan.context import operations


def hidden(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if operations.current_call() is None:
        return wrapped(*args, **kwargs)
    with operations.muted():
        return wrapped(*args, **kwargs)


async def hidden_async(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if operations.current_call() is None:
        return await wrapped(*args, **kwargs)
    with operations.muted():
        return await wrapped(*args, **kwargs)
