"""Wall-clock time and cron expressions in PromQL, which knows only UTC."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from itertools import groupby

from effectspan.alerts.schedule import LAST, Cron, Field

YEARS_AHEAD = 10
_DAY = 86400


def zone_queries(zone: tzinfo, year: int) -> tuple[str, str]:
    """Queries for the zone's offset from UTC, and for the time from which it holds, with clock changes from `year` on.

    In autumn that time is after the hour that is repeated, because cron doesn't run a job twice.
    """
    start, end = (int(datetime(limit, 1, 1, tzinfo=UTC).timestamp()) for limit in (year, year + YEARS_AHEAD + 1))
    changes = list(_clock_changes(zone, start, end))
    offsets = [_offset(zone, instant) for instant in (start, *changes)]
    since = [change + max(_offset(zone, change - 1) - _offset(zone, change), 0) for change in changes]
    return _steps(offsets, changes), _steps([0, *since], changes)


def _steps(values: list[int], changes: list[int]) -> str:
    """A query that moves on to the next of `values` at each of `changes`."""
    steps = [f"vector({value}) and vector(time()) < {until}" for value, until in zip(values, changes, strict=False)]
    return "\nor ".join([*steps, f"vector({values[-1]})"])


def _offset(zone: tzinfo, instant: int) -> int:
    offset = datetime.fromtimestamp(instant, zone).utcoffset()
    return int(offset.total_seconds()) if offset else 0


def _clock_changes(zone: tzinfo, start: int, end: int) -> Iterator[int]:
    for day in range(start, end, _DAY):
        if _offset(zone, day) != _offset(zone, day + _DAY):
            yield _first_change(zone, day)


def _first_change(zone: tzinfo, day: int) -> int:
    before = _offset(zone, day)
    return day + bisect_left(range(day, day + _DAY + 1), True, key=lambda second: _offset(zone, second) != before)


def cron_matches(cron: Cron, clock: str) -> str:
    """A query that has a result during each minute in which `cron` fires, by the wall-clock time in `clock`."""
    days, weekdays = _days(cron.days, clock), _weekdays(cron, clock)
    conditions = [
        _among(f"minute({clock})", cron.minutes),
        _among(f"hour({clock})", cron.hours),
        _among(f"month({clock})", cron.months),
        *([_any([days, weekdays])] if cron.either_day else [days, weekdays]),
    ]
    return "\nand ".join(filter(None, conditions)) or clock


def _days(days: Field, clock: str) -> str:
    if days is None:
        return ""
    last = f"day_of_month({clock}) == days_in_month({clock})" if LAST in days else ""
    return _any([_among(f"day_of_month({clock})", days - {LAST}), last])


def _weekdays(cron: Cron, clock: str) -> str:
    if not cron.weeks:
        return _among(f"day_of_week({clock})", cron.weekdays)
    return _any(
        [
            f"day_of_week({clock}) == {weekday} and day_of_month({clock}) "
            + (f"> days_in_month({clock}) - 7" if week == LAST else f"> {7 * week - 7} <= {7 * week}")
            for weekday, weeks in sorted(cron.weeks.items())
            for week in sorted(weeks)
        ]
    )


def _among(query: str, values: Field) -> str:
    """A condition that the query's value is one of `values`, or an empty text if any will do."""
    numbered = enumerate(sorted(values or ()))
    runs = [[value for _, value in run] for _, run in groupby(numbered, lambda pair: pair[1] - pair[0])]
    return _any([f"{query} == {run[0]}" if len(run) == 1 else f"{query} >= {run[0]} <= {run[-1]}" for run in runs])


def _any(conditions: list[str]) -> str:
    either = " or ".join(filter(None, conditions))
    return either and f"({either})"
