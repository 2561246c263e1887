"""How many tests a run had, and what became of them."""

from collections.abc import Iterable
from dataclasses import dataclass

from effectspan.model.text import counted

NO_FINISH_RECORD = "it ended with no finish record"


@dataclass(frozen=True, slots=True)
class Counts:
    runner: str
    """The runner or the format. Several are joined by `+`."""
    collected: int | None = None
    """How many it set out to run, after any deselection. None when it didn't say."""
    passed: int = 0
    failed: int = 0
    """The tests that failed or had an error."""
    skipped: int = 0
    """The tests that were skipped, expected to fail or marked to-do."""
    complete: bool = False
    """Whether each run that started has a finish record."""
    cached: bool = False
    """Whether any result was replayed from the runner's cache."""
    by_package: bool = False
    """Whether `passed` counts packages, which is all that `go test` prints without `-v`."""
    first_hand: bool = False
    """Whether it came from a probe or a report, so that no pipe can have hidden a part of it."""

    @property
    def finished(self) -> int:
        return self.passed + self.failed + self.skipped

    @property
    def unrun(self) -> int:
        return max(0, (self.collected or 0) - self.finished)

    @property
    def problem(self) -> str | None:
        """Why the run is not green, or None if it is."""
        if self.failed:
            return f"{self.failed} failed"
        if not self.complete:
            return NO_FINISH_RECORD
        if self.unrun:
            return f"{self.unrun} of {self.collected} collected never ran"
        if not self.passed:
            return f"none passed, {self.skipped} skipped" if self.skipped else "no test ran"
        return None

    @property
    def summary(self) -> str:
        parts = [f"{counted(self.passed, 'package') if self.by_package else self.passed} passed"]
        others = {"failed": self.failed, "skipped": self.skipped, "never ran": self.unrun}
        parts += [f"{number} {outcome}" for outcome, number in others.items() if number]
        return ", ".join(parts) + (" (cached)" if self.cached else "")


def total(runs: Iterable[Counts | None]) -> Counts | None:
    """Several runs as one. A surplus in one never makes up for tests that another left unrun."""
    known = [run for run in runs if run]
    if len(known) < 2:
        return known[0] if known else None
    says_collected = any(run.collected is not None for run in known)
    return Counts(
        "+".join(dict.fromkeys(name for run in known for name in run.runner.split("+"))),
        collected=sum(run.finished + run.unrun for run in known) if says_collected else None,
        passed=sum(run.passed for run in known),
        failed=sum(run.failed for run in known),
        skipped=sum(run.skipped for run in known),
        complete=all(run.complete for run in known),
        cached=any(run.cached for run in known),
        by_package=any(run.by_package for run in known),
        first_hand=all(run.first_hand for run in known),
    )
