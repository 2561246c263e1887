"""A run's other attempts, and the decisions about it, in a few lines for a terminal."""

from effectspan.cli import summary
from effectspan.model import attributes as attr
from effectspan.model.text import printable
from effectspan.otlp.spans import SpanRecord
from effectspan.review.gates import decision
from effectspan.store.history import History, attempt_number

LONGEST_LINE = 5000


def history_sections(history: History, run: SpanRecord) -> list[summary.Section]:
    attempts = history.attempts(run)
    attempt_lines = [
        f"{attempt_number(each)}  {each.span_id}  {summary.styled_verdict(each.attributes.get(attr.VERDICT))}"
        + ("  (this one)" if each is run else "")
        for each in attempts
    ]
    decision_lines = [
        printable("{}  {} by {}: {}".format(summary.local_time(review.end_time), *decision(review)), LONGEST_LINE)
        for review in history.reviews(run)
    ]
    return [("attempts", attempt_lines if len(attempts) > 1 else []), ("decisions", decision_lines)]
