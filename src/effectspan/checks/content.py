"""What a value that was read back must hold."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from effectspan.checks import fields
from effectspan.model.errors import InputError
from effectspan.parsing import arguments, charsets
from effectspan.parsing.json_text import parsed

LACKS_TEXT = "lacks the expected text, which is in the job's declaration and in Run.checks[i].values"
"""The text itself may be private, so what is exported says only where to find it."""


class Fault(NamedTuple):
    detail: str
    """Safe to export."""
    values: str


class Content:
    """The arguments `equals`, `contains` and `json`, which several checks share."""

    def __init__(self, equals: object = None, contains: object = (), json: object = None) -> None:
        is_number = isinstance(equals, int) and not isinstance(equals, bool)
        self._equals = None if equals is None else arguments.text("equals", str(equals) if is_number else equals)
        self._contains = arguments.texts("contains", contains)
        if not isinstance(json, Mapping | None):
            raise InputError(f"json must map fields to their values, not be {type(json).__name__}")
        self.json: Mapping[str, Any] = json or {}

    def __bool__(self) -> bool:
        return bool(self._equals is not None or self._contains or self.json)

    def fault(self, text: str) -> Fault | None:
        if self._equals is not None and not fields.same(self._equals, text):
            return Fault("it has another value", f"expected {fields.shown(self._equals)}, found {fields.shown(text)}")
        if (wanted := self.missing(text)) is not None:
            return Fault(f"it {LACKS_TEXT}", f"expected {fields.shown(wanted)} in {fields.shown(text)}")
        if not self.json:
            return None
        if (document := parsed(text)) is None:
            return Fault("it is not a JSON document", f"expected {fields.shown(self.json)}, found {fields.shown(text)}")
        wrong = self.mismatches(document)
        details, values = (each.detail for each in wrong), (each.values for each in wrong)
        return Fault(", ".join(details), "; ".join(values)) if wrong else None

    def missing(self, *spellings: str) -> str | None:
        """The first text of `contains` that is in none of a value's spellings, if there is one."""
        return next((wanted for wanted in self._contains if not any(_holds(text, wanted) for text in spellings)), None)

    def mismatches(self, document: Any) -> list[fields.Mismatch]:
        """The fields of `json` that have another value in the document."""
        return fields.mismatches(self.json, document) if self.json else []

    def essence(self, text: str) -> object:
        """The part that is compared. A change elsewhere, such as in a timestamp, is not the expected change."""
        if self._equals is not None or not self:
            return text
        wrong = self.mismatches(parsed(text)) if self.json else []
        return [_holds(text, wanted) for wanted in self._contains], wrong


def _holds(text: str, wanted: str) -> bool:
    """Whatever the line ends, and with or without the last one."""
    if wanted in text:
        return True
    return bool(text) and fields.with_plain_line_ends(wanted) in fields.with_plain_line_ends(text) + "\n"


def decoded(data: bytes) -> str:
    """A stored value as text. It may be binary, so it is taken for UTF-8, and different bytes stay different text."""
    return charsets.decode(data, "utf-8-sig", errors="backslashreplace")
