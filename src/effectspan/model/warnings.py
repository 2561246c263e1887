"""Warnings: signs that a run did something, but not its job."""

from collections.abc import Iterable
from dataclasses import dataclass

from effectspan.model.effects import CheckResult
from effectspan.model.values import CheckStatus, WarningCode


@dataclass(frozen=True, slots=True)
class RunWarning:
    """Evidence against a run that is too weak to page on, unless the job names its code in `flag_on`."""

    code: WarningCode
    detail: str
    """One sentence that says what is usual and what was different. It is exported, so it holds no content."""

    def check(self) -> CheckResult:
        return CheckResult(f"no {self.code} warning", CheckStatus.FAILED, self.detail.removesuffix("."))


def one_of_each(warnings: Iterable[RunWarning]) -> list[RunWarning]:
    """The first warning with each code, which says how many more there were."""
    by_code: dict[WarningCode, list[RunWarning]] = {}
    for warning in dict.fromkeys(warnings):
        by_code.setdefault(warning.code, []).append(warning)
    return [
        RunWarning(first.code, f"{first.detail.removesuffix('.')} (and {len(more)} more like it).") if more else first
        for first, *more in by_code.values()
    ]
