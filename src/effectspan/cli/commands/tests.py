"""`effectspan tests` counts the tests in a report."""

import json

import click

from effectspan.cli import exits
from effectspan.model.errors import InputError


@click.command("tests")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--check", is_flag=True, help="Exit 86 unless the tests are green.")
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(files: tuple[str, ...], check: bool, output_format: str) -> int:
    """Count the tests in a report or a runner's output.

    FILE is JUnit XML, TAP, or the output of pytest, unittest, Django, go test (with or without -json), cargo test,
    jest, vitest or node --test. It can be - for standard input. Several are summed.

    Exits 2 for input that is unreadable or not recognised.
    """
    from effectspan.testruns.counts import total
    from effectspan.testruns.reports import read_report

    runs = []
    for file in files:
        try:
            runs.append(read_report(file))
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
    counts = total(runs)
    assert counts is not None
    if output_format == "json":
        keys = ("passed", "failed", "skipped", "complete", "collected", "cached", "by_package", "runner", "problem")
        click.echo(json.dumps({key: getattr(counts, key) for key in keys} | {"green": not counts.problem}))
    else:
        click.echo(f"{counts.runner}: {counts.summary}")
        click.echo(f"not green: {counts.problem}" if counts.problem else "green")
    return exits.FLAGGED_RUN if check and counts.problem else 0
