"""The output of `node --test`: TAP or the spec reporter's, with the same summary after either."""

import re
from collections import Counter

from effectspan.testruns.counts import Counts
from effectspan.testruns.runners.base import NUMBER, Line, on
from effectspan.testruns.runners.tap import TapParser

_SUMMARY = "[#\N{INFORMATION SOURCE}]"
_TEST_FILE = re.compile(r"(?:(?:/|[A-Z]:\\).*|(?=\S*test)\S*)\.[cm]?[jt]s")


class NodeTest(TapParser):
    """Reads any other TAP as its base class does.

    Node reports a file that exits before its tests, or has none, as one passing test. Here that is a skipped one.
    """

    def forget_stream(self) -> None:
        super().forget_stream()
        self._numbers: Counter[str] = Counter()
        self._empty_files = self._crosses = 0
        self._has_subtests = False

    def point_seen(self, description: str, outcome: str) -> None:
        name = description.removeprefix(" - ")
        if outcome == "passed" and not self._has_subtests and name.endswith("s") and _TEST_FILE.fullmatch(name[-500:]):
            self._empty_files += 1
        self._has_subtests = False

    @on(r"(?:    1\.\.\d|▶ )")
    def _subtests(self, line: Line) -> None:
        self._has_subtests = True

    @on(r"(?P<mark>[✔✖]) (?P<name>.{1,500}) \([\d.]+ms\)$")
    def _spec_point(self, line: Line) -> None:
        self._crosses += line["mark"] == "✖"
        self.point_seen(line["name"], "passed" if line["mark"] == "✔" else "failed")

    @on(rf"{_SUMMARY} (?P<name>tests|pass|fail|cancelled|skipped|todo) (?P<number>{NUMBER})$")
    def _number(self, line: Line) -> None:
        self._numbers[line["name"]] = int(line["number"])

    @on(rf"(?P<mark>{_SUMMARY}) duration_ms [\d.]+$")
    def _finish(self, line: Line) -> None:
        numbers = self._numbers
        if "fail" not in numbers:
            return
        if line["mark"] != "#":  # The spec reporter's, so any TAP before it is another program's.
            self.add(self.unfinished())
            self._points.clear()
        empty = min(self._empty_files, numbers["pass"])
        # A suite whose body or hook throws is in none of the numbers.
        failed = numbers["fail"] + numbers["cancelled"] or self._points["failed"] or self._crosses
        skipped = numbers["skipped"] + numbers["todo"] + empty
        self.add(
            Counts("node", numbers.get("tests"), numbers["pass"] - empty, failed, skipped, complete="pass" in numbers)
        )
        self.forget_stream()

    def hint(self) -> Counts | None:
        failed = self._numbers["fail"] or self._crosses
        return super().hint() or (Counts("node", failed=failed) if failed else None)
