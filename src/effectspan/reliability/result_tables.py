"""Reads the rows of a table of results: JSON, JSON Lines, or CSV as people and spreadsheets save it."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from effectspan.model.errors import InputError
from effectspan.parsing import charsets

MAX_BYTES = 1 << 30
_MOST_TITLE_ROWS = 50
_DELIMITERS = ",;\t|"

Row = tuple[str, list[tuple[str, Any]]]
"""Where it is, and each of its columns' name and value."""


def read_rows(data: bytes, is_header: Callable[[Sequence[str]], bool]) -> Iterator[Row]:
    if len(data) > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES >> 30} GiB")
    text = _decoded(data)
    if not text.strip():
        raise InputError("it is empty")
    if re.match(r"\s*(\{|\[\s*[\]{])", text):
        return _json_rows(text)
    return _csv_rows(text, is_header)


def _decoded(data: bytes) -> str:
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InputError("it is a workbook or an archive; save it as CSV")
    return charsets.decode_spreadsheet(data).replace("\ufeff", "").rstrip("\x1a")


def _json_rows(text: str) -> Iterator[Row]:
    decoder, blank, at, line = json.JSONDecoder(), re.compile(r"\s*"), 0, 1
    while (start := blank.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", at, start)
        try:
            document, at = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
        except (RecursionError, ValueError):
            raise InputError(f"line {line} is nested too deeply, or holds too long a number") from None
        if isinstance(document, dict) and isinstance(document.get("results"), list):
            document = document["results"]
        listed = isinstance(document, list)
        for number, item in enumerate(document if listed else [document], start=1):
            place = f"item {number}" if listed else f"line {line}"
            if not isinstance(item, dict):
                raise InputError(f"{place} is not an object")
            yield place, list(item.items())
        line += text.count("\n", start, at)


def _csv_rows(text: str, is_header: Callable[[Sequence[str]], bool]) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        if header := next(filter(is_header, islice(reader, _MOST_TITLE_ROWS)), None):
            break
    else:
        if found := re.search(r'^[ \t\[]*\{\s*"', text[:65536], re.MULTILINE):
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(f"its JSON starts only at line {line}; remove what comes before it")
        raise InputError("no row names both a task column and a reward or success column")
    has_odd_quote = text.count('"') % 2
    for cells in reader:
        if has_odd_quote and any("\n" in cell for cell in cells):
            raise InputError("a quote is never closed, which hides the rows after it")
        if is_header(cells):  # Files that were joined may have their columns in another order.
            header = cells
        while not header[-1].strip():
            header.pop()
        filled = [cell for cell in cells if cell.strip()]
        if not filled or is_header(cells) or (len(filled) == 1 and filled[0].startswith("#")):
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            hint = "; quote decimal commas, or separate with semicolons" if delimiter == "," else ""
            raise InputError(f"line {reader.line_num} has more cells than the header{hint}")
        yield f"line {reader.line_num}", list(zip(header, cells + [""] * len(header), strict=False))
