"""What is remembered of one run: where it changed things, and how much. No content is kept."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from effectspan.habits.places import family_of, place_of
from effectspan.interruptions import suppress
from effectspan.model import attributes as attr
from effectspan.model.explanation import strings
from effectspan.model.values import FinishReason, ObservationStatus
from effectspan.model.verdict import GOOD
from effectspan.observers.files.paths import path_of
from effectspan.otlp.spans import SpanRecord

MAX_PLACES = 48
_MAX_EFFECTS_READ = 10_000
_MAX_FILES_MEASURED = 256


class Amount(NamedTuple):
    """How much changed in one place."""

    changes: int
    size: int | None = None
    """The bytes that its files held afterwards, or the rows that changed in its tables, where that was measured."""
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
        cls,
        weekday: int,
        changes: Sequence[tuple[str, str]],
        cwd: str,
        *,
        is_partial: bool = False,
        size_of: Callable[[str], int | None] = lambda uri: None,
    ) -> "RunSummary":
        """`changes` are URIs, each with what happened to it."""
        grouped: dict[str, list[tuple[str, str]]] = {}
        for uri, change in changes[:_MAX_EFFECTS_READ]:
            grouped.setdefault(place_of(uri, cwd), []).append((uri, change))
        places = {}
        for place, group in sorted(grouped.items(), key=lambda item: (-len(item[1]), item[0]))[:MAX_PLACES]:
            is_new = all(change == "created" or not uri.startswith("file:") for uri, change in group)
            left = {uri for uri, change in group if change != "deleted" or not uri.startswith("file:")}
            sizes = list(map(size_of, left)) if len(left) <= _MAX_FILES_MEASURED else [None]
            size = None if None in sizes else sum(filter(None, sizes))
            places[place] = Amount(len(group), size, family_of(place) if is_new else None)
        return cls(weekday, places, is_partial or len(grouped) > MAX_PLACES or len(changes) > _MAX_EFFECTS_READ)

    @classmethod
    def of_span(cls, run: SpanRecord, cwd: str) -> "RunSummary":
        """A stored run, whose files' sizes are not known."""
        is_partial = run.attributes.get(attr.OBSERVATION_STATUS) != ObservationStatus.COMPLETE
        return cls.of(weekday_of(run.start_time), changes_of(run), cwd, is_partial=is_partial)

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
    return facts.get(attr.FINISH_REASON) == FinishReason.SUCCESS and facts.get(attr.VERDICT) in GOOD


def changes_of(run: SpanRecord) -> list[tuple[str, str]]:
    columns = (strings(run.attributes, name) for name in (attr.ARTIFACT_URIS, attr.ARTIFACT_CHANGES))
    return [(uri, change) for uri, change in zip(*columns, strict=False)]


def weekday_of(nanoseconds: int) -> int:
    return time.localtime(nanoseconds / 1e9).tm_wday


def size_on_disk(uri: str) -> int | None:
    """None for a file that was deleted, and for what is no file."""
    with suppress(OSError):
        return os.lstat(path_of(uri)).st_size if uri.startswith("file:") else None
    return None
