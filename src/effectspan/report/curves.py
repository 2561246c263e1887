"""Claimed and observed pass^k: for each set of trials, and for the other runs with each job as a task."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from effectspan.model import attributes as attr
from effectspan.otlp.spans import SpanRecord
from effectspan.reliability import passk
from effectspan.reliability.outcomes import Trial
from effectspan.store.history import job_name

MAX_K = 8


def as_trial(run: SpanRecord) -> Trial:
    """A stored run as a trial, so that any job's runs give claimed and observed rates."""
    facts = {attr.VERDICT: None, attr.EXPLANATION: ""} | dict(run.attributes)
    facts[attr.VERDICT] = str(facts[attr.VERDICT])
    return Trial.judged(str(facts.get(attr.TRIAL_TASK) or job_name(run)), 0, facts, run.span_id)


def curves(runs: Iterable[SpanRecord]) -> list[dict[str, Any]]:
    sets: dict[str, list[SpanRecord]] = defaultdict(list)
    jobs: dict[str, list[SpanRecord]] = defaultdict(list)
    for run in runs:
        if attr.TRIAL_ID in run.attributes:
            sets[str(run.attributes[attr.TRIAL_ID])].append(run)
        else:
            jobs[job_name(run)].append(run)
    repeated = [group for group in jobs.values() if len(group) > 1]
    # One job with few runs must not cut the curve of them all short.
    enough = min(MAX_K, max(map(len, repeated), default=0))
    together = [group for group in repeated if len(group) >= enough]
    found = []
    if len(together) > 1:
        found.append(_curve("jobs", list(chain(*together))) | {"jobsLeftOut": len(jobs) - len(together)})
    found += [_curve("trials", group) for group in sets.values()]
    return found + sorted((_curve("job", group) for group in repeated), key=_overclaim, reverse=True)


def _curve(kind: str, runs: Sequence[SpanRecord]) -> dict[str, Any]:
    trials = list(map(as_trial, runs))
    claimed = passk.tally((trial.task, trial.claimed) for trial in trials)
    observed = passk.tally((trial.task, trial.success) for trial in trials)
    most = min(task.trials for task in observed)
    ks = range(1, min(most, MAX_K) + 1)
    return {
        "kind": kind,
        "jobs": sorted(set(map(job_name, runs))),
        "runs": len(runs),
        "tasks": len(observed),
        "ended": max(run.end_time for run in runs) / 1e6,
        "mostK": most,
        "claimed": [passk.pass_hat_k(claimed, k) for k in ks],
        "observed": [passk.pass_hat_k(observed, k) for k in ks],
        "interval": [passk.interval(observed, k) for k in ks],
    }


def _overclaim(curve: dict[str, Any]) -> float:
    return float(curve["claimed"][0] - curve["observed"][0])
