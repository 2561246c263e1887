"""Patches for I/O that is never work in itself. Outside tool calls they change nothing."""

from typing import Any

from effectspan.observers import activity


def hidden(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if activity.current_call() is None:
        return wrapped(*args, **kwargs)
    with activity.muted():
        return wrapped(*args, **kwargs)


async def hidden_async(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if activity.current_call() is None:
        return await wrapped(*args, **kwargs)
    with activity.muted():
        return await wrapped(*args, **kwargs)
