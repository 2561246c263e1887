"""An agent's structured output, as the message that it would be in JSON."""

from contextlib import suppress
from decimal import Decimal

import orjson

_OPTIONS = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY


def as_json(output: object) -> str | None:
    """The output as JSON text, or None if it isn't data.

    No `str` or serialiser of the application's is called: an image's would save a file.
    """
    with suppress(orjson.JSONEncodeError):
        text = orjson.dumps(output, default=_data, option=_OPTIONS).decode()
        return None if text == "null" else text
    return None


def _data(value: object) -> object:
    """A Pydantic model, a set or a decimal as something that orjson can write. Anything else becomes null."""
    if hasattr(type(value), "__pydantic_fields__"):
        return vars(value)
    if isinstance(value, set | frozenset):
        return list(value)
    return str(value) if isinstance(value, Decimal) else None
