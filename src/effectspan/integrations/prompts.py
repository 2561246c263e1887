"""What the user said in a turn, from any of the shapes in which frameworks take it."""

from collections.abc import Mapping

_FIELDS = ("messages", "parts", "contents", "content", "text")
_MAX_DEPTH = 5


def last_prompt(given: object, depth: int = _MAX_DEPTH) -> str | None:
    """The text of a string, a message, or the last of several. None if it has no such shape."""
    if isinstance(given, str):
        return given
    if given is None or not depth:
        return None
    if isinstance(given, list | tuple):
        return last_prompt(given[-1], depth - 1) if given else None
    for name in _FIELDS:
        if inner := given.get(name) if isinstance(given, Mapping) else getattr(given, "__dict__", {}).get(name):
            return last_prompt(inner, depth - 1)
    return None
