"""The Test Anything Protocol. Only top-level points count: a subtest is summed up by its parent."""

import re
from collections import Counter

from effectspan.testruns.counts import Counts
from effectspan.testruns.runners.base import NUMBER, Line, Parser, on

# Only the first `#` that is neither escaped nor inside a word can start one.
_DIRECTIVE = re.compile(r"(?:[^#\\]|\\.|(?<=[^\s\\])#)*+#\s*+(?:skip|todo)", re.IGNORECASE)


class TapParser(Parser):
    def __init__(self) -> None:
        super().__init__()
        self.forget_stream()

    def forget_stream(self) -> None:
        self._has_version = self._bailed_out = self._plan_came_last = self._subtest_failed = False
        self._plan: range | None = None
        self._points: Counter[str] = Counter()
        self._last_number: int | None = None
        self._extremes: tuple[int, ...] = ()
        """The lowest and the highest number, for a plan that comes last."""

    def _next_stream(self) -> None:
        self.add(self.unfinished())
        self.forget_stream()

    def point_seen(self, description: str, outcome: str) -> None:
        """For a dialect to look at."""

    @on(r"TAP version \d+$")
    def _version(self, line: Line) -> None:
        if self._has_version or self._points or self._bailed_out:
            self._next_stream()
        self._has_version = True

    @on(rf"(?P<first>{NUMBER})\.\.(?P<last>{NUMBER})[ \t]*+(?:#.*)?$")
    def _plan_line(self, line: Line) -> None:
        if self._plan is not None:
            self._next_stream()
        self._plan = range(int(line["first"]), int(line["last"]) + 1)
        self._plan_came_last = bool(self._points)

    @on(rf"(?P<result>ok|not ok)(?: +(?P<number>{NUMBER}))?(?P<description>(?:[ \t].*)?)$")
    def _point(self, line: Line) -> None:
        number = int(line["number"]) if line["number"] else None
        is_over = self._plan is not None and (self._plan_came_last or self._points.total() >= len(self._plan))
        if self._bailed_out or (is_over and number is None and line["result"] == "ok"):
            return
        if is_over and number == 1:
            self._next_stream()
        outcome = "passed" if line["result"] == "ok" else "failed"
        if "#" in line["description"] and _DIRECTIVE.match(line["description"]):
            outcome = "skipped"
        if number is not None and (number == self._last_number or not (self._plan is None or number in self._plan)):
            outcome = "failed"
        self._points[outcome] += 1
        self._last_number = number
        if number is not None:
            self._extremes = (min((number, *self._extremes)), max((number, *self._extremes)))
        self._subtest_failed &= outcome == "passed"
        self.point_seen(line["description"], outcome)

    @on(r"(?:    )++not ok\b(?P<description>.*)")
    def _failing_subtest(self, line: Line) -> None:
        self._subtest_failed |= not _DIRECTIVE.match(line["description"])

    @on(r" *+Bail out!")
    def _bail_out(self, line: Line) -> None:
        self._bailed_out = True

    def _stream(self) -> Counts:
        points, planned = self._points, None if self._plan is None else len(self._plan)
        complete = planned is not None and points.total() <= planned and not self._bailed_out
        is_outside_plan = self._plan is not None and any(number not in self._plan for number in self._extremes)
        hidden = int(not points["failed"] and (self._subtest_failed or is_outside_plan))
        passed = max(0, points["passed"] - hidden)
        return Counts("tap", planned, passed, points["failed"] + hidden, points["skipped"], complete)

    def unfinished(self) -> Counts | None:
        return self._stream() if self._has_version or (self._plan is not None and self._points) else None

    def hint(self) -> Counts | None:
        return self._stream() if self._plan is not None or self._extremes or self._bailed_out else None
