"""`effectspan receipt` records or replays one command."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from effectspan.cli import exits, result_file, summary
from effectspan.model import attributes as attr
from effectspan.model.errors import InputError
from effectspan.model.explanation import strings
from effectspan.model.text import printable
from effectspan.observers.files.paths import path_of
from effectspan.otlp.spans import SpanRecord
from effectspan.review.replay import Difference, artifact_digests, differences, find_receipt
from effectspan.store.folder import Store

_MOST_ARTIFACTS = 10


@click.command("receipt", cls=exits.WrappingCommand)
@click.option("--json", "json_file", metavar="FILE", type=Path, help="Write the receipt here.")
@click.option("--artifact", "artifacts", metavar="FILE", multiple=True, help="Record this file's digest in any case.")
@click.option("--env", "variables", metavar="NAME", multiple=True, help="Add a variable to the fingerprint.")
@click.option("--replay", metavar="RECEIPT", help="Run a receipt's command again, and compare. Give a file or an id.")
@click.option("-q", "--quiet", is_flag=True, help="Print no summary.")
@click.argument("argv", metavar="-- COMMAND...", nargs=-1, type=click.UNPROCESSED)
def command(
    argv: Sequence[str],
    json_file: Path | None,
    artifacts: Sequence[str],
    variables: Sequence[str],
    replay: str | None,
    quiet: bool,
) -> int:
    """Run one command, and record what really ran.

    Its output and exit status pass through. A replay that exits 0 with a different result exits 86.
    """
    from effectspan.runs.command_receipt import record_command
    from effectspan.runs.command_run import command_line_telemetry

    json_file = json_file and json_file.absolute()
    result_file.reserve(json_file)
    recorded = find_receipt(Store.default(), replay) if replay else None
    if recorded:
        artifacts = [*map(os.path.abspath, artifacts), *map(path_of, artifact_digests(recorded))]
        variables = [*variables, *strings(recorded, attr.RECEIPT_ENVIRONMENT_NAMES)]
    if not (argv or recorded):
        raise InputError("no command to run: put it after `--`")
    with command_line_telemetry() as store:
        done = record_command(argv or _go_back_to(recorded or {}), store, artifacts=artifacts, variables=variables)
        different = differences(recorded, done.span.attributes) if recorded else None
        result = {key: value for key, value in done.span.result().items() if value is not None}
        result_file.write(
            json_file, result | ({"differences": [d._asdict() for d in different or ()]} if replay else {})
        )
        with suppress(OSError):
            if done.exit.start_error:
                click.echo(f"effectspan: {printable(done.exit.start_error)}", err=True)
            elif not quiet:
                click.echo(_report(done.span, different), err=True)
    return done.exit.status or (exits.FLAGGED_RUN if any(each.is_result for each in different or ()) else 0)


def _go_back_to(recorded: Mapping[str, Any]) -> list[str]:
    """Enter the recorded directory, and give the recorded command."""
    if recorded.get(attr.RECEIPT_MASKED):
        raise InputError("parts of that command were masked: give the command again after `--`")
    os.chdir(recorded[attr.PROCESS_WORKING_DIRECTORY])
    return strings(recorded, attr.PROCESS_COMMAND_ARGS)


def _report(receipt: SpanRecord, different: list[Difference] | None) -> str:
    facts = receipt.attributes
    executable = (
        f"{facts.get(attr.PROCESS_EXECUTABLE_PATH, '?')}  sha256:{facts.get(attr.RECEIPT_EXECUTABLE_DIGEST, '?')}"
    )
    body = [
        ("ran", [summary.receipt_line(receipt)]),
        ("program", [printable(executable)]),
        ("artifacts", summary.artifact_lines(facts, _MOST_ARTIFACTS)),
    ]
    if different is not None:
        lines = [printable(f"{each.what}: was {each.recorded}, is {each.replayed}") for each in different]
        same = not any(each.is_result for each in different)
        body.append(("replay", ["the same result" if same else "a different result", *lines]))
    took = summary.duration(receipt.end_time - receipt.start_time)
    return summary.render(f"effectspan: receipt {receipt.span_id} ({took})", body)
