"""Reads text that may or may not be JSON."""

import codecs
from typing import Any

import orjson


def parsed(text: str | bytes) -> Any:
    """The JSON value, or None if it is not JSON or is nested more than 1,024 levels deep."""
    try:
        return orjson.loads(text.removeprefix(codecs.BOM_UTF8) if isinstance(text, bytes) else text)
    except orjson.JSONDecodeError:
        return None
