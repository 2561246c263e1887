"""The text that a tool call's arguments carry, and the text of a file, in a form that formatting doesn't change."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from effectspan.interruptions import pass_on
from effectspan.observers.files import reader

MAX_BYTES = 1 << 20
BLANK_DIGESTS = frozenset(hashlib.sha256(blank).hexdigest() for blank in (b"", b" ", b"\n", b"\n\n", b"\r\n"))
EMPTY_JSON_DIGESTS = frozenset(
    hashlib.sha256(empty + end).hexdigest() for empty in (b"[]", b"{}", b"null") for end in (b"", b"\n")
)
_MAX_VALUES = 256
_MAX_DEPTH = 3
_LONGEST_PATH = 1024


def values_in(arguments: Iterable[object]) -> list[object]:
    """The plain values among the arguments, and inside their lists, dictionaries and Pydantic models."""
    return list(islice(_flattened(arguments, _MAX_DEPTH), _MAX_VALUES))


def _flattened(values: Iterable[Any], depth: int) -> Iterator[object]:
    # Exact types, and a model's own dictionary, so that no code of the host's runs.
    for value in islice(values, _MAX_VALUES):
        kind = type(value)
        if issubclass(kind, str | bytes | int | float):
            yield value
        elif kind.__module__.startswith("pathlib"):
            yield str(value)
        elif depth and kind in (list, tuple):
            yield from _flattened(tuple(value), depth - 1)
        elif depth and kind is dict:
            yield from _flattened(tuple(value.values()), depth - 1)
        elif depth and hasattr(kind, "__pydantic_fields__"):
            yield from _flattened(tuple(vars(value).values()), depth - 1)


def names(value: object, path: str) -> bool:
    """Whether an argument names the file, in full or relative to some folder above it."""
    if not isinstance(value, str) or not 0 < len(value) <= _LONGEST_PATH:
        return False
    return path.endswith("/" + os.path.normpath(value).lstrip("/"))


def squeezed(text: str | bytes) -> bytes:
    """UTF-8 with no white space."""
    return b"".join((text.encode(errors="replace") if isinstance(text, str) else text).split())


def texts(values: Iterable[object], path: str) -> list[bytes]:
    """What a call could have meant to put in the file."""
    carried = (each for each in values if isinstance(each, str | bytes) and len(each) <= MAX_BYTES)
    return [text for each in carried if not names(each, path) and (text := squeezed(each))]


def text_of(path: str) -> bytes | None:
    content = content_of(path)
    return content and squeezed(content)


def content_of(path: str) -> bytes | None:
    """None if the file is missing, unreadable or large."""
    try:
        return reader.content(path, MAX_BYTES) if os.stat(path).st_size <= MAX_BYTES else None
    except (OSError, ValueError):
        pass_on()
        return None
