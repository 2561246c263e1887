"""A receipt in a few lines for a terminal."""

import shlex

from effectspan.cli import summary
from effectspan.model import attributes as attr
from effectspan.model.explanation import strings
from effectspan.model.text import printable
from effectspan.otlp.spans import SpanRecord
from effectspan.review.replay import Difference

_MOST_ARTIFACTS = 10


def one_line(receipt: SpanRecord) -> str:
    facts = receipt.attributes
    line = f"{printable(shlex.join(strings(facts, attr.PROCESS_COMMAND_ARGS)), 160)}"
    line += f"  exit {facts.get(attr.PROCESS_EXIT_CODE, 'not seen')}"
    if attr.TEST_STATUS in facts:
        line += f"  tests {facts[attr.TEST_STATUS]}: {facts.get(attr.TEST_DETAIL)}"
    return printable(line)


def render(receipt: SpanRecord, differences: list[Difference] | None) -> str:
    facts = receipt.attributes
    executable = (
        f"{facts.get(attr.PROCESS_EXECUTABLE_PATH, '?')}  sha256:{facts.get(attr.RECEIPT_EXECUTABLE_DIGEST, '?')}"
    )
    body = [
        ("ran", [one_line(receipt)]),
        ("program", [printable(executable)]),
        ("artifacts", summary.artifact_lines(facts, _MOST_ARTIFACTS)),
    ]
    if differences is not None:
        lines = [printable(f"{each.what}: was {each.recorded}, is {each.replayed}") for each in differences]
        same = not any(each.is_result for each in differences)
        body.append(("replay", ["the same result" if same else "a different result", *lines]))
    took = summary.duration(receipt.end_time - receipt.start_time)
    return summary.render(f"effectspan: receipt {receipt.span_id} ({took})", body)
