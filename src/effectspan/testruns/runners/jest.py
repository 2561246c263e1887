"""The output of jest's default reporter."""

from effectspan.testruns.counts import Counts
from effectspan.testruns.runners.base import NUMBER, Line, Parser, on, tally


class Jest(Parser):
    def __init__(self) -> None:
        super().__init__()
        self._failed_files: int | None = None
        """The failures so far in this run, or None between runs."""

    @on(r"(?P<result>PASS|FAIL) (?:\S++ )?\S{1,500}\.[cm]?[jt]sx?(?: \(.*)?$")
    def _file(self, line: Line) -> None:
        self._failed_files = (self._failed_files or 0) + (line["result"] == "FAIL")

    @on(rf"Test Suites: +(?P<tally>{NUMBER} .{{0,200}})")
    def _files(self, line: Line) -> None:
        self._failed_files = tally(line["tally"])["failed"]

    @on(rf"Tests: +(?P<tally>(?:{NUMBER} [a-z]+, ){{0,6}}{NUMBER} total)$")
    def _finish(self, line: Line) -> None:
        numbers = tally(line["tally"])
        failed = max(numbers["failed"], self._failed_files or 0)  # A file that doesn't load has no tests to fail.
        skipped = numbers["skipped"] + numbers["todo"]
        self.add(Counts("jest", numbers["total"], numbers["passed"], failed, skipped, complete=True))
        self._failed_files = None

    @on(r"No tests found(?:, exiting with code| related to files)")
    def _find_nothing(self, line: Line) -> None:
        self.add(Counts("jest", 0, complete=True))

    def unfinished(self) -> Counts | None:
        return None if self._failed_files is None else Counts("jest", failed=self._failed_files)
