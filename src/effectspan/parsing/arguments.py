"""Validation for what users pass to declarations, from Python or from TOML."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

from effectspan.model.errors import InputError

Choice = TypeVar("Choice", bound=StrEnum)
CountLike = int | range | tuple[int, int | None] | list[int]
_LONGEST_WAIT = 86400.0 * 7  # Timers overflow on much more.


@dataclass(frozen=True, slots=True)
class Count:
    """Both ends are included."""

    least: int
    most: int | None

    @classmethod
    def parse(cls, name: str, value: object) -> "Count":
        """A number, a `range`, or a pair `(least, most)`. Without `most` there is no upper limit."""
        if isinstance(value, range) and value.step == 1:
            ends: list[Any] = [value.start, value.stop - 1]
        else:
            ends = list(value) if isinstance(value, list | tuple) else [value, value]
        if len(ends) in (1, 2):
            least, most = ends[0], ends[1] if ends[1:] else None
            if _is_whole(least) and (most is None or (_is_whole(most) and most >= least)):
                return cls(least, most)
        raise InputError(f"{name} must be a whole number, or a range from least to most, not {value!r}")

    def __contains__(self, number: int) -> bool:
        return self.least <= number and (self.most is None or number <= self.most)

    def __str__(self) -> str:
        if self.most is None:
            return f"at least {self.least}"
        return str(self.least) if self.least == self.most else f"{self.least} to {self.most}"


def _is_whole(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value >= 0


def whole_number(name: str, value: Any, least: int = 0) -> int:
    if not _is_whole(value) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def seconds(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise InputError(f"{name} must be a number of seconds, not {value!r}")
    return float(value)


def time_limit(value: object) -> float:
    if not (limit := seconds("timeout", value)):
        raise InputError("timeout must be more than 0 seconds")
    return min(limit, _LONGEST_WAIT)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {type(value).__name__}")
    return value


def text_table(name: str, value: object) -> dict[str, str]:
    if not isinstance(value, Mapping | None):
        raise InputError(f"{name} must map names to text, not be {type(value).__name__}")
    return {text(name, key): text(f"{name}.{key}", item) for key, item in (value or {}).items()}


def text(name: str, value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value).replace(os.sep, "/")
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {type(value).__name__}")
    return value


def listed(value: object) -> list[Any]:
    """The items of a list. One item may be given without a list around it."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return list(value)
    return [] if value is None else [value]


def texts(name: str, value: object) -> tuple[str, ...]:
    return tuple(text(name, item) for item in listed(value))


def choice(name: str, value: object, choices: type[Choice]) -> Choice:
    if not isinstance(value, str) or value not in set(choices):
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices(value)


def nearest(word: str, valid: Iterable[str]) -> str:
    from difflib import get_close_matches

    return get_close_matches(word.lower().replace("-", "_"), list(valid), n=1, cutoff=0)[0]
