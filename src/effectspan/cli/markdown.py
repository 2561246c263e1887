"""A run as Markdown, for a job summary. Whatever came from the run is in code spans, and so stays text."""

import re

import click

from effectspan.cli.summary import Section


def render(heading: str, body: list[Section]) -> str:
    rows = [f"| {label} | {'<br>'.join(map(_code, texts))} |" for label, texts in body if texts]
    return "\n".join([f"### {_code(heading)}", "", "| | |", "|---|---|", *rows])


def _code(text: str) -> str:
    text = click.unstyle(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    # A table is split at its bars before code spans are read, and a backslash could undo the escape.
    return f"{fence} {text.replace('|', '∣')} {fence}"  # noqa: RUF001 (the look-alike is the point)
