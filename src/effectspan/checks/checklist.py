"""Runs the checks of one run, so that none of them can raise, or hang, in the agent's process."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from effectspan import clock
from effectspan.checks.base import Check, CheckContext
from effectspan.context.operations import muted
from effectspan.faults import Guard
from effectspan.model.effects import CheckResult, Observation
from effectspan.model.gaps import Reach
from effectspan.model.values import CheckStatus, GapCause

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0
_UNKNOWN = CheckStatus.UNKNOWN


class _NoAnswer(CheckResult):
    """Stands in for whatever a check should have returned."""


class Checklist:
    """The checks of one run, each with what it read before the run."""

    def __init__(self, checks: Sequence[Check], cwd: str) -> None:
        self._checks = [(check, _ask(check, partial(check.before, cwd))) for check in checks]

    def evaluate(self, context: CheckContext, *, owed: bool, succeeded: bool) -> tuple[Observation, list[CheckResult]]:
        """Gives the observation with what the checks saw change, and each one's result."""
        seen, ended = context.observation, clock.monotonic()
        patient = succeeded and (owed or bool(seen.effects))
        results = []
        # These go first, since the others run commands, which may change things themselves.
        for check, before in self._checks:
            if check.demands_change:
                deadline = ended + check.patience(seen) if patient else 0
                results.append(_settle(check, before, replace(context, observation=seen), deadline))
                seen = seen.with_result(results[-1])
        if not (owed or seen.effects):
            results = [_skipped(result.name, "nothing was owed, and nothing changed") for result in results]
        for check, before in self._checks:
            if not check.demands_change and (succeeded or check.forbids_change):
                deadline = clock.monotonic() + check.within
                results.append(_settle(check, before, replace(context, observation=seen), deadline))
                if results[-1].forbidden:
                    seen = seen.with_result(results[-1])
            elif not check.demands_change:
                results.append(_skipped(check.name, "the run did not finish"))
        return seen, results


def with_doubts(results: Sequence[CheckResult], seen: Observation) -> list[CheckResult]:
    """The results as the gaps leave them: unknown checks for what can't be relied on, and no failure without proof."""
    doubts = [
        CheckResult("the claim" if gap.cause is GapCause.MISSING_CLAIM else "the integration", _UNKNOWN, gap.text)
        for gap in seen.gaps
        if gap.reach is Reach.VERDICT
    ]
    doubts += [CheckResult("forbid", _UNKNOWN, gap.text) for gap in seen.blind_forbids[:1]]
    if any(gap.reach >= Reach.CHECKS for gap in seen.gaps):
        results = [replace(each, status=_UNKNOWN) if each.status is CheckStatus.FAILED else each for each in results]
    return [*doubts, *results]


def _skipped(name: str, why: str) -> CheckResult:
    return CheckResult(name, CheckStatus.SKIPPED, why)


def _settle(check: Check, before: Any, context: CheckContext, deadline: float) -> CheckResult:
    if isinstance(before, _NoAnswer):
        return check.unknown(f"before the run, {before.detail}")
    pause = _FIRST_PAUSE
    while True:
        result = _ask(check, partial(check.after, before, context))
        if not isinstance(result, CheckResult):
            return check.unknown(f"it returned {type(result).__name__}, and not a result")
        remaining = deadline - clock.monotonic()
        if result.status == CheckStatus.PASSED or remaining <= 0:
            return result
        time.sleep(min(pause, remaining))
        pause = min(2 * pause, _LONGEST_PAUSE)


def _ask(check: Check, question: Callable[[], Any]) -> Any:
    answers: list[Any] = []

    def answer() -> None:
        with muted(), Guard(f"the check {type(check).__name__}") as guard:
            answers.append(question())
        if guard.fault:
            answers.append(_NoAnswer(check.name, CheckStatus.UNKNOWN, guard.fault))

    if check.timeout is None:
        answer()
        return answers[0]
    worker = threading.Thread(target=answer, name="effectspan-check", daemon=True)
    worker.start()
    worker.join(check.timeout)
    return answers[0] if answers else _NoAnswer(check.name, CheckStatus.UNKNOWN, f"no answer in {check.timeout:g} s")
