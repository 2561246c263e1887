"""Runs several functions as the tool calls of one run."""

from contextlib import suppress

import effectspan
from tests.support.acting import Crash
from tests.support.telemetry import facts


def acted(*steps, crash=False, **declared):
    """The run's facts."""
    with suppress(Crash), effectspan.run("job", **declared) as run:
        for step in steps:
            effectspan.tool(step, name="act")()
        if crash:
            raise Crash
    return facts(run.attributes)


def outcome(found):
    """The tables that changed and how, or else the verdict."""
    changes = zip(found.get("artifact.uris", ()), found.get("artifact.changes", ()), strict=True)
    return ", ".join(f"{uri.rpartition('#')[2]} {change}" for uri, change in changes) or found["verdict"]
