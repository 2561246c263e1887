"""The results of a set of trials, and the journal that lets an interrupted set go on."""

import hashlib
import json
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from effectspan.faults import Guard
from effectspan.model import attributes as attr
from effectspan.model.explanation import strings
from effectspan.model.values import ClaimStatus, FinishReason, Verdict
from effectspan.model.verdict import FLAGGED, GOOD
from effectspan.reliability import passk

_NOT_A_SUCCESS = (ClaimStatus.GAVE_UP, ClaimStatus.IN_PROGRESS, ClaimStatus.NEEDS_INPUT)


@dataclass(frozen=True, slots=True)
class Trial:
    """The result of one trial: whether success was claimed, and whether it was observed."""

    task: str
    trial: int
    claimed: bool = False
    success: bool = False
    """As observed. `unknown` is never a success."""
    verdict: str = Verdict.UNKNOWN.value
    explanation: str = ""
    span_id: str = ""
    workspace: str = ""
    """Where its copy and its output are, if they were kept."""
    warnings: tuple[str, ...] = ()
    """The codes of its warnings, which don't change whether it was a success."""

    @classmethod
    def judged(cls, task: str, number: int, facts: Mapping[str, Any], span_id: str) -> "Trial":
        claimed = (
            facts.get(attr.FINISH_REASON) == FinishReason.SUCCESS and facts.get(attr.CLAIM_STATUS) not in _NOT_A_SUCCESS
        )
        verdict = facts[attr.VERDICT]
        # An agent that only asked a question has no_change, and has not done the task.
        success = verdict in GOOD and (claimed or verdict == Verdict.VERIFIED)
        return cls(
            task,
            number,
            claimed,
            success,
            verdict,
            facts[attr.EXPLANATION],
            span_id,
            warnings=tuple(strings(facts, attr.WARNINGS)),
        )


@dataclass(frozen=True, slots=True)
class Trials:
    """What `effectspan.trials` gives. Each curve is by k."""

    id: str
    results: tuple[Trial, ...]

    @property
    def pass_hat_k(self) -> dict[int, float]:
        return {int(k): rate for k, rate in self.as_json()["pass_hat_k"].items()}

    @property
    def claimed_pass_hat_k(self) -> dict[int, float]:
        return {int(k): rate for k, rate in self.as_json()["claimed_pass_hat_k"].items()}

    @property
    def false_success_rate(self) -> float | None:
        """The share of claimed successes that were flagged. None if none was claimed."""
        flagged = [trial.verdict in FLAGGED for trial in self.results if trial.claimed]
        return sum(flagged) / len(flagged) if flagged else None

    def as_json(self) -> dict[str, Any]:
        """Everything, as `--json` writes it."""
        claimed = passk.curves(passk.tally((trial.task, trial.claimed) for trial in self.results))
        claims, rate = sum(trial.claimed for trial in self.results), self.false_success_rate
        return passk.curves(passk.tally((trial.task, trial.success) for trial in self.results)) | {
            "claimed_pass_hat_k": claimed["pass_hat_k"],
            "claimed_pass_hat_k_interval": claimed["pass_hat_k_interval"],
            "false_success_rate": rate,
            "false_success_rate_interval": None if rate is None else passk.wilson(rate, claims),
            "unknown_count": sum(trial.verdict == Verdict.UNKNOWN for trial in self.results),
            "warned_count": sum(bool(trial.warnings) for trial in self.results),
            "id": self.id,
            "results": [asdict(trial) | {"warnings": list(trial.warnings)} for trial in self.results],
        }


class Journal:
    """The finished trials of a set that has not finished. With no `folder`, nothing is kept."""

    def __init__(self, folder: Path | None, plan: str, *, resume: bool) -> None:
        name = hashlib.sha256(os.fsencode(plan)).hexdigest()[:32]
        self._path = folder / "trials" / f"{name}.journal" if folder else None
        self.id = secrets.token_hex(8)
        self.done: dict[tuple[str, int], Trial] = {}
        if not resume:
            self.remove()
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines() if self._path else ():
                with suppress(ValueError, TypeError, AttributeError):  # a torn line
                    self.id, fields = json.loads(line)
                    trial = Trial(**fields | {"warnings": tuple(fields.get("warnings", ()))})
                    self.done[trial.task, trial.trial] = trial

    def add(self, trial: Trial) -> None:
        self.done[trial.task, trial.trial] = trial
        if self._path:
            with Guard("keeping a trial's result"):
                for folder in (self._path.parent.parent, self._path.parent):
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with open(os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "a") as file:
                    file.write("\n" + json.dumps([self.id, asdict(trial)]))

    def remove(self) -> None:
        if self._path:
            with suppress(OSError):
                self._path.unlink()
