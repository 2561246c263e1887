"""`effectspan suggest` prints the effectspan.toml that a job's history implies."""

import click

from effectspan.cli import summary
from effectspan.model import attributes as attr
from effectspan.model.errors import InputError
from effectspan.model.text import counted, printable
from effectspan.model.verdict import FLAGGED
from effectspan.store.finding import latest_runs_in_full
from effectspan.store.folder import Store
from effectspan.store.history import job_name


@click.command("suggest")
@click.argument("job")
def command(job: str) -> int:
    """Print the effectspan.toml that a job's stored runs imply.

    Comments say how each of its latest runs would have been judged under it. Run this where the job runs.
    """
    from effectspan.habits.log import WINDOW
    from effectspan.habits.suggestion import folder_of, suggest
    from effectspan.habits.usual import LEARNED_AFTER
    from effectspan.runs.run_recorder import working_directory

    history, runs = latest_runs_in_full(
        Store.default(), lambda run: job_name(run) == job and attr.TRIAL_ID not in run.attributes, WINDOW
    )
    runs.reverse()
    if not runs:
        raise InputError(f"no runs of '{printable(job)}' are stored in {history.source}; see `effectspan runs`")
    inside = (span for run in runs for _, span in history.descendants(run))
    suggestion = suggest(job, runs, inside, folder_of(runs, working_directory()))
    click.echo(suggestion.toml())
    if suggestion.runs < LEARNED_AFTER:
        click.echo(f"# It takes {LEARNED_AFTER} good runs to tell what a job always changes.")
    verdicts = list(map(suggestion.verdict_of, runs))
    flagged = sum(verdict in FLAGGED for verdict in verdicts)
    click.echo(f"# Under this, {flagged} of its {counted(len(runs), 'run')} would have been flagged:")
    for run, verdict in zip(runs, verdicts, strict=True):
        was = run.attributes.get(attr.VERDICT)
        change = f"{was} -> {verdict}" if was != verdict else verdict
        note = "  (flagged)" if verdict in FLAGGED else ""
        click.echo(printable(f"#   {run.span_id}  {summary.local_time(run.end_time)}  {change}{note}"))
    return 0
