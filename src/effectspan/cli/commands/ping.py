"""`effectspan ping` sends a test run, and says where it got to."""

import logging
from pathlib import Path

import click

from effectspan.declarations import config
from effectspan.declarations.declaration import Declaration
from effectspan.model.errors import InputError
from effectspan.model.text import printable


@click.command("ping")
@click.option("--name", help="Try only this job's addresses. By default, those of every job.")
@click.option("--notify", metavar="VARIABLE", multiple=True, help="Also try the Apprise URL in this variable.")
@click.option("--heartbeat", metavar="VARIABLE", help="Also try the heartbeat URL in this variable.")
@click.option("--config", "config_file", metavar="FILE", type=Path, help="Read this, and not effectspan.toml.")
def command(name: str | None, notify: tuple[str, ...], heartbeat: str | None, config_file: Path | None) -> int:
    """Send a flagged test run to the OTLP endpoint, the notifiers and the heartbeats. Exits 1 if one didn't take it."""
    from effectspan.notifications import drill

    logging.getLogger("opentelemetry").addHandler(logging.NullHandler())  # We say once what it says at every retry.
    loaded = config.load(config_file)
    if name is not None and name not in loaded.jobs:
        raise InputError(f"no job named '{name}' is declared")
    jobs = [loaded.job(name)] if name else loaded.jobs.values()
    declared = [Declaration.parse(notify=notify, heartbeat=heartbeat), loaded.defaults]
    declared += [job.declaration for job in jobs]
    addresses = list(dict.fromkeys(address for each in declared for address in each.notify))
    pinged = list(dict.fromkeys(each.heartbeat for each in declared if each.heartbeat))
    run = drill.marked_run()
    outcomes = list(drill.send_everywhere(run, addresses, pinged))
    if not outcomes:
        raise InputError("there is nowhere to send to: set OTEL_EXPORTER_OTLP_ENDPOINT, or declare notify or heartbeat")
    click.echo(f"Sent a flagged test run of the job {drill.JOB}, in trace {run.trace_id}.")
    for destination, refusal in outcomes:
        click.echo(
            printable(f"  {'FAILED' if refusal else 'taken':6}  {destination}{f': {refusal}' if refusal else ''}", 500)
        )
    if any(each.destination.startswith("OTLP") and not each.refusal for each in outcomes):
        click.echo("What follows the endpoint can't be seen from here: look for a page that starts with TEST.")
    return 1 if any(each.refusal for each in outcomes) else 0
