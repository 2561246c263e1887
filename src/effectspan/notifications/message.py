"""What a notification says. It holds nothing that the run's span doesn't, but for the machine's name."""

import platform
import re
import time
from collections import Counter
from typing import NamedTuple

from effectspan.model import attributes as attr
from effectspan.model.text import counted, printable
from effectspan.otlp.spans import SpanRecord

_MOST_JOBS_NAMED = 10
_PLACE = ("deployment.environment.name", "service.namespace", "service.name")
# Chat services read markup and mentions in any text, and an agent chooses the names of its files.
_INERT = str.maketrans({"<": "\N{FULLWIDTH LESS-THAN SIGN}", ">": "\N{FULLWIDTH GREATER-THAN SIGN}"})
_MENTION = re.compile(r"(?<!\w)@(?=\w)")


class Message(NamedTuple):
    title: str
    body: str


def about(run: SpanRecord) -> Message:
    facts = run.attributes
    place = [str(run.resource[key]) for key in _PLACE if key in run.resource]
    place = [each for each in place if not each.startswith("unknown_service")]
    lines = [
        str(facts[attr.EXPLANATION]),
        f"Where: {', '.join([*place, platform.node()])}",
        f"Ended: {time.strftime('%Y-%m-%d %H:%M:%S UTC', time.gmtime(run.end_time / 1e9))}",
        f"Run {run.span_id}, trace {run.trace_id}",
    ]
    test = "TEST, nothing is wrong: " if facts.get(attr.TEST_RUN) else ""
    return _as_text(f"{test}{facts[attr.NAME]}: {facts[attr.VERDICT]}", lines)


def about_storm(run: SpanRecord, count: int, seconds: float) -> Message:
    title, body = about(run)
    storm = f"That makes {count} flagged runs of this job within {seconds / 60:g} minutes."
    return Message(title, f"{body}\n{storm} Any more in that time are only counted.")


def about_held(held: Counter[str]) -> Message:
    lines = [f"{job}: {count}" for job, count in held.most_common(_MOST_JOBS_NAMED)]
    if len(held) > len(lines):
        lines.append(f"and {counted(len(held) - len(lines), 'other job')}")
    return _as_text(counted(held.total(), "more flagged run"), [*lines, f"Where: {platform.node()}"])


def _as_text(title: str, lines: list[str]) -> Message:
    title, *lines = (
        _MENTION.sub("@\N{ZERO WIDTH SPACE}", printable(line, 1500).translate(_INERT)) for line in (title, *lines)
    )
    return Message(title, "\n".join(lines))
