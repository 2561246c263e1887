"""A run's gates, attempts and decisions in a few lines for a terminal."""

import click

from effectspan.cli import summary
from effectspan.model import attributes as attr
from effectspan.model.text import printable
from effectspan.otlp.spans import SpanRecord
from effectspan.review.delivery import Delivery
from effectspan.review.gates import Gate, decision
from effectspan.store.history import History, attempt_number

_COLOURS = dict.fromkeys(("complete", "passed", "accepted"), "green") | dict.fromkeys(("failed", "rejected"), "red")
_LONGEST_LINE = 5000


def gate_sections(gates: list[Gate]) -> list[summary.Section]:
    return [
        (gate.name, [_styled(gate.status), *(printable(note, _LONGEST_LINE) for note in gate.notes)]) for gate in gates
    ]


def delivery_sections(delivery: Delivery) -> list[summary.Section]:
    lines = [
        f"{each.state}  {summary.nearby(each.uri)}"
        + (f"  (from {summary.nearby(each.origin)})" if each.origin not in ("", each.uri) else "")
        + (f"  sha256:{each.digest}" if each.digest else "")
        for each in delivery.artifacts
    ]
    more = [f"and {delivery.left_out} more, which were not read"] if delivery.left_out else []
    return [
        ("now", [printable(line, _LONGEST_LINE) for line in lines] + more),
        ("checks now", summary.check_lines(delivery.checks)),
    ]


def history_sections(history: History, run: SpanRecord) -> list[summary.Section]:
    attempts = history.attempts(run)
    attempt_lines = [
        f"{attempt_number(each)}  {each.span_id}  {summary.styled_verdict(each.attributes.get(attr.VERDICT))}"
        + ("  (this one)" if each is run else "")
        for each in attempts
    ]
    decision_lines = [
        printable("{}  {} by {}: {}".format(summary.local_time(review.end_time), *decision(review)), _LONGEST_LINE)
        for review in history.reviews(run)
    ]
    return [("attempts", attempt_lines if len(attempts) > 1 else []), ("decisions", decision_lines)]


def _styled(status: str) -> str:
    return click.style(printable(status), fg=_COLOURS.get(status, "yellow"), bold=True)
