"""Compares a query's result with the values that it must have."""

from collections import Counter
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from math import isclose
from typing import Any
from uuid import UUID

from effectspan.checks.fields import same
from effectspan.interruptions import suppress
from effectspan.model.text import counted
from effectspan.observers.sql.reading import Result


def expected_rows(equals: Any) -> list[Any]:
    """One value, one row, or a list of rows. A row is a list of values, or maps some columns to theirs."""
    if isinstance(equals, Mapping):
        return [equals]
    if not isinstance(equals, list | tuple):
        return [[equals]]
    return list(equals) if all(isinstance(each, list | tuple | Mapping) for each in equals) else [equals]


def difference(expected: list[Any], found: Result) -> str | None:
    """How they differ, without either's values. The order of rows doesn't matter."""
    if len(expected) != len(found.rows):
        return f"{counted(len(found.rows), 'row')} found, expected {len(expected)}"
    rows = list(found.rows)
    for wanted in expected:
        match = next((index for index, row in enumerate(rows) if not _faults(wanted, row, found.columns)), None)
        if match is None:
            return min((_faults(wanted, row, found.columns) for row in rows), key=len)[0]
        del rows[match]
    return None


def are_alike(before: Result, after: Result) -> bool:
    # Not every value can be hashed, or equals itself.
    return before.exists == after.exists and Counter(map(repr, before.rows)) == Counter(map(repr, after.rows))


def single_number(result: Result) -> Any:
    """The value of a result such as a count's, or None. A sum over no rows is 0."""
    if len(result.rows) != 1 or len(result.rows[0]) != 1:
        return None
    value = result.rows[0][0]
    return 0 if value is None else value if isinstance(value, int | float | Decimal) else None


def _faults(wanted: Any, row: tuple[Any, ...], columns: tuple[str, ...]) -> list[str]:
    if not isinstance(wanted, Mapping):
        if len(wanted) != len(row):
            return [f"{counted(len(row), 'column')} found, expected {len(wanted)}"]
        cells = [(index, value) for index, value in enumerate(wanted)]
    elif missing := [name for name in wanted if name not in columns]:
        return [f"there is no column {missing[0]}"]
    else:
        cells = [(columns.index(name), value) for name, value in wanted.items()]
    return [
        f"{_label(columns, index)} {'is null' if row[index] is None else 'has another value'}"
        for index, value in cells
        if not _equal(value, row[index])
    ]


def _label(columns: tuple[str, ...], index: int) -> str:
    """SQLite names an expression's column by its text, values and all."""
    return columns[index] if columns[index].isidentifier() else f"column {index + 1}"


def _equal(expected: Any, found: Any) -> bool:
    """TOML has no decimals or UUIDs, and SQLite has no booleans or dates."""
    if isinstance(found, float) and type(expected) in (int, float):
        return isclose(found, expected, rel_tol=1e-13)  # A sum of amounts such as 0.1 is off in its last digits.
    if isinstance(found, Decimal) and isinstance(expected, float | str):
        with suppress(ArithmeticError):
            return Decimal(str(expected)) == found
    for typed, text in ((found, expected), (expected, found)):
        if isinstance(typed, date | time) and isinstance(text, str):
            with suppress(ValueError):
                return bool(type(typed).fromisoformat(text) == typed)
        if isinstance(typed, UUID) and isinstance(text, str):
            return str(typed) == text.lower()
    return expected == found if isinstance(expected, bool) else same(expected, found)
