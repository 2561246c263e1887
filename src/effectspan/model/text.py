"""Text from outside, made safe to export and to print."""

import re
from collections.abc import Sequence

MAX_LENGTH = 512
_CUT = re.compile(r"and (\d{1,9}) more")


def printable(text: str, limit: int = MAX_LENGTH) -> str:
    """One bounded line of valid UTF-8, with control characters and undecodable bytes spelled out."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else _escaped(char) for char in text[: limit + 1])
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _escaped(char: str) -> str:
    if "\udc80" <= char <= "\udcff":  # how Python carries a byte of a file name that isn't UTF-8
        return f"\\x{ord(char) - 0xDC00:02x}"
    return char.encode("unicode_escape").decode("ascii")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def entries(items: Sequence[str]) -> Sequence[str]:
    """A list that may have been cut, without the "and 9 more" at its end."""
    return items[:-1] if items and _CUT.fullmatch(items[-1]) else items


def first_few(items: Sequence[str], shown: int = 3) -> str:
    """The first items, and how many more there are. A list that was cut before may end with its own "and 9 more"."""
    earlier_cut = _CUT.fullmatch(items[-1]) if len(items) > shown else None
    more = len(items) - shown + (int(earlier_cut[1]) - 1 if earlier_cut else 0)
    listed = ", ".join(items[:shown])
    return f"{listed} and {more} more" if more > 0 else listed
