"""Compares a JSON document with the values that some of its fields must have."""

import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple


class _Missing:
    """Stands for a field that the document lacks, which differs from one that is null."""

    def __repr__(self) -> str:
        return "nothing"


_MISSING = _Missing()
_REPR = reprlib.Repr()
_REPR.maxstring = _REPR.maxother = 120
shown = _REPR.repr


class Mismatch(NamedTuple):
    """A field that doesn't have its expected value."""

    field: str
    expected: Any
    found: Any

    @property
    def detail(self) -> str:
        """Safe to export: it names the field, and neither value."""
        return f"{self.field or 'the document'} {'is missing' if self.found is _MISSING else 'has another value'}"

    @property
    def values(self) -> str:
        return f"{self.field or 'the document'}: expected {shown(self.expected)}, found {shown(self.found)}"


def mismatches(expected: Any, found: Any, field: str = "") -> list[Mismatch]:
    """The fields in which a document differs from what is expected.

    An expected object lists only the fields that matter, and `"a.b.0"` reaches inside. Values compare whole.
    """
    if isinstance(expected, Mapping) and expected and isinstance(found, dict | list):
        return [
            mismatch
            for key, value in expected.items()
            for mismatch in mismatches(value, lookup(found, str(key)), f"{field}.{key}".removeprefix("."))
        ]
    return [] if same(expected, found) else [Mismatch(field, expected, found)]


def same(expected: Any, found: Any) -> bool:
    """Equality as JSON has it, where `true` is not 1. Texts may differ in their line ends."""
    if isinstance(expected, str) and isinstance(found, str):
        return with_plain_line_ends(expected).rstrip("\n") == with_plain_line_ends(found).rstrip("\n")
    if isinstance(expected, Mapping) and isinstance(found, dict):
        return expected.keys() == found.keys() and all(same(expected[key], found[key]) for key in found)
    if isinstance(expected, list | tuple) and isinstance(found, list | tuple):
        return len(expected) == len(found) and all(map(same, expected, found))
    return isinstance(expected, bool) == isinstance(found, bool) and bool(expected == found)


def with_plain_line_ends(text: str) -> str:
    """Servers and editors change these freely."""
    return text.replace("\r\n", "\n")


def lookup(value: Any, key: str) -> Any:
    """The value at a dotted path. Where there is none, it is a stand-in that equals nothing."""
    if isinstance(value, dict) and key in value:
        return value[key]
    if isinstance(value, list) and key.isdecimal():
        return value[int(key)] if int(key) < len(value) else _MISSING
    first, dot, rest = key.partition(".")
    return lookup(lookup(value, first), rest) if dot else _MISSING
