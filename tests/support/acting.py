"""Runs a function as an agent's only tool call."""

import asyncio
import inspect
import socket
from contextlib import contextmanager, suppress

import effectspan
from tests.support.telemetry import assert_registered, facts


class Crash(Exception):
    pass


def act(body, *, swallowing=(), crash=False, job="job", **declared):
    """The tool is named `act`. It hides the errors in `swallowing`. The run that is returned also has `.facts`."""

    @effectspan.tool
    def act():
        with suppress(swallowing):
            result = body()
            if inspect.isawaitable(result):
                asyncio.run(result)

    with suppress(Crash), effectspan.run(job, **declared) as run:
        act()
        if crash:
            raise Crash
    assert_registered(run.attributes)
    run.facts = facts(run.attributes)
    return run


def effects(run):
    return list(zip(run.facts.get("artifact.uris", ()), run.facts.get("artifact.changes", ()), strict=True))


def gaps(run):
    return list(run.facts.get("observation.gaps", ()))


@contextmanager
def closed_port():
    """Bound, so that nothing else can take it, and never listened on."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]
