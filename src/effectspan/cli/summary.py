"""A run in a few lines for a terminal: claimed, expected, observed, verdict."""

import os
import shlex
import time
from collections.abc import Iterator, Mapping
from typing import Any

import click

from effectspan.model import attributes as attr
from effectspan.model.explanation import checks, gaps, location, strings, warnings
from effectspan.model.remedies import remedies
from effectspan.model.text import counted, printable
from effectspan.model.verdict import FLAGGED, GOOD
from effectspan.otlp.spans import SpanRecord

Attributes = Mapping[str, Any]
Section = tuple[str, list[str]]

_LABEL_WIDTH = 10
_EXPECTATIONS = {"required": "a change", "optional": "a change if it says done", "forbidden": "no change"}


def styled_verdict(verdict: object) -> str:
    text = printable(str(verdict))
    return click.style(text, fg="red" if text in FLAGGED else "green" if text in GOOD else "yellow", bold=True)


def sections(facts: Attributes, most_artifacts: int | None = None) -> list[Section]:
    flag = " (flagged)" if facts.get(attr.FLAGGED) else ""
    explanation = printable(str(facts.get(attr.EXPLANATION, "")))
    return [
        ("claimed", [_claimed(facts)]),
        ("expected", [_expected(facts)]),
        ("observed", list(_observed(facts, most_artifacts))),
        ("checks", check_lines(checks(facts))),
        ("evidence", _statement_table(facts)),
        ("not seen", [printable(gap) for gap in strings(facts, attr.OBSERVATION_GAPS)]),
        ("remedy", _remedies(facts)),
        ("warnings", [click.style(each.code, fg="yellow") + f"  {printable(each.detail)}" for each in warnings(facts)]),
        ("verdict", [styled_verdict(facts.get(attr.VERDICT)) + flag, explanation]),
    ]


def check_lines(results: list[tuple[str, str, str]]) -> list[str]:
    return [printable(f"{status}  {name}: {detail}".removesuffix(": ")) for name, status, detail in results]


def render(heading: str, body: list[Section]) -> str:
    lines = [click.style(heading, bold=True)]
    width = max([_LABEL_WIDTH, *(len(label) + 2 for label, texts in body if texts)])
    for label, texts in body:
        for number, text in enumerate(texts):
            lines.append(f"  {click.style(('' if number else label).ljust(width), dim=True)}{text}")
    return "\n".join(lines)


def receipt_line(receipt: SpanRecord) -> str:
    facts = receipt.attributes
    line = f"{printable(shlex.join(strings(facts, attr.PROCESS_COMMAND_ARGS)), 160)}"
    line += f"  exit {facts.get(attr.PROCESS_EXIT_CODE, 'not seen')}"
    if attr.TEST_STATUS in facts:
        line += f"  tests {facts[attr.TEST_STATUS]}: {facts.get(attr.TEST_DETAIL)}"
    return printable(line)


def local_time(nanoseconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(nanoseconds / 1e9))


def duration(nanoseconds: int) -> str:
    seconds = nanoseconds / 1e9
    if seconds < 60:
        return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _remedies(facts: Attributes) -> list[str]:
    """Those that the explanation had no room for."""
    listed = map(printable, remedies(facts, facts.get(attr.VERDICT), gaps(facts)))
    return [remedy for remedy in listed if remedy[1:] not in str(facts.get(attr.EXPLANATION))]


def _claimed(facts: Attributes) -> str:
    text = str(facts.get(attr.FINISH_REASON, "nothing: its end was not seen"))
    if attr.PROCESS_EXIT_CODE in facts:
        text += f" (exit status {facts[attr.PROCESS_EXIT_CODE]})"
    if attr.CLAIM_STATUS in facts:
        text += f", and said {facts[attr.CLAIM_STATUS]}"
    if attr.CLAIM_REASON in facts:
        text += f": {facts[attr.CLAIM_REASON]}"
    return printable(text)


def _expected(facts: Attributes) -> str:
    text = _EXPECTATIONS.get(str(facts.get(attr.EXPECTATION)), "a change, by default,")
    scopes = ", ".join(map(location, strings(facts, attr.OBSERVATION_SCOPES)))
    return f"{text} in {scopes}" if scopes else text.rstrip(",")


def _observed(facts: Attributes, most_artifacts: int | None) -> Iterator[str]:
    count = facts.get(attr.EFFECT_COUNT)
    if not isinstance(count, int):
        yield "nothing was observing"
        return
    calls = facts.get(attr.TOOL_CALL_COUNT)
    yield counted(count, "effect") + (f" from {counted(calls, 'tool call')}" if isinstance(calls, int) else "")
    yield from artifact_lines(facts, most_artifacts)


def artifact_lines(facts: Attributes, most: int | None) -> list[str]:
    columns = (strings(facts, name) for name in (attr.ARTIFACT_CHANGES, attr.ARTIFACT_URIS, attr.ARTIFACT_DIGESTS))
    lines = [
        printable(f"{change}  {short_location(uri)}  {'sha256:' + digest if digest else ''}".rstrip(), limit=5000)
        for change, uri, digest in zip(*columns, strict=False)
    ]
    dropped = facts.get(attr.ARTIFACT_DROPPED_COUNT)
    left_out = len(lines) - len(lines[:most]) + (dropped if isinstance(dropped, int) else 0)
    return lines[:most] + ([f"and {left_out} more"] if left_out else [])


def _statement_table(facts: Attributes) -> list[str]:
    names = (attr.STATEMENT_CLAIMS, attr.STATEMENT_NEEDED, attr.STATEMENT_FOUND, attr.STATEMENT_RESULTS)
    rows = [tuple(map(printable, row)) for row in zip(*(strings(facts, name) for name in names), strict=False)]
    if rows:
        rows.insert(0, ("CLAIM", "EVIDENCE NEEDED", "EVIDENCE FOUND", ""))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def short_location(uri: str) -> str:
    """Where a URI leads, relative to the working directory if it is inside it."""
    try:
        return location(uri).removeprefix(os.getcwd() + "/")
    except FileNotFoundError:
        return location(uri)
