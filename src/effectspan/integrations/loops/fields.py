"""Reads a model API's data, which is a dictionary on the wire and an object in an SDK."""

from collections.abc import Sequence
from typing import Any


def field(value: object, *path: str) -> Any:
    """What is at the path, or None."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else getattr(value, name, None)
    return value


def word(value: object, *path: str) -> str:
    """The text at the path, or an empty one."""
    found = field(value, *path)
    return found if isinstance(found, str) else ""


def items(value: object, *path: str) -> Sequence[Any]:
    """The list at the path. Any other iterable is left alone, since reading it could use it up."""
    found = field(value, *path)
    return found if isinstance(found, list | tuple) else ()
