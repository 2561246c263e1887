"""The output of `cargo test`, which has a run for each test binary and one for the doc-tests."""

from effectspan.testruns.counts import Counts
from effectspan.testruns.runners.base import NUMBER, Line, Parser, on, tally


class Cargo(Parser):
    def __init__(self) -> None:
        super().__init__()
        self._collected: int | None = None
        self._failures = 0
        self._has_failed = False

    @on(rf"running (?P<tests>{NUMBER}) tests?$")
    def _start(self, line: Line) -> None:
        self.add(self.unfinished())
        self._collected, self._failures = int(line["tests"]), 0

    @on(r"test \S.{0,500} \.\.\. FAILED$")
    def _failure(self, line: Line) -> None:
        self._failures += 1
        self._has_failed = True

    @on(rf"test result: (?P<result>ok|FAILED)\. (?P<tally>{NUMBER} passed; .{{0,200}})")
    def _finish(self, line: Line) -> None:
        numbers = tally(line["tally"])
        failed = max(numbers["failed"], int(line["result"] == "FAILED"))
        passed = numbers["passed"] + numbers["measured"]
        self.add(Counts("cargo", self._collected, passed, failed, numbers["ignored"], complete=True))
        self._collected, self._failures = None, 0
        self._has_failed |= failed > 0

    @on(rf"error: (?:(?:doc)?test failed, to rerun|{NUMBER} targets? failed)")
    def _give_up(self, line: Line) -> None:
        """All that is said of a binary that crashed, or that has its own harness."""
        if not self._has_failed:
            self._failure(line)

    def unfinished(self) -> Counts | None:
        if self._collected is None and not self._failures:
            return None
        return Counts("cargo", self._collected, failed=self._failures)
