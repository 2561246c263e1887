"""Splits SQL into statements and words. Values and comments are dropped here, so nothing later can leak them."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

VALUE = "?"


class Dialect(Enum):
    POSTGRES = auto()
    SQLITE = auto()
    MYSQL = auto()
    DUCKDB = auto()


_TOKEN = r"""
    (?P<comment> {comments} --[^\n]* | /\*.*?(?:\*/|\Z) )
  | (?P<value> {strings} | '[^']*+(?:''[^']*+)*+'? | \d[\w.]* )
  | (?P<word> [^\W\d][\w$]* )
  | (?P<quoted> "[^"]*+(?:""[^"]*+)*+" {quotes} )
  | [(),.;]
"""
_POSTGRES_STRINGS = r"[eE]'(?:[^'\\]|\\.|'')*+'? | \$(?P<tag>(?:[^\W\d]\w*)?)\$.*?(?:\$(?P=tag)\$|\Z)"
_MYSQL_STRINGS = r"""'(?:[^'\\]++|\\.|'')*+'? | "(?:[^"\\]++|\\.|"")*+"? """


def _tokens(strings: str = "(?!)", quotes: str = "", comments: str = "") -> re.Pattern[str]:
    return re.compile(_TOKEN.format(strings=strings, quotes=quotes, comments=comments), re.VERBOSE | re.DOTALL)


_TOKENS = {
    Dialect.POSTGRES: _tokens(_POSTGRES_STRINGS),
    Dialect.DUCKDB: _tokens(_POSTGRES_STRINGS),
    Dialect.SQLITE: _tokens(quotes=r"| `[^`]*+` | \[[^][]*+\]"),
    Dialect.MYSQL: _tokens(_MYSQL_STRINGS, quotes=r"| `[^`]*+`", comments=r"\#[^\n]* |"),
}


class Words(NamedTuple):
    text: str
    words: list[str]
    """In lower case, but for quoted names, which keep their case and start with a double quote."""


def split(sql: str, dialect: Dialect) -> Iterator[Words]:
    words: list[str] = []
    start = blocks = 0
    for token in _TOKENS[dialect].finditer(sql):
        kind, text = token.lastgroup, token.group()
        if text == ";" and blocks <= 0:
            if words:
                yield Words(sql[start : token.start()], words)
            words, start, blocks = [], token.end(), 0
        elif kind == "quoted":
            words.append('"' + text[1:-1].replace('""', '"'))
        elif kind != "comment":
            words.append(word := VALUE if kind == "value" else text.lower())
            # The body of a trigger or a function, and a rule's list of actions, hold semicolons of their own.
            if words[0] == "create":
                has_body = dialect is Dialect.MYSQL or (dialect is Dialect.SQLITE and "trigger" in words[:3])
                opens = word in ("case", "(", "atomic") or (word == "begin" and has_body)
                blocks += opens - (word in ("end", ")"))
    if words:
        yield Words(sql[start:], words)


def name_at(words: list[str], index: int) -> tuple[str, ...]:
    """The parts of the dotted name that starts there."""
    parts: list[str] = []
    while index < len(words) and words[index] not in (VALUE, "(", ")", ",", ".", ";"):
        parts.append(words[index].removeprefix('"'))
        if words[index + 1 : index + 2] != ["."]:
            break
        index += 2
    return tuple(parts)
