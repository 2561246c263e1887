"""Finds the numbers in which a reply says how much was written, such as `affected_rows` or `deleted`."""

import re
from typing import Any

from effectspan.observers.http.reply import Sign, has_text

_DONE = (
    "(?:accepted|added|affected|changed|created|deleted|imported|indexed|inserted|modified|removed|replaced|saved|sent"
    "|successful|updated|upserted|written)"
)
_THINGS = "(?:cells|count|docs|documents|items|records|rows)"
_COUNT = re.compile(f"(?:n|num|total)?(?:{_THINGS}{_DONE}|{_DONE}{_THINGS})|(?:n|num|total){_DONE}|successcount")
_BARE = re.compile(f"{_DONE}|changes|succeeded|successes")
_OF_THIS_WRITE = re.compile("affected|deleted|inserted|modified|updated|upserted")
"""Unlike `sent_count`, these are hardly ever a record's own running totals."""
_NOT_WRITTEN = frozenset(
    {"acknowledged", "completed", "elapsed", "failed", "ignored", "matched", "nmatched", "processed", "received"}
    | {"rejected", "requested", "scanned", "skipped", "submitted", "unchanged", "unprocessed"}
)
_LARGEST_COUNT = 10**8  # Above it, `created` is a time.
_MAY_HAVE_UPDATED = frozenset({"added", "created", "inserted", "upserted"})


def by_counts(fields: dict[str, Any], method: str) -> Sign | None:
    """A bare word such as `deleted` may be a record's own column, so it is read only where there is no record."""
    counts = {key: _amount(value) for key, value in fields.items() if _COUNT.fullmatch(key)}
    bare = {key: _amount(value) for key, value in fields.items() if _BARE.fullmatch(key)}
    if any(map(fields.get, ("id", "uuid"))) and "jsonrpc" not in fields:
        return Sign.NOTHING if method == "DELETE" and fields.get("deleted") is False else None
    if not has_text(fields) or (method == "DELETE" and "deleted" in bare):
        counts |= bare
    else:
        counts = {key: amount for key, amount in counts.items() if _OF_THIS_WRITE.search(key)}
    amounts = {key: amount for key, amount in counts.items() if amount is not None}
    if any(amounts.values()):
        return Sign.WRITTEN
    # An upsert that found its record answers `"created": false`.
    if all(key in _MAY_HAVE_UPDATED and fields[key] is False for key in amounts):
        return None
    if any(key.endswith("ed") and key not in _NOT_WRITTEN and _amount(value) for key, value in fields.items()):
        return None  # It counts something in a word that we don't know.
    is_a_column = amounts.keys() == {"deleted"} and method in ("PUT", "PATCH")
    return None if is_a_column else Sign.NOTHING


def _amount(value: Any) -> int | None:
    """A number, a flag or a list of what was written. Some APIs put their numbers in quotes."""
    if isinstance(value, list):
        return len(value)
    if isinstance(value, str) and value.isdecimal() and len(value) < 9:
        return int(value)
    return int(value) if isinstance(value, int) and 0 <= value < _LARGEST_COUNT else None
