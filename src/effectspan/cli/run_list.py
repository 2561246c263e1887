"""What `effectspan runs` prints: a table, JSON or CSV."""

import csv
import io
import json
from collections.abc import Sequence
from datetime import UTC, datetime

import click

from effectspan.cli import summary
from effectspan.model import attributes as attr
from effectspan.model.explanation import location, strings
from effectspan.model.text import printable
from effectspan.model.values import Acceptance
from effectspan.otlp.spans import SpanRecord
from effectspan.review.gates import acceptance_gate, decision
from effectspan.store.history import History, attempt_number, is_subrun, job_name

_FACTS = {
    "level": attr.LEVEL,
    "verdict": attr.VERDICT,
    "flagged": attr.FLAGGED,
    "finish_reason": attr.FINISH_REASON,
    "claim": attr.CLAIM_STATUS,
    "claim_reason": attr.CLAIM_REASON,
    "effects": attr.EFFECT_COUNT,
    "explanation": attr.EXPLANATION,
    "retry_of": attr.ATTEMPT_PREVIOUS_SPAN_ID,
}
_COLUMNS = (
    "span_id",
    "trace_id",
    "job",
    "started",
    "ended",
    *_FACTS,
    "attempt",
    "artifacts",
    "acceptance",
    "decided_by",
    "reason",
)
_LONGEST_CELL = 32_000  # A spreadsheet's is 32,767.


def as_table(history: History, runs: Sequence[SpanRecord]) -> str:
    lines = [f"{'RUN':16}  {'ENDED':19}  {'VERDICT':16}  EFFECTS  {'REVIEW':8}  JOB"]
    for run in runs:
        verdict = summary.styled_verdict(run.attributes.get(attr.VERDICT))
        verdict += " " * (16 - len(click.unstyle(verdict)))
        count = printable(str(run.attributes.get(attr.EFFECT_COUNT, "?")))
        review = printable(acceptance_gate(history, run).status.replace(Acceptance.NOT_ASSESSED, "-"))
        job = printable(job_name(run)) + (" (subrun)" if is_subrun(run) else "")
        job += f" (attempt {attempt_number(run)})" if attempt_number(run) > 1 else ""
        lines.append(f"{run.span_id}  {summary.local_time(run.end_time)}  {verdict}  {count:>7}  {review:8}  {job}")
    return "\n".join(lines)


def as_json(history: History, runs: Sequence[SpanRecord]) -> str:
    return json.dumps([run.result() | {"acceptance": acceptance_gate(history, run).status} for run in runs], indent=2)


def as_csv(history: History, runs: Sequence[SpanRecord]) -> bytes:
    text = io.StringIO()
    # Every cell is quoted, so that a spreadsheet that splits at semicolons finds no new cell inside one.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    for run in runs:
        reviews = history.reviews(run)
        artifacts = list(map(location, strings(run.attributes, attr.ARTIFACT_URIS)))
        if dropped := run.attributes.get(attr.ARTIFACT_DROPPED_COUNT):
            artifacts.append(f"and {dropped} more")
        row = [run.span_id, run.trace_id, job_name(run), _utc(run.start_time), _utc(run.end_time)]
        row += [run.attributes.get(name, "") for name in _FACTS.values()]
        row += [str(attempt_number(run)), " | ".join(artifacts)]
        row += decision(reviews[-1]) if reviews else [Acceptance.NOT_ASSESSED, "", ""]
        writer.writerow(map(_cell, row))
    return text.getvalue().encode()


def _cell(value: object) -> str:
    """A spreadsheet takes a leading apostrophe to mean text. A leading tab or return is already spelled out."""
    text = printable(str(value).lower() if isinstance(value, bool) else str(value), _LONGEST_CELL)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _utc(nanoseconds: int) -> str:
    return datetime.fromtimestamp(nanoseconds / 1e9, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
