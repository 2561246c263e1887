"""pass^k, the chance that k tries all succeed, and pass@k, the chance that any does."""

from collections.abc import Iterable, Sequence
from math import comb, sqrt
from statistics import fmean
from typing import Any, NamedTuple

_Z_95 = 1.959964


class Tally(NamedTuple):
    """One task's results."""

    successes: int
    trials: int


def tally(outcomes: Iterable[tuple[str, bool]]) -> list[Tally]:
    """Counts the successes and trials of each task, from each trial's task and whether it succeeded."""
    by_task: dict[str, list[bool]] = {}
    for task, succeeded in outcomes:
        by_task.setdefault(task, []).append(succeeded)
    return [Tally(sum(results), len(results)) for results in by_task.values()]


def pass_hat_k(tasks: Iterable[tuple[int, int]], k: int) -> float:
    """The mean over tasks of C(c, k) / C(n, k). Every task needs at least k trials."""
    return fmean(comb(successes, k) / comb(trials, k) for successes, trials in tasks)


def pass_at_k(tasks: Iterable[tuple[int, int]], k: int) -> float:
    return 1 - pass_hat_k(((trials - successes, trials) for successes, trials in tasks), k)


def wilson(rate: float, samples: int) -> tuple[float, float]:
    """The 95% score interval, which unlike the usual one is not empty at a rate of 0 or 1."""
    pull = _Z_95**2 / samples
    centre, spread = rate + pull / 2, _Z_95 * sqrt((rate * (1 - rate) + pull / 4) / samples)
    return max(0.0, min(rate, (centre - spread) / (1 + pull))), min(1.0, max(rate, (centre + spread) / (1 + pull)))


def interval(tasks: Sequence[Tally], k: int) -> tuple[float, float]:
    """The 95% interval of pass^k.

    For one task, its trials are the sample. For several, the tasks are, since one task's trials are alike.
    """
    estimate = pass_hat_k(tasks, k)
    if len(tasks) > 1:
        return wilson(estimate, len(tasks))
    low, high = wilson(tasks[0].successes / tasks[0].trials, tasks[0].trials)
    return min(estimate, low**k), max(estimate, high**k)


def curves(tasks: Sequence[Tally]) -> dict[str, Any]:
    """pass^k and pass@k for each k that every task has trials for, as the commands print them in JSON."""
    ks = range(1, min(task.trials for task in tasks) + 1)
    return {
        "pass_hat_k": {str(k): pass_hat_k(tasks, k) for k in ks},
        "pass_hat_k_interval": {str(k): interval(tasks, k) for k in ks},
        "pass_at_k": {str(k): pass_at_k(tasks, k) for k in ks},
        "task_count": len(tasks),
        "trial_count": sum(task.trials for task in tasks),
    }
