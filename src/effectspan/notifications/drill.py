"""Sends a flagged run that is marked as a test along each path that a real one takes."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from effectspan.context.background import Background
from effectspan.declarations.addresses import Address
from effectspan.model import attributes as attr
from effectspan.model.effects import Observation
from effectspan.model.errors import InputError
from effectspan.model.facts import Facts
from effectspan.model.values import Expectation, FinishReason, Level
from effectspan.notifications import heartbeat, message, services
from effectspan.otlp.spans import SpanRecord
from effectspan.telemetry import environment
from effectspan.telemetry.export import own_resource
from effectspan.telemetry.exporters import SpanDestination
from effectspan.telemetry.resending import readable_span

JOB = "effectspan-test"
_SECONDS = 15


class Outcome(NamedTuple):
    destination: str
    refusal: str | None
    """Why the run did not get there, or None if it did."""


def marked_run() -> SpanRecord:
    seen = Observation(scopes=("test",))
    facts = Facts(Level.RUN, JOB, FinishReason.SUCCESS, None, Expectation.REQUIRED, seen).attributes()
    facts |= {attr.GEN_AI_OPERATION_NAME: "invoke_agent", attr.GEN_AI_AGENT_NAME: JOB, attr.TEST_RUN: True}
    facts[attr.EXPLANATION] = "This run was sent by `effectspan ping`, to prove that a flagged run gets here."
    now = time.time_ns()
    return SpanRecord(
        trace_id=secrets.token_hex(16),
        span_id=secrets.token_hex(8),
        parent_span_id="",
        name=f"invoke_agent {JOB}",
        start_time=now,
        end_time=now,
        attributes=facts,
        resource=own_resource("effectspan").attributes,
    )


def send_everywhere(run: SpanRecord, addresses: Sequence[Address], pinged: Sequence[Address]) -> Iterator[Outcome]:
    """Tries every destination at once, and gives each one's outcome."""
    attempts: list[tuple[str, Callable[[], str | None]]] = []
    for name in environment.exporter_names("traces"):
        label = f"OTLP at {environment.safe_endpoint()}" if name.startswith("otlp") else f"the {name} exporter"
        attempts.append((label, partial(SpanDestination(name).send, [readable_span(run)])))
    if addresses:
        with suppress(ImportError):
            services.load()
    attempts += [(f"notify {each.label}", partial(_notify, each, run)) for each in addresses]
    attempts += [(f"heartbeat {each.label}", partial(_ping, each, run)) for each in pinged]
    refusals: list[str | None] = [f"no answer within {_SECONDS} s"] * len(attempts)

    def attempt(index: int) -> None:
        try:
            refusals[index] = attempts[index][1]()
        except InputError as error:
            refusals[index] = str(error)

    deadline = time.monotonic() + _SECONDS
    ends = [Background(f"testing {label}").submit(partial(attempt, index)) for index, (label, _) in enumerate(attempts)]
    for index, end in enumerate(ends):
        end.wait(max(0, deadline - time.monotonic()))
        yield Outcome(attempts[index][0], refusals[index])


def _notify(address: Address, run: SpanRecord) -> str | None:
    services.require_apprise()
    return services.send(address.url(), message.about(run))


def _ping(address: Address, run: SpanRecord) -> str | None:
    return heartbeat.ping(address.url(), heartbeat.suffix_for(run), message.about(run))
