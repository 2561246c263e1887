"""What the report says of one run, as tables of text."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from effectspan.model import attributes as attr
from effectspan.model.explanation import checks, location, strings
from effectspan.model.text import counted
from effectspan.model.values import Level, Verdict
from effectspan.otlp.spans import SpanRecord
from effectspan.review.delivery import Delivery
from effectspan.store.history import History, count_of, job_name

MAX_ROWS = 200

_CALLS = "Tool calls"
_CHECK_COUNTS = (attr.CHECK_PASSED_COUNT, attr.CHECK_FAILED_COUNT, attr.CHECK_UNKNOWN_COUNT)
_STATEMENTS = (attr.STATEMENT_RESULTS, attr.STATEMENT_CLAIMS, attr.STATEMENT_NEEDED, attr.STATEMENT_FOUND)
_FACTS = {
    "Ended": attr.FINISH_REASON,
    "Exit status": attr.PROCESS_EXIT_CODE,
    "Error": attr.ERROR_TYPE,
    "Claimed": attr.CLAIM_STATUS,
    "Its reason": attr.CLAIM_REASON,
    "A change is": attr.EXPECTATION,
    "Effects": attr.EFFECT_COUNT,
    "Observation": attr.OBSERVATION_STATUS,
    "Trial": attr.TRIAL_NUMBER,
}


class Table(NamedTuple):
    """One table in a run's details, with how many rows were left out."""

    title: str
    columns: Sequence[str]
    """The page knows some by name: `Result` and `Verdict` are badges, and `Took` is in milliseconds."""
    rows: Sequence[Sequence[Any]]
    left_out: int = 0
    note: str = ""


def tables(history: History, run: SpanRecord) -> Iterator[Table]:
    """A run's tables that are not empty, each cut to `MAX_ROWS`, but for flagged tool calls."""
    for table in _whole_tables(history, run):
        if table.rows or table.left_out or table.note:
            most = len(table.rows) if table.title == _CALLS else MAX_ROWS
            yield table._replace(rows=table.rows[:most], left_out=table.left_out + len(table.rows[most:]))


def _whole_tables(history: History, run: SpanRecord) -> Iterator[Table]:
    facts, inside = run.attributes, [span for _, span in history.descendants(run)]
    listed = checks(facts)
    unlisted = sum(count_of(run, name) for name in _CHECK_COUNTS) - sum(each[1] != "skipped" for each in listed)
    yield _check_table("Checks", listed, max(0, unlisted))
    yield Table("Warnings", ("Warning", "What was different"), _columns(run, (attr.WARNINGS, attr.WARNING_DETAILS)))
    yield Table("Claims against evidence", ("Result", "Claim", "Needed", "Found"), _columns(run, _STATEMENTS))

    artifacts = _columns(run, (attr.ARTIFACT_CHANGES, attr.ARTIFACT_URIS, attr.ARTIFACT_DIGESTS))
    changes = [(change, location(uri), digest) for change, uri, digest in artifacts]
    yield Table("Artifacts", ("Change", "Where", "SHA-256"), changes, count_of(run, attr.ARTIFACT_DROPPED_COUNT))
    if reviews := history.reviews(run):
        seen = Delivery.of_review(reviews[-1])
        states = [(each.state, location(each.uri), each.digest) for each in seen.artifacts]
        yield Table("Artifacts at the latest review", ("State", "Where", "SHA-256"), states, seen.left_out)
        yield _check_table("Checks at the latest review", seen.checks)

    yield Table("Gaps in the observation", (), _columns(run, [attr.OBSERVATION_GAPS]))
    yield Table("Seen but not counted", (), [[location(uri)] for uri in strings(facts, attr.OBSERVATION_UNCOUNTED)])

    yield _call_table(run, [span for span in inside if span.attributes.get(attr.LEVEL) == Level.TOOL])
    receipts = [_receipt(span) for span in inside if attr.RECEIPT_SOURCE in span.attributes]
    yield Table("Receipts", ("Command", "Exit", "Tests", "Took"), receipts)

    rows = [(label, str(facts[name])) for label, name in _FACTS.items() if name in facts]
    rows += [("Watched", location(scope)) for scope in strings(facts, attr.OBSERVATION_SCOPES)]
    yield Table("Facts", (), rows)


def _call_table(run: SpanRecord, calls: list[SpanRecord]) -> Table:
    """In order. Where there are too many, every flagged one is still kept, and idle ones go first."""
    flagged = sum(bool(call.attributes.get(attr.FLAGGED)) for call in calls)
    by_worth = sorted(range(len(calls)), key=lambda index: _dullness(calls[index]))
    rows = [_call(calls[index]) for index in sorted(by_worth[: max(MAX_ROWS, flagged)])]
    made = count_of(run, attr.TOOL_CALL_COUNT)
    if made <= len(calls):
        note = ""
    elif calls:
        note = f"The run counted {counted(made, 'tool call')}, and only {len(calls)} of them were recorded."
    else:
        note = f"The run counted {counted(made, 'tool call')}, and none was recorded."
    return Table(_CALLS, ("Verdict", "Tool", "Observed", "Took"), rows, len(calls) - len(rows), note)


def _dullness(call: SpanRecord) -> tuple[bool, bool]:
    return not call.attributes.get(attr.FLAGGED), call.attributes.get(attr.VERDICT) == Verdict.NO_CHANGE


def _check_table(title: str, results: list[tuple[str, str, str]], left_out: int = 0) -> Table:
    return Table(title, ("Result", "Expected", "Found"), [(s, name, found) for name, s, found in results], left_out)


def _columns(span: SpanRecord, names: Sequence[str]) -> list[tuple[str, ...]]:
    return list(zip(*(strings(span.attributes, name) for name in names), strict=False))


def _call(span: SpanRecord) -> tuple[Any, ...]:
    facts = span.attributes
    observed = counted(count_of(span, attr.EFFECT_COUNT), "effect") if attr.EFFECT_COUNT in facts else "not observed"
    if facts.get(attr.FLAGGED):
        observed = str(facts.get(attr.EXPLANATION, observed))
    observed = "; ".join([observed, *strings(facts, attr.OBSERVATION_GAPS)])
    return str(facts.get(attr.VERDICT)), job_name(span), observed, _took(span)


def _receipt(span: SpanRecord) -> tuple[Any, ...]:
    facts = span.attributes
    tests = f"{facts[attr.TEST_STATUS]}: {facts.get(attr.TEST_DETAIL)}" if attr.TEST_STATUS in facts else ""
    status = str(facts.get(attr.PROCESS_EXIT_CODE, "not seen"))
    return shlex.join(strings(facts, attr.PROCESS_COMMAND_ARGS)), status, tests, _took(span)


def _took(span: SpanRecord) -> int:
    return (span.end_time - span.start_time) // 10**6
