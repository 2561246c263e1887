"""The cron line that a job's start times imply."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from statistics import median

_FEWEST_RUNS = 5
_LATEST_RUNS = 60
_ON_TIME = 0.8
"""The share of runs that must fit. The others were started by hand, or late."""
_MINUTES = (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440)
"""The periods that cron can keep."""
_DAY = 1440


def cron_of(starts: Sequence[float]) -> str | None:
    """A cron line in UTC for start times in seconds, or None unless they are regular."""
    minutes = sorted(start / 60 for start in starts)[-_LATEST_RUNS:]
    if len(minutes) < _FEWEST_RUNS:
        return None
    usual = median(later - earlier for earlier, later in pairwise(minutes))
    period = _DAY if usual > _DAY else min(_MINUTES, key=lambda each: abs(each - usual))
    slack = min(period / 4, 20)
    fitting = max(([each for each in minutes if (each - first) % period <= slack] for first in minutes), key=len)
    slots = sorted({int((each - fitting[0] + slack) // period) for each in fitting})
    if usual < period * 0.8 or len(fitting) < _ON_TIME * len(minutes):
        return None
    first = min(fitting, key=lambda each: (each - fitting[0] + slack) % period)
    hour, minute = divmod(int(first % period), 60)
    days = sorted({int(datetime.fromtimestamp(each * 60, UTC).strftime("%w")) for each in fitting})
    days = days if fitting[-1] - fitting[0] >= 7 * _DAY else list(range(7))
    # A line that names times at which it doesn't run would page for each of them.
    if len(slots) < _ON_TIME * (slots[-1] + 1) * len(days) / 7:
        return None
    return f"{_field(minute, period, 60)} {_field(hour, period // 60, 24)} * * {_weekdays(days)}"


def _field(first: int, step: int, size: int) -> str:
    if step >= size:
        return str(first)
    if step <= 1:
        return "*"
    return f"{first}-{size - 1}/{step}" if first else f"*/{step}"


def _weekdays(days: list[int]) -> str:
    if len(days) == 7:
        return "*"
    return "1-5" if days == [1, 2, 3, 4, 5] else ",".join(map(str, days))
