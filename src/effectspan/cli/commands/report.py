"""`effectspan report` writes the HTML report."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from effectspan.cli import result_file
from effectspan.cli.selection import selection_options
from effectspan.model.errors import InputError
from effectspan.model.text import counted, printable
from effectspan.store.folder import Store
from effectspan.store.history import Selection


@click.command("report")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "-o",
    "--output",
    type=Path,
    default="effectspan-report.html",
    show_default=True,
    help="A file, or - for standard output.",
)
@selection_options
@click.option("-n", "--limit", type=click.IntRange(min=1), default=50_000, show_default=True, help="The most runs.")
@click.option("--write-tool", "write_tools", multiple=True, metavar="NAME", help="As for `check`, with trace files.")
def command(files: tuple[str, ...], output: Path, limit: int, write_tools: tuple[str, ...], **filters: Any) -> int:
    """Write a report of runs as one HTML file.

    It reads the store, or each FILE as `check` does. The page works offline, and loads nothing.
    """
    from effectspan.report import data, page
    from effectspan.report.stored import recent_history

    if write_tools and not files:
        raise InputError("--write-tool goes with trace files: stored runs are already judged")
    is_stdout = _is_stdout(output)
    result_file.reserve(None if is_stdout else output)
    if output.exists() and any(os.path.exists(file) and output.samefile(file) for file in files):
        raise InputError(f"can't write {output}: it is also the input")
    skipped: list[object] = []
    if files:
        from effectspan.recorded.trace_history import read_history

        history = read_history(files, write_tools, skipped.append)
    else:
        history = recent_history(Store.default(), Selection(**filters), limit, skipped.append)
    for damage in skipped:
        click.echo(f"effectspan: skipped {printable(str(damage), limit=2000)}", err=True)
    contents = data.report_data(history, Selection(**filters), limit, os.getcwd())
    contents["skipped"] = len(skipped)
    if is_stdout:
        click.echo(page.render(contents), nl=False)
    else:
        output.write_bytes(page.render(contents))
    wrote = f"Wrote {counted(len(contents['runs']), 'run')} to {'standard output' if is_stdout else output}"
    older = f"; {contents['overLimit']} older left out, see --limit" if contents["overLimit"] else ""
    click.echo(printable(f"{wrote}{older}.", limit=5000), err=is_stdout)
    return 0


def _is_stdout(output: Path) -> bool:
    """By any name, such as /dev/stdout, so that the closing message never lands in the page."""
    with suppress(OSError):
        if os.path.samestat(output.stat(), os.fstat(1)):
            return True
    return str(output) == "-"
