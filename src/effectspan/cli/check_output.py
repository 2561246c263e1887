"""What `effectspan check` prints. Runs are written as they come, since there may be very many."""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import click
import orjson

from effectspan.cli import exits
from effectspan.model import attributes as attr
from effectspan.model.text import counted, printable
from effectspan.model.values import Verdict
from effectspan.model.verdict import FLAGGED, GOOD
from effectspan.otlp.spans import SpanRecord
from effectspan.otlp.trace_files import Damage
from effectspan.recorded.judged_runs import JudgedRun

_WIDTH = max(map(len, Verdict))
_ENTRIES_PER_WRITE = 256
_NO_RUN = "No run was found: no span is an agent's, or has gen_ai.work.level."
_WRITE_TOOL_HINT = "Name the tools that write with --write-tool, to find the runs that never called one."


class Tally:
    """Counts the runs that pass through it."""

    def __init__(self) -> None:
        self.verdicts: Counter[Verdict] = Counter()
        self.flagged = 0

    def count(self, runs: Iterable[JudgedRun]) -> Iterator[JudgedRun]:
        for run in runs:
            self.verdicts[run.verdict] += 1
            self.flagged += run.flagged
            yield run

    @property
    def exit_status(self) -> int:
        if self.flagged:
            return exits.FLAGGED_RUN
        return exits.NOT_CONFIRMED if self.verdicts[Verdict.UNKNOWN] or not self.verdicts else 0


def warn(damage: Damage) -> None:
    click.echo(f"effectspan: skipped {printable(str(damage), limit=2000)}", err=True)


def print_json(runs: Iterable[JudgedRun]) -> None:
    separator = b"[\n"
    for run in runs:
        sys.stdout.buffer.write(separator + orjson.dumps(run.result()))
        separator = b",\n"
    click.echo(b"[]" if separator == b"[\n" else b"\n]")


def print_text(runs: Iterable[JudgedRun]) -> None:
    pending = (_entry(span, "" if span is run.span else "  ") for run in runs for span in (run.span, *run.subruns))
    while entries := list(islice(pending, _ENTRIES_PER_WRITE)):
        # A name that the terminal's encoding lacks is spelled out.
        click.echo("\n".join(entries).encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))


def print_summary(tally: Tally, *, has_write_tools: bool) -> None:
    if not tally.verdicts:
        click.echo(_NO_RUN)
        return
    counts = ", ".join(f"{count} {verdict}" for verdict, count in tally.verdicts.most_common())
    click.secho(f"\n{counted(tally.verdicts.total(), 'run')}, {tally.flagged} flagged: {counts}", bold=True)
    if tally.verdicts[Verdict.UNKNOWN] and not has_write_tools:
        click.echo(_WRITE_TOOL_HINT)


def _entry(span: SpanRecord, indent: str) -> str:
    verdict = span.attributes[attr.VERDICT]
    colour = "red" if verdict in FLAGGED else "green" if verdict in GOOD else "yellow"
    label = click.style(f"{indent}{verdict}".ljust(_WIDTH + 2), fg=colour)
    name = printable(str(span.attributes.get(attr.NAME) or span.name), limit=80)
    started = time.strftime("%Y-%m-%d %H:%M:%SZ", time.gmtime(span.start_time // 10**9))
    where = f"subrun {span.span_id}" if indent else f"trace {span.trace_id}"
    return f"{label}{name}  {started}  {where}\n{indent}  {printable(span.attributes[attr.EXPLANATION])}"
