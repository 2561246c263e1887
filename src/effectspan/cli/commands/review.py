"""`effectspan review` shows a run's gates, and records a decision."""

import getpass
import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from effectspan.cli import summary
from effectspan.model import attributes as attr
from effectspan.model.errors import InputError
from effectspan.model.text import printable
from effectspan.model.values import Acceptance

if TYPE_CHECKING:
    from effectspan.review.delivery import Delivery
    from effectspan.review.gates import Gate

_COLOURS = dict.fromkeys(("complete", "passed", "accepted"), "green") | dict.fromkeys(("failed", "rejected"), "red")
_LONGEST_LINE = 5000


@click.command("review")
@click.argument("wanted", metavar="[RUN]", required=False)
@click.option("--decision", type=click.Choice([each.value for each in Acceptance]), help="Record this decision.")
@click.option("--reason", help="Why. It is stored and exported.")
@click.option("--by", "who", metavar="NAME", help="Who decided. By default, the user who is logged in.")
@click.option("--delivered", metavar="PATH", multiple=True, help="A file or folder that the output was delivered to.")
@click.option("--config", "config_file", metavar="FILE", type=Path, help="Read this, and not effectspan.toml.")
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(
    wanted: str | None,
    decision: str | None,
    reason: str | None,
    who: str | None,
    delivered: tuple[str, ...],
    config_file: Path | None,
    output: str,
) -> int:
    """Show a run's three gates, and record a decision about its deliverable.

    The gates are its record, its artifacts as they are now, and its acceptance. A decision is appended, and never
    changes the verdict. RUN is as for `show`.
    """
    from effectspan.cli.history_summary import history_sections
    from effectspan.review.decisions import Review
    from effectspan.runs.command_run import command_line_telemetry

    if decision and wanted is None:
        raise InputError("a decision needs the run that it is about; see `effectspan runs`")
    if not decision and (reason or who):
        raise InputError("--reason and --by go with --decision")
    with command_line_telemetry() as store:
        review = Review(store, wanted, delivered, config_file)
        if decision:
            review.decide(Acceptance(decision), _user() if who is None else who, reason or "")
        if output == "json":
            click.echo(json.dumps(review.result(), indent=2))
            return 0
        facts = review.run.attributes
        body = [
            ("verdict", [summary.styled_verdict(facts.get(attr.VERDICT)), printable(str(facts.get(attr.EXPLANATION)))]),
            *_gate_sections(review.gates()),
            *_delivery_sections(review.delivery),
            *history_sections(review.history, review.run),
        ]
        click.echo(summary.render(printable(f"{facts.get(attr.NAME)} (run {review.run.span_id})"), body))
    return 0


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return ""


def _gate_sections(gates: list["Gate"]) -> list[summary.Section]:
    return [
        (gate.name, [_styled(gate.status), *(printable(note, _LONGEST_LINE) for note in gate.notes)]) for gate in gates
    ]


def _delivery_sections(delivery: "Delivery") -> list[summary.Section]:
    lines = [
        f"{each.state}  {summary.short_location(each.uri)}"
        + (f"  (from {summary.short_location(each.origin)})" if each.origin not in ("", each.uri) else "")
        + (f"  sha256:{each.digest}" if each.digest else "")
        for each in delivery.artifacts
    ]
    more = [f"and {delivery.left_out} more, which were not read"] if delivery.left_out else []
    return [
        ("now", [printable(line, _LONGEST_LINE) for line in lines] + more),
        ("checks now", summary.check_lines(delivery.checks)),
    ]


def _styled(status: str) -> str:
    return click.style(printable(status), fg=_COLOURS.get(status, "yellow"), bold=True)
