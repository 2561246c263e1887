"""Whether a job has a habit, going by one measure of its runs, oldest first.

A departure is never learned by itself. It stops being one when it lasts, or when it keeps coming back.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import sqrt

LEARNED_AFTER = 10
"""This many runs in a row make a habit, and as many without it end one."""
_COMES_BACK = 5
"""This many separate departures are part of the job, if they are also a fair share of its runs."""
_FAIR_SHARE = 0.08


def always(did_it: Sequence[bool], ends_after: int = LEARNED_AFTER) -> int:
    """In how many runs the job did something that is its habit. 0 if it is not a habit."""
    spells = [(did, len(list(runs))) for did, runs in groupby(did_it)]
    # Only what followed the last lasting change counts.
    ended = [index for index, (did, runs) in enumerate(spells) if not did and runs >= LEARNED_AFTER]
    if len([index for index in ended if index]) > 1 or (spells and not spells[-1][0] and spells[-1][1] >= ends_after):
        return 0
    spells = spells[ended[-1] + 1 :] if ended else spells
    learned = next((index for index, (did, runs) in enumerate(spells) if did and runs >= LEARNED_AFTER), None)
    if learned is None:
        return 0
    times, total = sum(runs for did, runs in spells if did), sum(runs for _, runs in spells)
    lapses = sum(not did for did, _ in spells)
    lapses_before = sum(not did for did, _ in spells[:learned])
    is_a_fair_share = total - times >= _FAIR_SHARE * total
    return 0 if is_a_fair_share and (lapses >= _COMES_BACK or lapses_before >= 2) else times


@dataclass(frozen=True, slots=True)
class Range:
    """The least and the most that a job's good runs have done."""

    least: int
    most: int

    def is_far_below(self, value: int) -> bool:
        """Under a third of the least, and lower still for a job whose runs vary a great deal."""
        return self.least > 0 and value < self.least * min(1 / 3, sqrt(self.least / self.most))

    def including(self, *values: int) -> "Range":
        return Range(min(self.least, *values), max(self.most, *values))


def usual_range(values: Sequence[int]) -> Range | None:
    """The range of the values, without those that were far below it at the time. None until there are enough."""
    if len(values) < LEARNED_AFTER:
        return None
    lowest, *others = sorted(values[:LEARNED_AFTER])
    usual = Range(others[0], others[-1])
    if not usual.is_far_below(lowest):  # One bad run among the first must not set the bar.
        usual = usual.including(lowest)
    low: list[int] = []
    in_a_row = spells = 0
    for seen, value in enumerate(values[LEARNED_AFTER:], start=LEARNED_AFTER + 1):
        if not usual.is_far_below(value):
            usual, in_a_row = usual if usual.least <= value <= usual.most else usual.including(value), 0
            continue
        low.append(value)
        spells += not in_a_row
        in_a_row += 1
        if in_a_row >= LEARNED_AFTER:
            usual, low, in_a_row, spells = Range(min(low[-in_a_row:]), max(low[-in_a_row:])), [], 0, 0
        elif spells >= _COMES_BACK and len(low) >= _FAIR_SHARE * seen:
            usual, low, in_a_row, spells = usual.including(*low), [], 0, 0
    return usual
