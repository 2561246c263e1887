"""What the console span exporters of the Python and JavaScript SDKs print, among a program's other output."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from effectspan.otlp.plain_spans import batch, nanoseconds, pairs, status
from effectspan.parsing.patterns import without_terminal_codes

SPAN_START = re.compile(
    rb'\{[ \t\r]*\n(?:\s+"name": .*\n\s+"context": \{\s+"trace_id"|\s+resource: \{(?:.*\n){1,200}?\s+traceId: )'
)
_END = re.compile(rb"\n\}")
_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`(?:[^`\\\n]|\\.)*`"""
# The tokens of Node's `util.inspect` that JSON spells otherwise. It breaks a text into pieces at its line ends.
_INSPECTED = re.compile(
    rf"(?P<text>(?:{_STRING})(?: \+\s+(?:{_STRING}))*)(?:\.\.\. \d+ more characters?)?"
    r"|(?P<key>[A-Za-z_$][\w$]*)(?=: )"
    r"|\[(?:Object|Array)\]|\bundefined\b|\.\.\. \d+ more items?"
    r"|(?P<kind>\[Object: null prototype\] |\b[A-Z]\w* (?=\{)|\bMap\(\d+\) |=>)"
)


def printed_spans(output: bytes) -> Iterator[tuple[int, bytes]]:
    """The line number and the JSON of each span. One that was cut off is given as far as it goes."""
    line, counted = 1, 0
    starts = [found.start() for found in SPAN_START.finditer(output)]
    for start, following in zip(starts, [*starts[1:], len(output)], strict=True):
        line, counted = line + output.count(b"\n", counted, start), start
        end = _END.search(output, start, following)
        text = output[start : end.end() if end else following]
        plain = without_terminal_codes(text.decode(errors="replace"))  # Node colours what it prints to a terminal.
        is_json = plain[1:].lstrip().startswith('"')
        yield line, (plain if is_json else _INSPECTED.sub(_as_json, plain)).encode()


def _as_json(token: re.Match[str]) -> str:
    if token["text"]:
        return json.dumps("".join(map(_unquoted, re.findall(_STRING, token["text"]))))
    if token["key"]:
        return json.dumps(token["key"])
    return ":" if token["kind"] == "=>" else "" if token["kind"] else "null"


def _unquoted(literal: str) -> str:
    """Node's escapes are all Python's too."""
    body = re.sub(r"""\\.|'""", lambda found: r"\'" if found[0] == "'" else found[0], literal[1:-1])
    try:
        return str(ast.literal_eval(f"'{body}'"))
    except (SyntaxError, ValueError):
        return body


def is_span(document: dict[str, Any]) -> bool:
    context = document.get("context")
    is_pythons = isinstance(context, dict) and "trace_id" in context
    return is_pythons or document.keys() >= {"traceId", "id", "timestamp", "duration"}


def from_console(span: dict[str, Any]) -> dict[str, Any]:
    """One item of `resourceSpans`. Python's exporter leaves the scope out."""
    outcome = span.get("status") or {}
    if "context" in span:
        ids = span["context"]["trace_id"], span["context"]["span_id"], span.get("parent_id")
        times = nanoseconds(span["start_time"]), nanoseconds(span["end_time"])
    else:
        ids = span["traceId"], span["id"], (span.get("parentSpanContext") or {}).get("spanId") or span.get("parentId")
        start = round(span["timestamp"] * 1000)
        times = start, start + round(span["duration"] * 1000)
    has_failed = outcome.get("status_code") == "ERROR" or outcome.get("code") == 2
    converted = {
        **dict(zip(("traceId", "spanId", "parentSpanId"), ids, strict=True)),
        "name": span["name"],
        "startTimeUnixNano": times[0],
        "endTimeUnixNano": times[1],
        "attributes": pairs(span.get("attributes")),
        "events": [
            {"name": each["name"], "attributes": pairs(each["attributes"])} for each in span.get("events") or ()
        ],
        "status": status(has_failed, outcome.get("description") or outcome.get("message")),
    }
    scope = (span.get("instrumentationScope") or {}).get("name") or ""
    return batch(converted, scope, (span.get("resource") or {}).get("attributes"))
