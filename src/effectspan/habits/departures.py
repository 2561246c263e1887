"""A job's habits, and how a run departs from them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from effectspan.context.forks import cached_property
from effectspan.habits.places import COMMIT, is_file
from effectspan.habits.summary import Amount, RunSummary
from effectspan.habits.usual import LEARNED_AFTER, Range, always, usual_range
from effectspan.model.text import first_few
from effectspan.model.values import WarningCode
from effectspan.model.warnings import RunWarning

_RENAMED_AFTER = 5
"""A place that another has stood in for this many times in a row has been renamed."""
_ALIKE = 0.6
"""The share of a typical run's places that must be ones that the job comes back to."""
_FEWEST_CHANGES, _FEWEST_BYTES = 5, 64
"""Below these, "far less" means nothing."""
_SATURDAY = 5


class Habits:
    """What a job's past runs, oldest first, say of its next one on a given day of the week, or on any."""

    def __init__(self, past: Sequence[RunSummary], weekday: int | None) -> None:
        self._past = past
        self._amounts = [run.amounts() for run in past]
        self._times = Counter(place for amounts in self._amounts for place in amounts)
        self._cohorts: list[Sequence[int]] = [range(len(past))]
        """All the runs, those of the same part of the week, and those of the same day."""
        if weekday is not None:
            is_weekend = weekday >= _SATURDAY
            self._cohorts += [
                [index for index, run in enumerate(past) if (run.weekday >= _SATURDAY) == is_weekend],
                [index for index, run in enumerate(past) if run.weekday == weekday],
            ]

    @cached_property
    def are_alike(self) -> bool:
        """Whether the runs resemble each other at all. A coding agent's don't, though each may make a commit."""
        busy = [run for run in self._past if run.places]
        often = {place for place, times in self._times.items() if times >= 0.3 * len(busy)}
        shares = []
        for run in busy[-2 * LEARNED_AFTER :]:
            places = {place: each for place, each in run.places.items() if place != COMMIT}
            shares.append(
                sum(place in often or each.family in often for place, each in places.items()) / (len(places) or 1)
            )
        return len(busy) >= LEARNED_AFTER and sum(shares) >= _ALIKE * len(shares)

    def places(self) -> dict[str, int]:
        """The places that it always changes, with the number of runs in which it did."""
        found = {place: self._always_changes(place) for place in self._candidates() if self.are_alike}
        return self._narrowest({place: times for place, times in found.items() if times})

    def always_changes_something(self) -> int:
        """In how many runs it changed something, if that is its habit, and otherwise 0."""
        return self._always([bool(run.places) for run in self._past]) if self.are_alike else 0

    def range_of(self, place: str, measure: Callable[[Amount], int | None]) -> Range | None:
        """The usual range of a measure, in the runs that changed the place on days like this one."""
        values = {index: measure(amounts[place]) for index, amounts in enumerate(self._amounts) if place in amounts}
        series = [
            [value for index in cohort if (value := values.get(index)) is not None] for cohort in self._cohorts[:2]
        ]
        usual = usual_range(series[-1])
        has_changed = usual and all(map(usual.is_far_below, series[0][-LEARNED_AFTER:]))
        return usual if usual and not has_changed else usual_range(series[0])

    def departures(
        self, run: RunSummary, is_in_sight: Callable[[str], bool] = lambda place: True
    ) -> Iterator[RunWarning]:
        """The warnings of a run that ended in success. Only a place that `is_in_sight` can be missed."""
        recent = self._past[-LEARNED_AFTER:]
        # What is newly out of sight may well have happened.
        if not self.are_alike or (run.is_partial and not all(each.is_partial for each in recent)):
            return
        if not run.places:
            usual = self.places()
            missed = list(filter(is_in_sight, usual))
            if (missed or not usual) and (times := self.always_changes_something()):
                where = first_few(missed) or "something"
                detail = f"This job changed {where} in {times} earlier runs, and this run changed nothing."
                yield RunWarning(WarningCode.NOTHING_CHANGED, detail)
            return
        amounts = run.amounts()
        missing = {place: self._always_changes(place) for place in self._candidates() if place not in amounts}
        for place, times in self._narrowest({place: times for place, times in missing.items() if times}).items():
            if not is_in_sight(place):
                continue
            verb = "made" if place == COMMIT else "changed"
            instead = first_few(list(run.places))
            detail = f"This job {verb} {place} in {times} earlier runs, but this run changed only {instead}."
            yield RunWarning(WarningCode.MISSING_PLACE, detail)
        less = {place: self._far_less(place, amounts[place]) for place in self._candidates() if place in amounts}
        for place in self._narrowest({place: 1 for place, detail in less.items() if detail}):
            yield RunWarning(WarningCode.FAR_LESS, str(less[place]))

    def _candidates(self) -> list[str]:
        return [place for place, times in self._times.items() if times >= LEARNED_AFTER]

    def _narrowest(self, found: dict[str, int]) -> dict[str, int]:
        """Without the families that only repeat one of the places."""
        families = {
            each.family for run in self._past[-LEARNED_AFTER:] for place, each in run.places.items() if place in found
        }
        return {place: times for place, times in found.items() if place not in families}

    def _always_changes(self, place: str) -> int:
        """A run that changed nothing at all says nothing of where the job works when it has work."""
        changed = [place in amounts if amounts else None for amounts in self._amounts]
        return self._always(changed, _RENAMED_AFTER if self._has_a_stand_in(place) else LEARNED_AFTER)

    def _always(self, did_it: Sequence[bool | None], ends_after: int = LEARNED_AFTER) -> int:
        """A habit may hold on every day, on workdays or weekends alone, or on one day of the week."""
        series = [[did for index in cohort if (did := did_it[index]) is not None] for cohort in self._cohorts]
        if any(len(days) >= 2 and not any(days) for days in series[1:]):
            return 0  # It has never done it on a day like this.
        last = [did for did in did_it if did is not None][-ends_after:]
        # Some days may have a perfect record by chance, so the others must mostly go without.
        everything = series[0]
        telling = [days for days in series if 2 * (sum(everything) - sum(days)) <= len(everything) - len(days)]
        return next(filter(None, (always(days, ends_after) for days in telling)), 0) if any(last) else 0

    def _has_a_stand_in(self, place: str) -> bool:
        """Whether each of the latest runs changed a place that the job had never changed along with this one."""
        busy = [amounts for amounts in self._amounts if amounts]
        if place in busy[-1]:
            return False
        constant = set(busy[-1]).intersection(*busy[-_RENAMED_AFTER:])
        return bool(constant.difference(*(amounts for amounts in busy if place in amounts)))

    def _far_less(self, place: str, now: Amount) -> str | None:
        usual = self.range_of(place, lambda amount: amount.changes)
        if usual and usual.least >= _FEWEST_CHANGES and usual.is_far_below(now.changes):
            return f"This job usually makes {between(usual)} changes in {place}, and this run made {now.changes}."
        if now.size is None:
            return None
        usual = self.range_of(place, lambda amount: amount.size)
        if not is_file(place):
            if usual and usual.least >= _FEWEST_CHANGES and usual.is_far_below(now.size):
                return f"This job usually changes {between(usual)} rows in {place}, and this run changed {now.size:,}."
            return None
        sizes = [size for amounts in self._amounts if place in amounts and (size := amounts[place].size) is not None]
        if usual and usual.least >= _FEWEST_BYTES and usual.is_far_below(now.size):
            return f"This job usually leaves {between(usual)} bytes in {place}, and this run left {now.size:,}."
        # A file that is only ever appended to is large whatever a run adds.
        usual = usual_range([after - before for before, after in pairwise(sizes)])
        added = now.size - sizes[-1] if sizes else 0
        if usual and usual.least >= _FEWEST_BYTES and added >= 0 and usual.is_far_below(added):
            return f"This job usually adds {between(usual)} bytes to {place}, and this run added {added:,}."
        return None


def between(usual: Range) -> str:
    return f"{usual.least:,}" if usual.least == usual.most else f"{usual.least:,} to {usual.most:,}"
