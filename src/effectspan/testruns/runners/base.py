"""What the parsers have in common."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

from effectspan.testruns.counts import Counts, total

NUMBER = r"\d{1,12}"
Line = re.Match[str]
Handler = TypeVar("Handler", bound=Callable[[Any, Line], None])

PATTERNS: dict[Callable[[Any, Line], None], str] = {}

_TALLY = re.compile(rf"\b({NUMBER}) ([a-z]+)", re.ASCII)


def on(pattern: str) -> Callable[[Handler], Handler]:
    """Call this method for each line that starts with `pattern`, unless an earlier pattern took it.

    Every line of the output meets the pattern, so it must fail fast, and stay on its line. Its groups have names.
    """

    def register(handler: Handler) -> Handler:
        PATTERNS[handler] = pattern
        return handler

    return register


class Parser:
    """Keeps the sum of the runs that have ended, and the state of the one that hasn't."""

    holds_the_output = False
    """While true, lines that look like another runner's were printed by this runner's tests."""

    def __init__(self) -> None:
        self._ended: Counts | None = None

    def add(self, run: Counts | None) -> None:
        self._ended = total([self._ended, run])

    def result(self) -> Counts | None:
        return total([self._ended, self.unfinished()])

    def unfinished(self) -> Counts | None:
        """The run that has started and not ended."""
        return None

    def hint(self) -> Counts | None:
        """A reading of lines that anything might print. It is used only when no parser has a result."""
        return None


def tally(text: str) -> Counter[str]:
    """`1 failed, 2 passed` as numbers by word."""
    numbers: Counter[str] = Counter()
    for number, word in _TALLY.findall(text):
        numbers[word] += int(number)
    return numbers
