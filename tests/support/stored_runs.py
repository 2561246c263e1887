"""Runs as the store keeps them, at any time that a test likes."""

import secrets
import time

from effectspan.model.facts import judgement
from effectspan.otlp.spans import SpanRecord
from effectspan.store.folder import Store
from effectspan.store.history import History, Selection
from tests.support.telemetry import PREFIX

DAY = 86400 * 10**9


def named(facts):
    return {PREFIX + name: value for name, value in facts.items()}


def span(facts, *, days_ago=0.0, inside=None):
    ended = time.time_ns() - int(days_ago * DAY)
    trace_id, parent = (inside.trace_id, inside.span_id) if inside else (secrets.token_hex(16), "")
    return SpanRecord(trace_id, secrets.token_hex(8), parent, "span", ended - 10**9, ended, facts)


def run(job="nightly", *, effects=1, facts=(), **placing):
    """It says that it is done, so with no effects it is a silent green."""
    plain = {"level": "run", "name": job, "finish_reason": "success", "claim.status": "done"}
    attributes = named(plain | {"observation.status": "complete", "effect.count": effects} | dict(facts))
    return span(attributes | judgement(attributes), **placing)


def retry(earlier, **options):
    link = {"attempt.previous_trace_id": earlier.trace_id, "attempt.previous_span_id": earlier.span_id}
    return run(facts=link | {"attempt.number": 2}, **options)


def review(reviewed, status="accepted", reason="fine", who="bot", **placing):
    link = {"review.run_trace_id": reviewed.trace_id, "review.run_span_id": reviewed.span_id}
    decision = {"acceptance.status": status, "acceptance.reason": reason, "acceptance.decided_by": who}
    return span(named(link | decision), **placing)


def keep(store, *spans):
    for each in spans:
        store.append(each)
    return spans


def whole_history(store):
    return History(store.spans(), str(store.folder))


def latest_runs():
    """Of the default store, newest first."""
    return whole_history(Store.default()).runs(Selection(), with_subruns=False)
