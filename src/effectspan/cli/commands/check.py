"""`effectspan check` judges recorded traces, and prints each run as it comes, since there may be very many."""

import gc
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

import click
import orjson

from effectspan.cli import exits
from effectspan.model import attributes as attr
from effectspan.model.text import counted, printable
from effectspan.model.values import Expectation, Verdict
from effectspan.model.verdict import FLAGGED, GOOD

if TYPE_CHECKING:
    from effectspan.otlp.spans import SpanRecord
    from effectspan.otlp.trace_files import Damage
    from effectspan.recorded.judged_runs import JudgedRun

# Parsed JSON has no cycles, and looking for them in each line costs as much as parsing it.
_OBJECTS_PER_COLLECTION = 1_000_000
_WIDTH = max(map(len, Verdict))
_ENTRIES_PER_WRITE = 256
_NO_RUN = "No run was found: no span is an agent's, or has gen_ai.work.level."
_WRITE_TOOL_HINT = "Name the tools that write with --write-tool, to find the runs that never called one."


@click.command("check")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--write-tool",
    "write_tools",
    multiple=True,
    metavar="NAME",
    help="A tool that changes something, or a glob of them. Name them all: a success with no such call is flagged.",
)
@click.option(
    "--effects",
    type=click.Choice([Expectation.REQUIRED.value, Expectation.OPTIONAL.value]),
    help="Whether every run owes an effect, or only one that says it is done.",
)
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(files: tuple[str, ...], write_tools: tuple[str, ...], effects: str | None, output_format: str) -> int:
    """Judge the runs in recorded traces.

    FILE is OTLP JSON or JSON Lines, an export of Tempo, Jaeger or Langfuse, or what a console exporter printed,
    gzipped or not. It can be a folder of them, or - for standard input.

    Exits 86 when a run is flagged, 87 when one is unknown or there is none, and 2 for unreadable input.
    """
    from effectspan.recorded.judged_runs import read_runs

    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    expectation = Expectation(effects) if effects else None
    runs = read_runs(files, write_tools=write_tools, expectation=expectation, on_damage=_warn, with_tool_calls=False)
    totals = _VerdictCounts()
    if output_format == "json":
        _print_json(totals.count(runs))
    else:
        _print_text(totals.count(runs))
        _print_summary(totals, has_write_tools=bool(write_tools))
    return totals.exit_status


class _VerdictCounts:
    """Counts the runs that pass through it."""

    def __init__(self) -> None:
        self.verdicts: Counter[Verdict] = Counter()
        self.flagged = 0

    def count(self, runs: Iterable["JudgedRun"]) -> Iterator["JudgedRun"]:
        for run in runs:
            self.verdicts[run.verdict] += 1
            self.flagged += run.flagged
            yield run

    @property
    def exit_status(self) -> int:
        if self.flagged:
            return exits.FLAGGED_RUN
        return exits.NOT_CONFIRMED if self.verdicts[Verdict.UNKNOWN] or not self.verdicts else 0


def _warn(damage: "Damage") -> None:
    click.echo(f"effectspan: skipped {printable(str(damage), limit=2000)}", err=True)


def _print_json(runs: Iterable["JudgedRun"]) -> None:
    separator = b"[\n"
    for run in runs:
        sys.stdout.buffer.write(separator + orjson.dumps(run.result()))
        separator = b",\n"
    click.echo(b"[]" if separator == b"[\n" else b"\n]")


def _print_text(runs: Iterable["JudgedRun"]) -> None:
    pending = (_entry(span, "" if span is run.span else "  ") for run in runs for span in (run.span, *run.subruns))
    while entries := list(islice(pending, _ENTRIES_PER_WRITE)):
        # A name that the terminal's encoding lacks is spelled out.
        click.echo("\n".join(entries).encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))


def _print_summary(totals: _VerdictCounts, *, has_write_tools: bool) -> None:
    if not totals.verdicts:
        click.echo(_NO_RUN)
        return
    counts = ", ".join(f"{count} {verdict}" for verdict, count in totals.verdicts.most_common())
    click.secho(f"\n{counted(totals.verdicts.total(), 'run')}, {totals.flagged} flagged: {counts}", bold=True)
    if totals.verdicts[Verdict.UNKNOWN] and not has_write_tools:
        click.echo(_WRITE_TOOL_HINT)


def _entry(span: "SpanRecord", indent: str) -> str:
    verdict = span.attributes[attr.VERDICT]
    colour = "red" if verdict in FLAGGED else "green" if verdict in GOOD else "yellow"
    label = click.style(f"{indent}{verdict}".ljust(_WIDTH + 2), fg=colour)
    name = printable(str(span.attributes.get(attr.NAME) or span.name), limit=80)
    started = time.strftime("%Y-%m-%d %H:%M:%SZ", time.gmtime(span.start_time // 10**9))
    where = f"subrun {span.span_id}" if indent else f"trace {span.trace_id}"
    return f"{label}{name}  {started}  {where}\n{indent}  {printable(span.attributes[attr.EXPLANATION])}"
