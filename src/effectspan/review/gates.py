"""Three questions about a run, none of which answers another: its record, its artifact, and its acceptance."""

from collections import Counter
from typing import NamedTuple

from effectspan.model import attributes as attr
from effectspan.model.explanation import checks, location, strings
from effectspan.model.text import counted, first_few
from effectspan.model.values import Acceptance, ArtifactState, CheckStatus, Level
from effectspan.otlp.spans import SpanRecord
from effectspan.review.delivery import Delivery
from effectspan.store.history import History, attempt_number, count_of

NOT_CHECKED = "not_checked"

_CHECK_COUNTS = {
    CheckStatus.FAILED: attr.CHECK_FAILED_COUNT,
    CheckStatus.UNKNOWN: attr.CHECK_UNKNOWN_COUNT,
    CheckStatus.PASSED: attr.CHECK_PASSED_COUNT,
}
_NOTICES = {
    ArtifactState.CHANGED: "changed since the run",
    ArtifactState.MISSING: "missing",
    ArtifactState.DELIVERED: "delivered unchanged",
    ArtifactState.DRAFT: "written since it started, and so perhaps its draft",
    ArtifactState.UNCHECKED: "not read again",
}


class Gate(NamedTuple):
    """The answer to one of the three questions, with the notes that explain it."""

    name: str
    status: str
    notes: list[str]


def gates(history: History, run: SpanRecord, now: Delivery | None = None) -> list[Gate]:
    """A run's record, artifact and acceptance gates.

    Without `now`, the artifacts are as the latest review found them, or else as the run left them.
    """
    reviews = history.reviews(run)
    decided_on = Delivery.of_review(reviews[-1]) if reviews else None
    acceptance = acceptance_gate(history, run)
    if now and decided_on and (stale := _changed_between(decided_on, now)):
        acceptance.notes.append(f"changed since this decision: {first_few(stale)}")
    return [_record_gate(history, run), _artifact_gate(run, now or decided_on or Delivery()), acceptance]


def acceptance_gate(history: History, run: SpanRecord) -> Gate:
    reviews = history.reviews(run)
    if not reviews:
        return Gate("acceptance", Acceptance.NOT_ASSESSED, [])
    status, who, why = decision(reviews[-1])
    return Gate("acceptance", status, [f"by {who}: {why}"])


def decision(review: SpanRecord) -> list[str]:
    """What was decided, by whom, and why."""
    names = (attr.ACCEPTANCE_STATUS, attr.ACCEPTANCE_DECIDED_BY, attr.ACCEPTANCE_REASON)
    return [str(review.attributes.get(name, "")) for name in names]


def _record_gate(history: History, run: SpanRecord) -> Gate:
    facts, linked = run.attributes, run.linked_run()
    identity = f"attempt {attempt_number(run)}" + (f", a retry of {linked[1]}" if linked else "")
    if retries := history.retries(run):
        identity += f", retried as {first_few([retry.span_id for retry in retries])}"
    ending = facts.get(attr.FINISH_REASON)
    lacks = [] if ending else ["its end was not seen"]
    calls = sum(span.attributes.get(attr.LEVEL) == Level.TOOL for _, span in history.descendants(run))
    if (lost := count_of(run, attr.TOOL_CALL_COUNT) - calls) > 0:
        lacks.append(f"it lacks {counted(lost, 'tool call')} of {lost + calls}")
    if dropped := count_of(run, attr.ARTIFACT_DROPPED_COUNT):
        lacks.append(f"it doesn't list {counted(dropped, 'artifact')}")
    if ending and facts.get(attr.OBSERVATION_STATUS) != "complete":
        lacks.append("not all that it did could be observed")
    if linked and not history.previous_attempt(run):
        lacks.append("the earlier attempt is not available")
    return Gate(
        "record", "incomplete" if lacks else "complete", [identity, *([f"ended: {ending}"] if ending else []), *lacks]
    )


def _artifact_gate(run: SpanRecord, delivery: Delivery) -> Gate:
    results = +Counter({str(status): count_of(run, name) for status, name in _CHECK_COUNTS.items()})
    notes = [f"when the run ended, {_tally(results)}"] if results else ["no check gave a result when the run ended"]
    if uncounted := strings(run.attributes, attr.OBSERVATION_UNCOUNTED):
        notes.append(f"changed outside what counts: {first_few(list(map(location, uncounted)))}")
    for state, notice in _NOTICES.items():
        if places := [location(each.uri) for each in delivery.artifacts if each.state == state]:
            notes.append(f"{notice}: {first_few(places)}")
    if delivery.not_drafts:
        notes.append(
            f"written by a later run, and so not its draft: {first_few(list(map(location, delivery.not_drafts)))}"
        )
    if delivery.left_out:
        notes.append(f"not listed, and so not read again: {counted(delivery.left_out, 'more artifact')}")
    states = {each.state for each in delivery.artifacts}
    if delivery.checks:
        notes.append(f"on the files as they are delivered, {_tally(Counter(each[1] for each in delivery.checks))}")
    if delivery.checks or ArtifactState.CHANGED in states:
        results = _after_a_change(run, delivery, results)
    if ArtifactState.MISSING in states:
        results[CheckStatus.FAILED] += 1
    return Gate("artifact", next((str(status) for status in _CHECK_COUNTS if results[status]), NOT_CHECKED), notes)


def _after_a_change(run: SpanRecord, delivery: Delivery, recorded: Counter[str]) -> Counter[str]:
    """The checks' results once an artifact has changed. A pass stands only where the check has passed again."""
    again = {name for name, _, _ in delivery.checks}
    standing = recorded - Counter(status for name, status, _ in checks(run.attributes) if name in again)
    standing[CheckStatus.UNKNOWN] += standing.pop(CheckStatus.PASSED, 0) + (not again)
    return standing + Counter(status for _, status, _ in delivery.checks)


def _tally(results: Counter[str]) -> str:
    words = {CheckStatus.UNKNOWN.value: "gave no answer"}
    return " and ".join(f"{counted(count, 'check')} {words.get(status, status)}" for status, count in results.items())


def _changed_between(then: Delivery, now: Delivery) -> list[str]:
    digests = {each.origin or each.uri: each.digest for each in then.artifacts}
    changed = [each.uri for each in now.artifacts if digests.pop(each.origin or each.uri, None) != each.digest]
    return list(map(location, [*changed, *digests]))
