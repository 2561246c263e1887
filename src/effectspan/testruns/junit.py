"""JUnit XML, as a stream. Test cases are counted, since the totals that suites declare are often wrong."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from xml.parsers import expat

from effectspan.model.errors import InputError
from effectspan.model.text import printable
from effectspan.testruns.counts import Counts

MAX_DEPTH = 200
MAX_TAG = 16 << 20

_SUITES = ("testsuites", "testsuite")
_PRECEDENCE = ("passed", "skipped", "failed")
_OUTCOMES = {
    **dict.fromkeys(("failure", "error", "failed", "fail"), "failed"),
    **dict.fromkeys(("skipped", "disabled", "notrun", "ignored", "suppressed"), "skipped"),
}
# No count depends on text. Without `&` there is no entity to expand, and colour codes are not allowed in XML.
_NOT_MARKUP = re.compile("[&\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(slots=True)
class _Suite:
    declared_tests: int
    cases_before: int


class _Counter:
    def __init__(self) -> None:
        self.path: list[str] = []
        self._suites: list[_Suite] = []
        self._outcomes: Counter[str] = Counter()
        self._outcome = "passed"
        self._cases = 0
        self._was_interrupted = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, parent = tag.rpartition(":")[2], self.path[-1] if self.path else None
        if parent is None and tag not in _SUITES:
            raise InputError(f"it is XML, but not JUnit's: its root is <{printable(tag, 40)}>")
        if len(self.path) >= MAX_DEPTH:
            raise InputError(f"it is nested more than {MAX_DEPTH} deep")
        self.path.append(tag)
        if tag in _SUITES:
            failures = _number(attributes, "failures") + _number(attributes, "errors")
            self._suites.append(_Suite(max(_number(attributes, "tests"), failures), self._cases))
        elif tag == "testcase":
            self._start_case(attributes)
        elif parent == "testcase":
            self._outcome = max(self._outcome, _OUTCOMES.get(tag, "passed"), key=_PRECEDENCE.index)
        elif parent in _SUITES and tag in ("error", "failure"):
            self._outcomes["failed"] += 1

    def _start_case(self, attributes: dict[str, str]) -> None:
        self._cases += 1
        stated = (_OUTCOMES.get(attributes.get(name, "").lower(), "passed") for name in ("status", "result"))
        self._outcome = max(stated, key=_PRECEDENCE.index)
        if attributes.keys() == {"time"}:  # What pytest leaves of the test that it was stopped in.
            self._was_interrupted, self._outcome = True, "skipped"

    def end(self, _: str) -> None:
        tag = self.path.pop()
        if tag == "testcase":
            self._outcomes[self._outcome] += 1
        elif tag in _SUITES:
            suite = self._suites.pop()
            if self._cases == suite.cases_before:
                self._cases += suite.declared_tests  # Said to exist, with nothing to show that they ran.

    def counts(self) -> Counts:
        passed, skipped, failed = (self._outcomes[outcome] for outcome in _PRECEDENCE)
        return Counts("junit", self._cases, passed, failed, skipped, complete=not self._was_interrupted)


def count_cases(texts: Iterable[str]) -> Counts:
    """`texts` are the pieces of one document. Raises InputError."""
    counter, parser = _Counter(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = counter.start, counter.end
    parser.EntityDeclHandler = _refuse_entity
    size = 0
    try:
        for text in texts:
            size += len(text)
            parser.Parse(_NOT_MARKUP.sub("_", text))
            if size - parser.CurrentByteIndex > MAX_TAG:
                raise InputError(f"it has a tag or a comment of more than {MAX_TAG >> 20} MiB")
    except expat.ExpatError as error:
        raise InputError(f"it is not valid XML: {error}") from None
    try:
        parser.Parse("", True)
    except expat.ExpatError as error:
        where = f"inside <{printable(counter.path[-1], 40)}>" if counter.path else "outside any suite"
        raise InputError(f"it is truncated: it ends at line {error.lineno}, {where}") from None
    return counter.counts()


def _refuse_entity(*_: object) -> None:
    raise InputError("it declares an XML entity, and those are never expanded")


def _number(attributes: dict[str, str], name: str) -> int:
    value = attributes.get(name, "").strip()
    return int(value) if value.isdecimal() and len(value) <= 12 else 0
