"""The output of unittest, and of Django's runner, which is built on it."""

import re
from dataclasses import replace

from effectspan.testruns.counts import Counts
from effectspan.testruns.runners.base import NUMBER, Line, Parser, on

_DETAIL = re.compile(rf"([a-z][a-z ]{{0,30}})=({NUMBER})", re.ASCII)


class Unittest(Parser):
    def __init__(self) -> None:
        super().__init__()
        # Django says what it found on stdout and the rest on stderr, so they come in either order.
        self._found = self._announced_runs = self._finished_runs = 0
        self._reset()

    def _reset(self) -> None:
        self._ran: int | None = None
        self._marks = ""
        self._passes = self._failures = 0

    @on(rf"Found (?P<tests>{NUMBER}) test\(s\)\.")
    def _before_write(self, line: Line) -> None:
        self._found += int(line["tests"])
        self._announced_runs += 1

    @on(r"(?P<marks>[.sxuFE]++)$")
    def _progress(self, line: Line) -> None:
        self._marks = line["marks"]

    @on(r"test\w*+ \([\w.]++\) \.\.\. ok$")
    def _pass(self, line: Line) -> None:
        self._passes += 1

    @on(r"(?:FAIL|ERROR): (?:test|setUp|tearDown)\w*+ \([\w.]++\)")
    def _failure(self, line: Line) -> None:
        self._failures += 1

    @on(rf"Ran (?P<tests>{NUMBER}) tests? in -?[\d.]+s$")
    def _count(self, line: Line) -> None:
        self._ran = int(line["tests"])

    @on(r"(?P<result>OK|FAILED|NO TESTS RAN)(?: \((?P<details>[a-z ]+=[\w =,]{1,200})\))?$")
    def _finish(self, line: Line) -> None:
        details = {name: int(number) for name, number in _DETAIL.findall(line["details"] or "")}
        failed = sum(details.get(name, 0) for name in ("failures", "errors", "unexpected successes"))
        if self._ran is None and not failed:
            return
        failed = max(failed, int(line["result"] == "FAILED"))
        skipped = details.get("skipped", 0) + details.get("expected failures", 0)
        ran = self._ran or 0
        # A skipped class or subtest is in `skipped` and not in `ran`, so subtracting can lose real passes.
        dots = self._marks.count(".") if self._marks.count("s") == details.get("skipped") else 0
        passed = min(ran, max(ran - failed - skipped, dots, self._passes))
        self.add(Counts("unittest", self._ran, passed, failed, skipped, complete=True))
        self._finished_runs += 1
        self._reset()

    def unfinished(self) -> Counts | None:
        if self._ran is not None or self._failures or self._passes or self._announced_runs > self._finished_runs:
            return Counts("unittest", passed=self._passes, failed=self._failures)
        return None

    def result(self) -> Counts | None:
        counts = super().result()
        if counts and self._found > (counts.collected or 0) and not counts.skipped:  # A skipped class counts as one.
            return replace(counts, collected=self._found)
        return counts
