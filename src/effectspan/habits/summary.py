"""What is remembered of one run: where it changed things, and how much. No content is kept."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from effectspan.habits.places import family_of, place_of
from effectspan.model import attributes as attr
from effectspan.model.explanation import strings
from effectspan.model.values import FinishReason, ObservationStatus, Verdict
from effectspan.observers.files.paths import path_of
from effectspan.otlp.spans import SpanRecord

MAX_PLACES = 48
_MAX_EFFECTS_READ = 10_000
_MAX_FILES_MEASURED = 256
_TEACHING = (Verdict.VERIFIED, Verdict.CHANGED, Verdict.NO_CHANGE)


class Amount(NamedTuple):
    """How much changed in one place."""

    changes: int
    size: int | None = None
    """The bytes that its files held afterwards, where that was measured."""
    family: str | None = None
    """The wider place, for something that the run created."""


@dataclass(frozen=True, slots=True)
class RunSummary:
    """A run that ended in success."""

    weekday: int
    """Monday is 0, in local time."""
    places: Mapping[str, Amount]
    is_partial: bool = False
    """Whether some of its work may have been out of sight."""

    @classmethod
    def of(
        cls, started: int, changes: Sequence[tuple[str, str]], cwd: str, *, is_partial: bool, measure: bool
    ) -> "RunSummary":
        """`changes` are URIs with what happened to each. With `measure`, the files' sizes are read now."""
        grouped: dict[str, list[tuple[str, str]]] = {}
        for uri, change in changes[:_MAX_EFFECTS_READ]:
            grouped.setdefault(place_of(uri, cwd), []).append((uri, change))
        places = {}
        for place, group in sorted(grouped.items(), key=lambda item: (-len(item[1]), item[0]))[:MAX_PLACES]:
            is_new = all(change == "created" or not uri.startswith("file:") for uri, change in group)
            places[place] = Amount(
                len(group), _size_of(group) if measure else None, family_of(place) if is_new else None
            )
        weekday = time.localtime(started / 1e9).tm_wday
        return cls(weekday, places, is_partial or len(grouped) > MAX_PLACES or len(changes) > _MAX_EFFECTS_READ)

    @classmethod
    def of_span(cls, run: SpanRecord, cwd: str) -> "RunSummary":
        facts = run.attributes
        changes = list(zip(strings(facts, attr.ARTIFACT_URIS), strings(facts, attr.ARTIFACT_CHANGES), strict=False))
        is_partial = facts.get(attr.OBSERVATION_STATUS) != ObservationStatus.COMPLETE
        return cls.of(run.start_time, changes, cwd, is_partial=is_partial, measure=False)

    def amounts(self) -> dict[str, Amount]:
        """The amounts of its places, and of their families."""
        amounts = dict(self.places)
        for amount in self.places.values():
            if amount.family:
                known = amounts.get(amount.family, Amount(0, 0))
                size = None if amount.size is None or known.size is None else known.size + amount.size
                amounts[amount.family] = Amount(known.changes + amount.changes, size)
        return amounts


def teaches(facts: Mapping[str, Any]) -> bool:
    """Whether a run may become part of its job's habit: it was neither flagged, nor unfinished, nor unknown."""
    return facts.get(attr.FINISH_REASON) == FinishReason.SUCCESS and facts.get(attr.VERDICT) in _TEACHING


def _size_of(group: Sequence[tuple[str, str]]) -> int | None:
    if len(group) <= _MAX_FILES_MEASURED and all(uri.startswith("file:") for uri, _ in group):
        with suppress(OSError):  # A file that was deleted has no size.
            return sum(os.lstat(path_of(uri)).st_size for uri, _ in group)
    return None
