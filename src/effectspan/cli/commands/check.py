import gc

import click

from effectspan.model.values import Expectation

# Parsed JSON has no cycles, and looking for them in each line costs as much as parsing it.
_OBJECTS_PER_COLLECTION = 1_000_000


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

    FILE is OTLP JSON or JSON Lines, or an export of Tempo or Jaeger, gzipped or not. It can be a folder of them, or
    - for standard input.

    Exits 86 when a run is flagged, 87 when one is unknown or there is none, and 2 for unreadable input.
    """
    from effectspan.cli import check_output as output
    from effectspan.recorded.judged_runs import read_runs

    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    expectation = Expectation(effects) if effects else None
    runs = read_runs(
        files, write_tools=write_tools, expectation=expectation, on_damage=output.warn, with_tool_calls=False
    )
    tally = output.Tally()
    if output_format == "json":
        output.print_json(tally.count(runs))
    else:
        output.print_text(tally.count(runs))
        output.print_summary(tally, has_write_tools=bool(write_tools))
    return tally.exit_status
