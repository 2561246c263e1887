import json
import time

import click

from effectspan.cli import summary
from effectspan.model import attributes as attr
from effectspan.model.text import printable
from effectspan.records.history import latest_runs
from effectspan.records.spans import SpanRecord
from effectspan.records.store import Store


@click.command("runs")
@click.option("-n", "--limit", type=click.IntRange(min=1), default=20, show_default=True, help="How many to list.")
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(limit: int, output: str) -> int:
    """List stored runs, newest first."""
    store = Store.default()
    runs = latest_runs(store, limit + 1)
    if output == "json":
        click.echo(json.dumps([run.result() for run in runs[:limit]], indent=2))
    elif runs:
        click.echo(f"{'RUN':16}  {'ENDED':19}  {'VERDICT':16}  EFFECTS  JOB")
        click.echo("\n".join(map(_row, runs[:limit])))
    else:
        click.echo(f"No runs are stored in {printable(str(store.folder))}.")
    if len(runs) > limit:
        click.echo("Older runs are left out; see --limit.", err=True)
    return 0


def _row(run: SpanRecord) -> str:
    facts = run.attributes
    ended = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(run.end_time / 1e9))
    verdict = summary.styled_verdict(str(facts.get(attr.VERDICT)))
    padding = " " * (16 - len(click.unstyle(verdict)))
    count, name = str(facts.get(attr.EFFECT_COUNT, "?")), str(facts.get(attr.NAME, ""))
    return f"{printable(run.span_id)}  {ended}  {verdict}{padding}  {printable(count):>7}  {printable(name)}"
