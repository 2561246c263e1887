"""The output of `bun test`."""

from collections import Counter

from effectspan.testruns.counts import Counts
from effectspan.testruns.runners.base import NUMBER, Line, Parser, on


class Bun(Parser):
    def __init__(self) -> None:
        super().__init__()
        self._failures: int | None = None
        """The failures so far in this run, or None between runs."""
        self._tally: Counter[str] = Counter()

    @on(r"bun test v\d+\.\d+")
    def _start(self, line: Line) -> None:
        self.add(self.unfinished())
        self._failures, self._tally = 0, Counter()

    @on(r"\(fail\) \S")
    def _failure(self, line: Line) -> None:
        if self._failures is not None:
            self._failures += 1

    @on(rf" ++(?P<number>{NUMBER}) (?P<outcome>pass|fail|skip|todo|error)s?$")
    def _count(self, line: Line) -> None:
        self._tally[line["outcome"]] = int(line["number"])

    @on(rf"Ran (?P<total>{NUMBER}) tests? across {NUMBER} files?\.")
    def _finish(self, line: Line) -> None:
        tally = self._tally
        failed = max(tally["fail"], tally["error"], self._failures or 0)  # With `--bail`, there is no tally.
        # Without its line of passes, a filter has cut the summary.
        is_whole = "pass" in tally or bool(failed)
        self.add(Counts("bun", int(line["total"]), tally["pass"], failed, tally["skip"] + tally["todo"], is_whole))
        self._failures, self._tally = None, Counter()

    @on(r'error: regex ".{0,500}" matched 0 tests\.|The following filters did not match any test files')
    def _find_nothing(self, line: Line) -> None:
        self.add(Counts("bun", 0, complete=True))
        self._failures = None

    def unfinished(self) -> Counts | None:
        return None if self._failures is None else Counts("bun", failed=self._failures)
