import time
from typing import Any

import click

from effectspan.cli import run_list, summary
from effectspan.cli.selection import moment, selection_options
from effectspan.model.errors import InputError
from effectspan.model.text import counted, printable
from effectspan.store.folder import Store
from effectspan.store.history import History, Selection
from effectspan.store.pruning import prune

_TABLE_ROWS = 20


@click.command("runs")
@selection_options
@click.option(
    "-n", "--limit", type=click.IntRange(min=1), help=f"How many. By default {_TABLE_ROWS} as text, else all."
)
@click.option("--format", "output", type=click.Choice(["text", "json", "csv"]), default="text", show_default=True)
@click.option(
    "--prune", "cutoff", metavar="WHEN", callback=moment, help="Remove the runs older than this, such as 30d."
)
@click.option("--dry-run", is_flag=True, help="With --prune, only say how many would go.")
def command(limit: int | None, output: str, cutoff: int | None, dry_run: bool, **filters: Any) -> int:
    """List stored runs, newest first, or remove old ones."""
    store, selection = Store.default(), Selection(**filters)
    if cutoff is not None:
        if selection != Selection() or limit or output != "text":
            raise InputError("--prune goes by age alone, and takes no other option but --dry-run")
        if cutoff > time.time_ns():
            raise InputError(f"--prune needs a time in the past, not {summary.local_time(cutoff)}")
        runs_gone = counted(prune(store, cutoff, dry_run=dry_run), "run")
        click.echo(f"{'Would remove' if dry_run else 'Removed'} {runs_gone} from {printable(str(store.folder))}.")
        return 0
    if dry_run:
        raise InputError("--dry-run goes with --prune")
    history = History.outline(store)
    found = history.runs(selection, with_subruns=bool(selection.jobs or selection.verdicts))
    runs = found[: limit or (_TABLE_ROWS if output == "text" else None)]
    if output == "csv":
        click.echo(run_list.as_csv(history, runs), nl=False)
    elif output == "json":
        click.echo(run_list.as_json(history, runs))
    elif runs:
        click.echo(run_list.as_table(history, runs))
    else:
        click.echo(f"No runs {'are stored' if selection == Selection() else 'match'} in {printable(history.source)}.")
    if len(found) > len(runs):
        click.echo(f"{counted(len(found) - len(runs), 'older run')} left out; see --limit.", err=True)
    return 0
