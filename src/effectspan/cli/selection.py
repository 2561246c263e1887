"""The options that choose among runs, for every command that lists them."""

import time
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

import click

from effectspan.model.values import Verdict, WarningCode
from effectspan.parsing import durations
from effectspan.store.history import ANY_FLAGGED, ANY_WARNING

Callback = TypeVar("Callback", bound=Callable[..., Any])


def moment(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    """An age, or an ISO 8601 time that is local unless it has an offset, as nanoseconds since the epoch."""
    if text is None:
        return None
    try:
        # 6M is more likely to mean months than minutes, and a wrong guess would prune them.
        if not durations.may_mean_months(text) and (age := durations.seconds_in(text)) is not None:
            return time.time_ns() - round(age * 1e9)
        return round(datetime.fromisoformat(text.strip().upper()).timestamp() * 1e6) * 1000
    except (ValueError, OverflowError, OSError):
        forms = "an age such as 90m, 12h, 7d or 2w, nor a time such as 2026-01-31 or 2026-01-31T14:00Z"
        raise click.BadParameter(f"{text!r} is neither {forms}") from None


_VERDICTS = click.Choice([*(each.value for each in Verdict), ANY_FLAGGED], case_sensitive=False)
_OPTIONS = (
    click.option("--job", "jobs", metavar="NAME", multiple=True, help="Only this job, or a glob of them."),
    click.option(
        "--verdict",
        "verdicts",
        metavar="VERDICT",
        type=_VERDICTS,
        multiple=True,
        help="Only this verdict, or `flagged`.",
    ),
    click.option(
        "--warning",
        "warnings",
        metavar="CODE",
        type=click.Choice([*(each.value for each in WarningCode), ANY_WARNING], case_sensitive=False),
        multiple=True,
        help="Only runs with this warning, or with `any`.",
    ),
    click.option("--since", metavar="WHEN", callback=moment, help="Only runs that ended since: 7d, or 2026-01-31."),
    click.option("--until", metavar="WHEN", callback=moment, help="Only runs that ended before."),
)


def selection_options(callback: Callback) -> Callback:
    """Adds the options that are the fields of a `Selection` to a command."""
    for option in reversed(_OPTIONS):
        callback = option(callback)
    return callback
