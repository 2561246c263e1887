"""A job's schedule, read from its text: an interval or a cron expression."""

import re
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

from croniter import CroniterError, croniter

from effectspan.model.errors import InputError
from effectspan.parsing import durations

MAX_LENGTH = 512

_LONGEST_INTERVAL = 10 * 366 * 86400
_FORMS = 'use a cron expression of five fields, such as "0 2 * * *", or an interval, such as "24h"'

# The values that a field allows, or None for all of them.
Field = frozenset[int] | None
LAST = -1


@dataclass(frozen=True, slots=True)
class Interval:
    """A schedule that gives the longest time between two runs."""

    seconds: float


@dataclass(frozen=True, slots=True)
class Cron:
    """A cron expression, as the values that each field allows."""

    minutes: Field
    hours: Field
    days: Field  # may hold LAST
    months: Field
    weekdays: Field  # Sunday is 0
    weeks: dict[int, frozenset[int]]  # for `fri#2` and `L5`: which of a month's such weekdays, by weekday
    either_day: bool  # cron runs on a matching day *or* weekday when both are restricted

    @property
    def shortest_gap(self) -> int:
        """The fewest seconds between two of its times, or an hour if that is less."""
        minutes = sorted(self.minutes or range(60))
        return 60 * min(later - earlier for earlier, later in pairwise([*minutes, minutes[0] + 60]))


def parse_schedule(text: str) -> Interval | Cron:
    if len(text) > MAX_LENGTH:
        raise InputError(f"the schedule is longer than {MAX_LENGTH} characters")
    words = " ".join(text.split())
    try:
        if (seconds := durations.seconds_in(re.sub(r"(?i)^@?every ", "", words))) is not None:
            if durations.may_mean_months(words):
                raise ValueError('M could be minutes or months: write "min", or use days')
            return _interval(seconds)
        return _cron(words.lower())
    except ValueError as error:
        raise InputError(f"the schedule {text!r} can't be used: {error}") from None


def _interval(seconds: float) -> Interval:
    if not 1 <= seconds <= _LONGEST_INTERVAL:
        raise ValueError("an interval is from a second to ten years")
    return Interval(seconds)


def _cron(text: str) -> Cron:
    fields = text.split()
    if len(fields) != 5 and not text.startswith("@"):
        raise ValueError(_FORMS)
    if re.search(r"\b[hr]\b|[\dl]w\b|\bw\d", text):
        raise ValueError("with H, R or W only the scheduler knows the time, so use an interval")
    # croniter reads the range 5-5 as a whole turn of the clock, where cron reads it as 5.
    text = re.sub(r"\b0*(\w+)-0*\1\b(/\d+)?", r"\1", text)
    try:
        expanded, weeks = croniter.expand(text)
    except (CroniterError, ValueError):
        raise ValueError(_FORMS) from None
    minutes, hours, days, months, weekdays = map(_field, expanded)
    either_day = bool(days and weekdays) and not any(field.startswith("*") for field in fields[2::2])
    try:
        croniter(text, datetime(2000, 1, 1), day_or=either_day).get_next()
    except CroniterError:
        raise ValueError("that date never comes") from None
    nth = {int(weekday): _field(list(which)) or frozenset() for weekday, which in weeks.items()}
    return Cron(minutes, hours, days, months, weekdays, nth, either_day)


def _field(values: list[Any]) -> Field:
    return None if "*" in values else frozenset(LAST if value == "l" else value for value in values)
