"""`effectspan alerts` writes Prometheus rules for the declared jobs."""

from pathlib import Path

import click


@click.command("alerts")
@click.option("--config", "path", type=Path, metavar="FILE", help="Read this file, and not effectspan.toml.")
@click.option("--output", type=Path, metavar="FILE", help="Replace this file with the rules, and don't print them.")
def command(path: Path | None, output: Path | None) -> int:
    """Write Prometheus rules for the declared jobs.

    They page for a scheduled run that is missing, and apply each job's `page_after` and `alert`.
    """
    from effectspan.alerts.output import save
    from effectspan.alerts.rules import rule_file
    from effectspan.declarations import config

    rules = rule_file(config.load(path).jobs.values())
    if output is None or output == Path("-"):
        click.echo(rules.encode(), nl=False)
    else:
        save(rules, output)
    return 0
