"""`effectspan runs` lists stored runs as a table, JSON or CSV, or prunes them."""

import csv
import io
import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import click

from effectspan.cli import summary
from effectspan.cli.selection import moment, selection_options
from effectspan.model import attributes as attr
from effectspan.model.errors import InputError
from effectspan.model.explanation import location, strings
from effectspan.model.text import counted, printable
from effectspan.model.values import Acceptance
from effectspan.otlp.spans import SpanRecord
from effectspan.review.gates import acceptance_gate, decision
from effectspan.store.finding import latest_runs
from effectspan.store.folder import Store
from effectspan.store.history import History, Selection, attempt_number, is_subrun, job_name
from effectspan.store.pruning import prune

_TABLE_ROWS = 20
_OLDER_RUNS_COUNTED = 100  # To count them all would be to read the whole store.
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
    "warnings",
)
_LONGEST_CELL = 32_000  # A spreadsheet's is 32,767.


@click.command("runs")
@selection_options
@click.option(
    "-n", "--limit", type=click.IntRange(min=1), help=f"How many. By default {_TABLE_ROWS} as text, else all."
)
@click.option("--format", "output", type=click.Choice(["text", "json", "csv"]), default="text", show_default=True)
@click.option(
    "--prune", "cutoff", metavar="WHEN", callback=moment, help="Remove the runs older than this, such as 30d."
)
@click.option("--dry-run", is_flag=True, help="With --prune, only say how many would go.")
def command(limit: int | None, output: str, cutoff: int | None, dry_run: bool, **filters: Any) -> int:
    """List stored runs, newest first, or remove old ones."""
    store, selection = Store.default(), Selection(**filters)
    if cutoff is not None:
        if selection != Selection() or limit or output != "text":
            raise InputError("--prune goes by age alone, and takes no other option but --dry-run")
        if cutoff > time.time_ns():
            raise InputError(f"--prune needs a time in the past, not {summary.local_time(cutoff)}")
        runs_gone = counted(prune(store, cutoff, dry_run=dry_run), "run")
        click.echo(f"{'Would remove' if dry_run else 'Removed'} {runs_gone} from {printable(str(store.folder))}.")
        return 0
    if dry_run:
        raise InputError("--dry-run goes with --prune")
    limit = limit or (_TABLE_ROWS if output == "text" else None)
    with_subruns = bool(selection.jobs or selection.verdicts or selection.warnings)
    history, is_whole = latest_runs(
        store,
        lambda run: selection.matches(run) and (with_subruns or not is_subrun(run)),
        limit and limit + _OLDER_RUNS_COUNTED,
        selection.since,
    )
    found = history.runs(selection, with_subruns=with_subruns)
    runs = found[:limit]
    if output == "csv":
        click.echo(_as_csv(history, runs), nl=False)
    elif output == "json":
        click.echo(_as_json(history, runs))
    elif runs:
        click.echo(_as_table(history, runs))
    elif selection != Selection():
        click.echo(f"No runs match in {printable(history.source)}.")
    else:
        click.echo(f"No runs are stored in {printable(history.source)}.")
        click.echo("To store some, start your agent with `effectspan run -- COMMAND`, or call instrument(store=True).")
    if len(found) > len(runs):
        older = counted(len(found) - len(runs), "older run")
        click.echo(f"{'' if is_whole else 'At least '}{older} left out; see --limit.", err=True)
    return 0


def _as_table(history: History, runs: Sequence[SpanRecord]) -> str:
    lines = [f"{'RUN':16}  {'ENDED':19}  {'VERDICT':16}  EFFECTS  {'REVIEW':8}  JOB"]
    for run in runs:
        verdict = summary.styled_verdict(run.attributes.get(attr.VERDICT))
        verdict += " " * (16 - len(click.unstyle(verdict)))
        count = printable(str(run.attributes.get(attr.EFFECT_COUNT, "?")))
        review = printable(acceptance_gate(history, run).status.replace(Acceptance.NOT_ASSESSED, "-"))
        job = printable(job_name(run)) + (" (subrun)" if is_subrun(run) else "")
        job += f" (attempt {attempt_number(run)})" if attempt_number(run) > 1 else ""
        if codes := strings(run.attributes, attr.WARNINGS):
            job += click.style(printable(f"  warning: {', '.join(codes)}"), fg="yellow")
        lines.append(f"{run.span_id}  {summary.local_time(run.end_time)}  {verdict}  {count:>7}  {review:8}  {job}")
    return "\n".join(lines)


def _as_json(history: History, runs: Sequence[SpanRecord]) -> str:
    return json.dumps([run.result() | {"acceptance": acceptance_gate(history, run).status} for run in runs], indent=2)


def _as_csv(history: History, runs: Sequence[SpanRecord]) -> bytes:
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
        row += [" | ".join(strings(run.attributes, attr.WARNINGS))]
        writer.writerow(map(_cell, row))
    return text.getvalue().encode()


def _cell(value: object) -> str:
    """A value as a CSV cell that no spreadsheet runs as a formula. A leading tab or return is already spelled out."""
    text = printable(str(value).lower() if isinstance(value, bool) else str(value), _LONGEST_CELL)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _utc(nanoseconds: int) -> str:
    return datetime.fromtimestamp(nanoseconds / 1e9, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
