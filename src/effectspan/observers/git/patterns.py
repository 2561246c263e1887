"""Lines in gitignore syntax, each tied to the folder of the file that it came from."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from effectspan.interruptions import pass_on

_BRACKETS = re.compile(r"\\.|\[[!^]?\]?(?:\[:[a-z]+:\]|[^]])*+\]")
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": " \t",
    "cntrl": "\x01-\x1f\x7f",
    "digit": "0-9",
    "graph": "0-~!-.",
    "lower": "a-z",
    "print": "0-~ -.",
    "punct": ":-@!-.[-`{-~",
    "space": " \t\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


class _Line(NamedTuple):
    prefix: str
    regex: re.Pattern[str]
    ignores: bool

    def matches(self, path: str) -> bool:
        match = self.regex.search(path[len(self.prefix) :]) if path.startswith(self.prefix) else None
        if match is None:
            return False
        at_the_end = match.end() == len(match.string)
        # pathspec also matches whatever is under a matching folder, which git decides folder by folder.
        return at_the_end or match.lastgroup is None or (match.group() == "/" and path.endswith("/"))


@dataclass(frozen=True, slots=True)
class Patterns:
    _lines: tuple[_Line, ...] = ()

    @classmethod
    def parse(cls, prefix: str, text: str, *, any_case: bool = False) -> "Patterns":
        if not re.search(r"(?m)^[^#\r\n]", text):
            return cls()
        from pathspec import GitIgnoreSpec

        lines = []
        for line in text.replace("\r\n", "\n").split("\n"):
            line = _BRACKETS.sub(_with_classes_spelled_out, line)
            try:
                # To pathspec `a/**` also matches the folder itself, and to git only what is below it.
                patterns = GitIgnoreSpec.from_lines([re.sub(r"/\*\*(/?) *$", r"/**/*\1", line)]).patterns
            except (ValueError, re.error):
                pass_on()
                continue  # Git skips a line that it can't read, too.
            lines += [
                _Line(prefix, re.compile(pattern.regex.pattern, re.IGNORECASE if any_case else 0), pattern.include)
                for pattern in patterns
                if pattern.include is not None and pattern.regex is not None
            ]
        return cls(tuple(lines))

    def __add__(self, stronger: "Patterns") -> "Patterns":
        return Patterns(self._lines + stronger._lines)

    def __bool__(self) -> bool:
        return bool(self._lines)

    def decide(self, path: str) -> bool:
        """Whether the last line that matches this very path ignores it. A folder's path ends with a slash."""
        for line in reversed(self._lines):
            if line.matches(path):
                return line.ignores
        return False

    def sparing(self, path: str) -> "Patterns":
        """These patterns without the lines that ignore this path."""
        return Patterns(tuple(line for line in self._lines if not (line.ignores and line.matches(path))))


def _with_classes_spelled_out(brackets: re.Match[str]) -> str:
    """Git knows `[[:digit:]]`, and pathspec doesn't."""
    return re.sub(r"(?<=.)\[:([a-z]+):\]", lambda found: _CLASSES.get(found[1], found[0]), brackets[0])
