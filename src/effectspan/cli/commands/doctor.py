"""`effectspan doctor` prints what can be seen from here."""

import json
from dataclasses import asdict

import click

from effectspan.doctor import diagnose
from effectspan.model.text import printable

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command("doctor")
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(output: str) -> int:
    """Say what can be seen from here, and what to change.

    Run it in the agent's environment and working directory. It exits 1 if it finds a problem.
    """
    sections = diagnose()
    if output == "json":
        click.echo(json.dumps({topic: list(map(asdict, found)) for topic, found in sections.items()}, indent=2))
    else:
        for topic, found in sections.items():
            click.secho(topic.capitalize(), bold=True)
            for diagnosis in found:
                status = click.style(f"{diagnosis.status:8}", fg=_COLOURS[diagnosis.status])
                click.echo(f"  {status} {printable(diagnosis.text, limit=2000)}")
                if diagnosis.advice:
                    click.echo(f"{'':11}{printable(diagnosis.advice, limit=2000)}")
    return int(any(diagnosis.status == "problem" for found in sections.values() for diagnosis in found))
