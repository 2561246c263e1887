"""pytest's terminal output."""

from collections import Counter

from effectspan.testruns.counts import Counts, total
from effectspan.testruns.runners.base import NUMBER, Line, Parser, on, tally

_OUTCOME = r"(?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?|rerun|subtests|tests? collected)"
_FIRST = rf"(?:no tests (?:ran|collected)|{NUMBER}(?:/{NUMBER})? {_OUTCOME})"
_SUMMARY = rf"(?P<tally>{_FIRST}.{{0,300}}) in [\d.]+(?:s| seconds)(?: \([\w:, ]+\))?"


class Pytest(Parser):
    def __init__(self) -> None:
        super().__init__()
        self._reset()

    def _reset(self) -> None:
        self.holds_the_output = False
        self._depth = 0
        self._inner: Counts | None = None
        self._collected: int | None = None
        self._interrupted = False
        self._failures = 0
        self._marks: Counter[str] = Counter()
        self._reached_the_end = False

    @on(r"(?:[!-<>-~]++ [.sxXFE]*+)?=+ test session starts =+$")
    def _start(self, line: Line) -> None:
        """Under `-s`, one that a test starts follows the outer one's progress on its line."""
        self._depth += 1
        self.holds_the_output = True

    @on(rf"collect(?:ing \.\.\. collect)?ed (?P<items>{NUMBER}) items?(?P<rest>(?: / .*)?)$")
    def _collect(self, line: Line) -> None:
        if self._depth <= 1:
            others = tally(line["rest"])
            self._collected = int(line["items"]) - others["deselected"] + others["skipped"]

    @on(rf"{NUMBER} workers? \[(?P<items>{NUMBER}) items?\]")
    def _distribute(self, line: Line) -> None:
        if self._depth <= 1:
            self._collected = int(line["items"])

    @on(r"!+ (?:_pytest\.outcomes\.Exit|Exit:|KeyboardInterrupt|Interrupted: )")
    def _interrupt(self, line: Line) -> None:
        self._interrupted = self._interrupted or self._depth <= 1

    @on(r"(?:FAILED|ERROR) \S{1,500}\.py(?:::| - |$)")
    def _failure(self, line: Line) -> None:
        self._failures += 1

    @on(r"(?P<marks>[.sxXFE]++) ++\[ *(?P<percent>\d+)%\]$")
    def _progress(self, line: Line) -> None:
        self._marks.update(line["marks"])
        self._reached_the_end = line["percent"] == "100"

    @on(rf"=+ {_SUMMARY} =+$")
    def _finish(self, line: Line) -> None:
        if self._depth > 1:
            # A test's own pytest run, if the outer one ends too. Otherwise the next run after one that died.
            self._depth -= 1
            self._inner = total([self._inner, _counts(line["tally"], None, complete=True)])
        else:
            self.add(_counts(line["tally"], self._collected, complete=not self._interrupted))
            self._reset()

    @on(rf"{_SUMMARY}$")
    def _finish_quietly(self, line: Line) -> None:
        if not self._depth:
            self._finish(line)

    def unfinished(self) -> Counts | None:
        marks = self._marks
        if not (self._depth or marks or self._failures or self._interrupted):
            return None
        run = Counts(
            "pytest",
            self._collected,
            passed=marks["."] + marks["X"],
            failed=max(marks["F"] + marks["E"], self._failures),
            skipped=marks["s"] + marks["x"],
            complete=self._reached_the_end and not (self._depth or self._interrupted),  # -qq prints no summary.
        )
        return total([run, self._inner])


def _counts(summary: str, collected: int | None, *, complete: bool) -> Counts:
    numbers = tally(summary)
    return Counts(
        "pytest",
        collected,
        passed=numbers["passed"] + numbers["xpassed"],
        failed=numbers["failed"] + numbers["error"] + numbers["errors"],
        skipped=numbers["skipped"] + numbers["xfailed"],
        complete=complete,
    )
