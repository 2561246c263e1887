"""`effectspan run` runs an agent, and judges it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from effectspan.cli import exits, result_file, summary
from effectspan.cli.job_options import declared_job, job_options
from effectspan.model import attributes as attr
from effectspan.model.text import printable
from effectspan.model.values import Verdict
from effectspan.model.verdict import GOOD
from effectspan.store.history import job_name

if TYPE_CHECKING:
    from effectspan.runs.command_run import CommandResult

_MOST_ARTIFACTS = 10


@click.command("run", cls=exits.WrappingCommand)
@job_options
@click.option("--notify", metavar="VARIABLE", multiple=True, help="Send a flagged run to the Apprise URL in this.")
@click.option("--heartbeat", metavar="VARIABLE", help="Ping the URL in this with the verdict.")
@click.option(
    "--quiet", "-q", is_flag=True, help="Print no summary after a good run, so that cron mails only the others."
)
@click.option("--report-only", is_flag=True, help="Always exit with the command's own status.")
@click.option("--json", "json_file", metavar="FILE", type=Path, help="Write the verdict and attributes here.")
@click.option(
    "--retry-of", metavar="RUN", help="The stored run that this is a new attempt at. Its name is the default."
)
@click.argument("argv", metavar="-- COMMAND...", nargs=-1, type=click.UNPROCESSED)
def command(
    argv: tuple[str, ...], quiet: bool, report_only: bool, json_file: Path | None, retry_of: str | None, **options: Any
) -> int:
    """Run an agent, observe what changed, and judge it.

    Exits with the command's own status if that isn't 0. Otherwise 86 means flagged, 87 means any other verdict but
    verified, changed and no_change, and 125 is an error of effectspan's, before the command was started.
    """
    from effectspan.runs.attempts import stored_attempt
    from effectspan.runs.command_run import command_line_telemetry, run_command

    earlier = None if retry_of is None else stored_attempt(retry_of)
    if earlier and not options["name"]:
        options["name"] = job_name(earlier)
    job, defaults = declared_job(argv, **options)
    result_file.reserve(json_file)
    with command_line_telemetry():
        outcome = run_command(argv, job, defaults, retry_of=earlier)
        result_file.write(json_file, outcome.span.result())
        with suppress(OSError):  # A closed stderr must not change the exit status.
            if not (quiet and outcome.span.attributes[attr.VERDICT] in GOOD):
                click.echo(_report(outcome), err=True)
    if outcome.exit.status or report_only:
        return outcome.exit.status
    return exits.for_verdict(Verdict(outcome.span.attributes[attr.VERDICT]))


def _report(outcome: "CommandResult") -> str:
    if outcome.exit.start_error:
        return f"effectspan: {printable(outcome.exit.start_error)}"
    span = outcome.span
    body = summary.sections(span.attributes, _MOST_ARTIFACTS)
    if os.isatty(2):  # Values are content, so they go to a person, and never to a log.
        body.append(("values", [printable(check.values) for check in outcome.checks if check.values]))
    body.append(("look at", [f"effectspan show {span.span_id}"]))
    took = summary.duration(span.end_time - span.start_time)
    return summary.render(f"effectspan: {span.attributes[attr.NAME]} ({took})", body)
