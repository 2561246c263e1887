"""Reads the counts out of a test command's output, as it passes."""

import re
from collections.abc import Callable
from copy import deepcopy
from functools import cache
from typing import Any

from effectspan.parsing.charsets import StreamDecoder
from effectspan.parsing.patterns import without_terminal_codes
from effectspan.testruns.counts import Counts, total
from effectspan.testruns.runners.base import PATTERNS, Line, Parser
from effectspan.testruns.runners.bun import Bun
from effectspan.testruns.runners.cargo import Cargo
from effectspan.testruns.runners.go import Go
from effectspan.testruns.runners.jest import Jest
from effectspan.testruns.runners.node import NodeTest
from effectspan.testruns.runners.pytest import Pytest
from effectspan.testruns.runners.unittest import Unittest
from effectspan.testruns.runners.vitest import Vitest

MAX_LINE = 64 << 10
"""Of a longer line, only the start is sure to be read."""

_PARSERS: tuple[type[Parser], ...] = (Pytest, Unittest, Go, Cargo, Jest, Vitest, NodeTest, Bun)
_FLAGS = re.MULTILINE | re.ASCII
_LOG_TIME = re.compile(r"\n\d{4}-\d\d-\d\dT[\d:.]{8,20}Z ", re.ASCII)

Rule = tuple[int, re.Pattern[str], Callable[[Any, Line], None]]


class OutputReader:
    """Counts the tests in stdout and stderr, fed together. Its memory is constant, and several runs are summed."""

    def __init__(self) -> None:
        self._decoder = StreamDecoder()
        self._partial_line = ""
        self._parsers = [parser() for parser in _PARSERS]

    def feed(self, chunk: bytes) -> None:
        for start in range(0, len(chunk), MAX_LINE):
            text = self._decoder.decode(chunk[start : start + MAX_LINE]).replace("\r", "\n")
            lines, newline, rest = text.rpartition("\n")
            if newline:
                _read(f"\n{self._partial_line}{lines}", self._parsers)
                self._partial_line = rest
            elif len(self._partial_line) < MAX_LINE:
                self._partial_line += rest

    def runs(self) -> list[Counts]:
        """One sum for each runner that has been recognised so far."""
        parsers = self._parsers
        if self._partial_line:
            parsers = deepcopy(parsers)  # More of that line may come.
            _read(f"\n{self._partial_line}", parsers)
        results = [counts for parser in parsers if (counts := parser.result())]
        return results or [counts for parser in parsers if (counts := parser.hint())]

    def result(self) -> Counts | None:
        """The sum of all runs, or None when the output is no runner's that we know."""
        return total(self.runs())


def _read(text: str, parsers: list[Parser]) -> None:
    text = without_terminal_codes(text)
    if "Z " in text:
        text = _LOG_TIME.sub("\n", text)
    if " \n" in text or "\t\n" in text or text.endswith((" ", "\t")):
        text = "\n".join(line.rstrip(" \t") for line in text.split("\n"))
    sieve, rules = _rules()
    holder = next((parser for parser in parsers if parser.holds_the_output), None)
    for found in sieve.finditer(text):
        index, pattern, handler = rules[(found.lastindex or 0) - 1]
        parser = parsers[index]
        if (holder is None or holder is parser) and (line := pattern.match(text, found.start() + 1)):
            handler(parser, line)
            holder = parser if parser.holds_the_output else None


@cache
def _rules() -> tuple[re.Pattern[str], list[Rule]]:
    """One expression for every line that a parser wants, so that Python sees no others, and the parsers' rules."""
    rules = [
        (index, re.compile(pattern, _FLAGS), handler)
        for index, parser in enumerate(_PARSERS)
        for handler, pattern in PATTERNS.items()
        if getattr(parser, handler.__name__, None) is handler
    ]
    # The empty group says which rule matched. At the end, it lets `re` reject a branch by its first character.
    branches = (re.sub(r"\(\?P<\w+>", "(?:", pattern.pattern) + "()" for _, pattern, _ in rules)
    return re.compile(rf"\n(?:{'|'.join(branches)})", _FLAGS), rules
