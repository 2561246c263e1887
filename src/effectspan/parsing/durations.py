"""Reads a length of time, such as `90m`, `1h 30m` or `2 weeks`."""

import re

_UNIT_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 604800),
}
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?) ?([a-z]+) ?")
_DURATION = re.compile(rf"(?:{_AMOUNT.pattern})+")


def seconds_in(text: str) -> float | None:
    """The seconds in a duration, or None for text of another form. Raises ValueError for an unknown unit."""
    words = " ".join(text.lower().split())
    if not _DURATION.fullmatch(words):
        return None
    amounts = _AMOUNT.findall(words)
    if any(unit not in _UNIT_SECONDS for _, unit in amounts):
        raise ValueError("the units are s, m, h, d and w")
    return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in amounts)


def may_mean_months(text: str) -> bool:
    """Whether the text has a capital M as a unit, which `seconds_in` reads as minutes."""
    return bool(re.search(r"\d\s*M(?![A-Za-z])", text))
