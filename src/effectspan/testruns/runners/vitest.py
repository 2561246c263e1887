"""The output of vitest's default reporter."""

from effectspan.testruns.counts import Counts
from effectspan.testruns.runners.base import NUMBER, Line, Parser, on, tally


class Vitest(Parser):
    def __init__(self) -> None:
        super().__init__()
        self._failures: int | None = None
        """The failures so far in this run, or None between runs."""

    @on(r" RUN  v\d+\.\d+")
    def _start(self, line: Line) -> None:
        self.add(self.unfinished())
        self._failures = 0

    @on(r" FAIL  \S")
    def _failure(self, line: Line) -> None:
        self._failures = (self._failures or 0) + 1

    @on(rf" *+Test Files  (?P<tally>{NUMBER} .{{0,200}})")
    def _files(self, line: Line) -> None:
        self._failures = tally(line["tally"])["failed"]

    @on(rf" *+Tests  (?:no tests|(?P<tally>(?:{NUMBER} [a-z][a-z |\d]{{0,200}})?) \((?P<total>{NUMBER})\))$")
    def _finish(self, line: Line) -> None:
        numbers = tally(line["tally"] or "")
        failed = max(numbers["failed"], self._failures or 0)  # A file that doesn't load has no tests to fail.
        skipped = numbers["skipped"] + numbers["todo"] + numbers["expected"]
        self.add(Counts("vitest", int(line["total"] or 0), numbers["passed"], failed, skipped, complete=True))
        self._failures = None

    @on(rf" *+Errors  (?P<errors>{NUMBER}) errors?$")
    def _unhandled(self, line: Line) -> None:
        self.add(Counts("vitest", failed=int(line["errors"]), complete=True))

    @on(r"No test files found, exiting with code")
    def _find_nothing(self, line: Line) -> None:
        self.add(Counts("vitest", 0, complete=True))
        self._failures = None

    def unfinished(self) -> Counts | None:
        return None if self._failures is None else Counts("vitest", failed=self._failures)
