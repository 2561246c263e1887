"""`effectspan show` prints one stored run as text, JSON or Markdown."""

import json
import re
import time

import click

from effectspan.cli import history_summary, summary
from effectspan.model import attributes as attr
from effectspan.model.text import printable
from effectspan.otlp.spans import SpanRecord
from effectspan.store.finding import stored_run
from effectspan.store.folder import Store


@click.command("show")
@click.argument("wanted", metavar="[RUN]", required=False)
@click.option("--format", "output", type=click.Choice(["text", "json", "markdown"]), default="text", show_default=True)
def command(wanted: str | None, output: str) -> int:
    """Show one stored run, with its tool calls and subruns.

    RUN is the start of a run's id or trace id, or a job's name for its latest run. By default, the latest of all.
    """
    history, run = stored_run(Store.default(), wanted)
    inner = history.descendants(run)
    if output == "json":
        related = {
            "descendants": [span.result() for _, span in inner],
            "reviews": [review.result() for review in history.reviews(run)],
        }
        click.echo(json.dumps(run.result() | related, indent=2))
        return 0
    started = time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(run.start_time / 1e9))
    body = [
        ("started", [f"{started}, and took {summary.duration(run.end_time - run.start_time)}"]),
        *summary.sections(run.attributes),
        ("inside", [_inner_line(depth, span) for depth, span in inner]),
        *history_summary.history_sections(history, run),
        ("trace", [printable(run.trace_id)]),
    ]
    render = _as_markdown if output == "markdown" else summary.render
    click.echo(render(printable(f"{run.attributes.get(attr.NAME)} (run {run.span_id})"), body))
    return 0


def _inner_line(depth: int, span: SpanRecord) -> str:
    facts = span.attributes
    if attr.RECEIPT_SOURCE in facts:
        return f"{'  ' * (depth - 1)}receipt {printable(span.span_id)}  {summary.receipt_line(span)}"
    label = printable(f"{facts.get(attr.LEVEL, 'agent')} {facts.get(attr.NAME, span.name)}")
    verdict = f"  {summary.styled_verdict(facts[attr.VERDICT])}" if attr.VERDICT in facts else ""
    return f"{'  ' * (depth - 1)}{label}{verdict}  {summary.duration(span.end_time - span.start_time)}"


def _as_markdown(heading: str, body: list[summary.Section]) -> str:
    """The sections as a table for a job summary. Whatever came from the run is in code spans, and so stays text."""
    rows = [f"| {label} | {'<br>'.join(map(_code, texts))} |" for label, texts in body if texts]
    return "\n".join([f"### {_code(heading)}", "", "| | |", "|---|---|", *rows])


def _code(text: str) -> str:
    text = click.unstyle(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    # A table is split at its bars before code spans are read, and a backslash could undo the escape.
    return f"{fence} {text.replace('|', '∣')} {fence}"  # noqa: RUF001 (the look-alike is the point)
