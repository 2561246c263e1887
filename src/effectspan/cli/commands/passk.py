"""`effectspan passk` computes pass^k from another tool's results."""

import json

import click

from effectspan.cli import rates
from effectspan.reliability import passk
from effectspan.reliability.results import read_results


@click.command("passk")
@click.argument("path", metavar="FILE")
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(path: str, output: str) -> int:
    """Compute pass^k from existing results.

    FILE is tau-bench's JSON, JSON Lines or CSV, with task, trial and reward or success columns. - is standard input.
    """
    results = read_results(path)
    curves = passk.curves(passk.tally(results.outcomes)) | {"unknown_count": results.unknown_count}
    click.echo(json.dumps(curves, indent=2) if output == "json" else rates.table(curves))
    return 0
