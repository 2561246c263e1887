"""The exit statuses that are ours, and not a wrapped command's."""

from typing import Any

import click

from effectspan.model.values import Verdict
from effectspan.model.verdict import FLAGGED, GOOD

BAD_INPUT = 2
FLAGGED_RUN = 86
NOT_CONFIRMED = 87
OWN_ERROR = 125


def for_verdict(verdict: Verdict) -> int:
    if verdict in FLAGGED:
        return FLAGGED_RUN
    return 0 if verdict in GOOD else NOT_CONFIRMED


class WrappingCommand(click.Command):
    """A command that runs another. Its own errors exit 125, since 2 may be the other's status."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Everything after the first word of the other command is its own, with or without `--`.
        self.context_settings["allow_interspersed_args"] = False
