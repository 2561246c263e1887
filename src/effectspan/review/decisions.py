"""A decision about a run, as a span of its own that links to the run."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from effectspan.declarations import config
from effectspan.model import attributes as attr
from effectspan.model.errors import InputError
from effectspan.model.text import printable
from effectspan.model.values import Acceptance
from effectspan.observers.files import noise
from effectspan.otlp.spans import SpanRecord
from effectspan.review.delivery import Delivery, inspect_delivery
from effectspan.review.gates import Gate, gates
from effectspan.store.finding import stored_run
from effectspan.store.folder import Store
from effectspan.store.history import job_name
from effectspan.telemetry.records import finished_span

MAX_TEXT = 2000


class Review:
    """A stored run, beside its artifacts as they are now."""

    def __init__(self, store: Store, wanted: str | None, places: Sequence[str], config_file: Path | None) -> None:
        noise.declare_own(store.folder)
        self._store = store
        self.history, self.run = stored_run(store, wanted, with_later_runs=True)
        declared = config.load(config_file)
        job = declared.jobs.get(job_name(self.run))
        expected = declared.defaults.expect + (job.declaration.expect if job else ())
        self.delivery = inspect_delivery(self.history, self.run, places, expected)

    def decide(self, status: Acceptance, who: str, why: str) -> None:
        self.history.add(_publish(self._store, self.run, self.delivery, status, who, why))

    def gates(self) -> list[Gate]:
        return gates(self.history, self.run, self.delivery)

    def result(self) -> dict[str, Any]:
        return self.run.result() | {
            "gates": {gate.name: {"status": gate.status, "notes": gate.notes} for gate in self.gates()},
            "artifacts": [artifact._asdict() for artifact in self.delivery.artifacts],
            "attempts": [attempt.span_id for attempt in self.history.attempts(self.run)],
            "reviews": [review.result() for review in self.history.reviews(self.run)],
        }


def _publish(store: Store, run: SpanRecord, seen: Delivery, status: Acceptance, who: str, why: str) -> SpanRecord:
    """Stores and exports a decision. Raises InputError, or OSError if it can't be stored, and then exports nothing."""
    attributes = seen.attributes() | {
        attr.NAME: job_name(run),
        attr.ACCEPTANCE_STATUS: status.value,
        attr.ACCEPTANCE_DECIDED_BY: _text("--by", who),
        attr.ACCEPTANCE_REASON: _text("--reason", why),
        attr.REVIEW_RUN_TRACE_ID: run.trace_id,
        attr.REVIEW_RUN_SPAN_ID: run.span_id,
    }
    now = time.time_ns()
    # In the run's own trace it would stretch that by days, and come long after a tail sampler's decision.
    with finished_span(f"review {job_name(run)}", attributes, (now, now), link=run) as record:
        store.append(record)
    return record


def _text(option: str, given: str) -> str:
    text = printable(" ".join(given.split()), MAX_TEXT + 1)
    if not text:
        raise InputError(f"a decision needs {option}")
    if len(text) > MAX_TEXT:
        raise InputError(f"{option} can be {MAX_TEXT} characters at most")
    return text
