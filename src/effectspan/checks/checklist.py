"""Runs the checks of one run, so that none of them can raise, or hang, in the agent's process."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from effectspan.checks.base import Check, CheckContext
from effectspan.context.operations import muted
from effectspan.faults import Guard
from effectspan.model.effects import CheckResult, Observation
from effectspan.model.values import CheckStatus, Evidence

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


class _NoAnswer(CheckResult):
    """Stands in for whatever a check should have returned."""


class Checklist:
    def __init__(self, checks: Sequence[Check], cwd: str) -> None:
        """Reads the state before the run."""
        self._checks = [(check, _ask(check, partial(check.before, cwd))) for check in checks]

    def evaluate(self, aftermath: CheckContext, *, owed: bool, succeeded: bool) -> list[CheckResult]:
        """Also adds to the observation what the checks saw, and what they could not."""
        seen, ended = aftermath.observation, time.monotonic()
        patient = succeeded and (owed or bool(seen.effects))
        results = []
        # These go first, since the others run commands, which may change things themselves.
        for check, before in self._checks:
            if check.demands_change:
                results.append(_settle(check, before, aftermath, ended + check.within if patient else 0))
                _count(results[-1], seen)
        if not (owed or seen.effects):
            results = [_skipped(result.name, "nothing was owed, and nothing changed") for result in results]
        for check, before in self._checks:
            if not check.demands_change and (succeeded or check.forbids_change):
                results.append(_settle(check, before, aftermath, time.monotonic() + check.within))
            elif not check.demands_change:
                results.append(_skipped(check.name, "the run did not finish"))
        return results


def _skipped(name: str, why: str) -> CheckResult:
    return CheckResult(name, CheckStatus.SKIPPED, why)


def _count(result: CheckResult, seen: Observation) -> None:
    known = {effect.uri for effect in seen.effects}
    read_back = {effect.uri for effect in result.effects if effect.evidence == Evidence.READ_BACK}
    seen.effects = [
        replace(effect, evidence=Evidence.READ_BACK) if effect.uri in read_back else effect for effect in seen.effects
    ]
    seen.effects += [effect for effect in result.effects if effect.uri not in known]
    if result.status == CheckStatus.UNKNOWN:  # What it reads is in scope, and was not seen.
        seen.gaps.append(f"{result.name}: {result.detail}")


def _settle(check: Check, before: Any, aftermath: CheckContext, deadline: float) -> CheckResult:
    if isinstance(before, _NoAnswer):
        return check.unknown(f"before the run, {before.detail}")
    pause = _FIRST_PAUSE
    while True:
        result = _ask(check, partial(check.after, before, aftermath))
        if not isinstance(result, CheckResult):
            return check.unknown(f"it returned {type(result).__name__}, and not a result")
        remaining = deadline - time.monotonic()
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
