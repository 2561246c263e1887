"""`effectspan habits` shows what a job usually does, or forgets it."""

import click

from effectspan.model.errors import InputError
from effectspan.model.text import counted, printable
from effectspan.store.folder import Store


@click.command("habits")
@click.argument("job")
@click.option("--reset", is_flag=True, help="Forget them, and learn again from the job's next runs.")
def command(job: str, reset: bool) -> int:
    """Show what a job usually changes, or reset that."""
    from effectspan.habits.departures import Habits, between
    from effectspan.habits.log import HabitLog
    from effectspan.habits.places import is_file
    from effectspan.habits.usual import LEARNED_AFTER
    from effectspan.runs.run_recorder import working_directory

    store, name = Store.default(), printable(job)
    log = HabitLog(store, name)
    past = log.read(working_directory())
    if not (past or log.exists()):
        raise InputError(f"no good runs of '{name}' are stored in {store.folder}; see `effectspan runs`")
    if reset:
        log.reset()
        click.echo(f"Forgot {counted(len(past), 'run')} of {name}. Its stored runs are kept.")
        return 0
    habits = Habits(past, weekday=None)
    places = habits.places()
    if not places:
        click.echo(f"{name} has no habit after {counted(len(past), 'run')}. One takes {LEARNED_AFTER} alike in a row.")
    for place, times in places.items():
        changes, size = (
            habits.range_of(place, lambda each: each.changes),
            habits.range_of(place, lambda each: each.size),
        )
        amounts = [f"{between(changes)} changes"] if changes and changes.most > 1 else []
        amounts += [f"{between(size)} {'bytes' if is_file(place) else 'rows'}"] if size else []
        click.echo(printable(", ".join([f"{place}  in {times} of {counted(len(past), 'run')}", *amounts])))
    return 0
