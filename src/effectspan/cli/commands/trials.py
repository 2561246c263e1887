"""`effectspan trials` repeats a run, and prints pass^k."""

import math
import signal
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from effectspan.cli import exits, rates, result_file, summary
from effectspan.cli.job_options import declared_job, job_options
from effectspan.declarations import config
from effectspan.declarations.declaration import Declaration
from effectspan.model.errors import InputError
from effectspan.model.text import counted, printable
from effectspan.observers.files.paths import resolve
from effectspan.reliability.outcomes import Trials
from effectspan.reliability.workspace import moved

if TYPE_CHECKING:
    from effectspan.reliability.series import Series

_MOST_FAILURES = 10
_ROUNDING = 1e-9


@click.command("trials", cls=exits.WrappingCommand)
@click.option("-k", type=click.IntRange(1, 10_000), required=True, metavar="N", help="Trials of each scenario.")
@job_options
@click.option("--scenario", "scenarios", metavar="JOB", multiple=True, help="A job in effectspan.toml to try.")
@click.option("--setup", metavar="COMMAND", help="Run this in each copy first. Its changes are not the agent's.")
@click.option("--teardown", metavar="COMMAND", help="Run this in each copy last.")
@click.option("-j", "--parallel", type=click.IntRange(1, 256), default=1, metavar="N", help="Trials to run at once.")
@click.option("--threshold", type=click.FloatRange(0, 1), metavar="RATE", help="Exit 86 if observed pass^N is lower.")
@click.option("--keep", is_flag=True, help="Keep the copy and the output of each trial that didn't pass.")
@click.option("--restart", is_flag=True, help="Start over, and don't resume an interrupted set.")
@click.option("--report-only", is_flag=True, help="Exit 0 whatever the threshold.")
@click.option("--json", "json_file", metavar="FILE", type=Path, help="Write the rates and each trial's result here.")
@click.argument("argv", metavar="-- COMMAND...", nargs=-1, type=click.UNPROCESSED)
def command(
    k: int,
    parallel: int,
    threshold: float | None,
    keep: bool,
    restart: bool,
    report_only: bool,
    json_file: Path | None,
    **options: Any,
) -> int:
    """Repeat a run in fresh copies of this folder, and report claimed and observed pass^k.

    With no COMMAND, the scenarios are the jobs in effectspan.toml that have a command.
    """
    from effectspan.reliability.series import Series
    from effectspan.runs.command_run import command_line_telemetry

    if threshold is not None and math.isnan(threshold):
        raise InputError("--threshold must be a rate from 0 to 1")
    jobs, defaults = _scenarios(**options)
    result_file.reserve(json_file)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with command_line_telemetry():
        trials = _with_progress(Series(jobs, defaults, k, resume=not restart, keep_failed=keep), parallel)
        curves = trials.as_json()
        result_file.write(json_file, curves)
        click.echo(_report(trials, curves))
    if threshold is not None and curves["pass_hat_k"][str(k)] + _ROUNDING < threshold:
        click.echo(f"effectspan: observed pass^{k} is below the threshold of {threshold:g}", err=True)
        return 0 if report_only else exits.FLAGGED_RUN
    return 0


def _scenarios(
    argv: Sequence[str], scenarios: Sequence[str], setup: str | None, teardown: str | None, **options: Any
) -> tuple[list[config.Job], Declaration]:
    loaded = config.load(options["config_file"])
    if unknown := [name for name in scenarios if name not in loaded.jobs]:
        raise InputError(f"there is no job '{unknown[0]}' in {loaded.path or 'effectspan.toml'}")
    names = list(dict.fromkeys(scenarios)) or [options["name"]]
    if names == [None] and not argv:
        names = [name for name, job in loaded.jobs.items() if job.command] or names
    given = {"command": argv or None, "setup": setup, "teardown": teardown}
    del options["name"]
    options["expect_tests"] = [moved(line, resolve("."), ".") for line in options["expect_tests"]]
    jobs = [declared_job(argv or loaded.job(name or "").command, name=name, **options)[0] for name in names]
    return [config.amended(job, given) for job in jobs], loaded.defaults


def _with_progress(series: "Series", parallel: int) -> Trials:
    done = len(series.journal.done)
    if done:
        click.echo(f"effectspan: resuming after {done} of {len(series)} trials; --restart starts over", err=True)
    try:
        if not sys.stderr.isatty():
            return series.run(parallel)
        with click.progressbar(length=len(series), label="trials", show_pos=True, file=sys.stderr) as bar:
            bar.update(done)
            return series.run(parallel, lambda _: bar.update(1))
    except KeyboardInterrupt:
        click.echo(f"effectspan: stopped after {len(series.journal.done)} trials; run it again to resume", err=True)
        raise


def _report(trials: Trials, curves: dict[str, Any]) -> str:
    lines = [rates.table(curves)]
    if trials.false_success_rate is not None:
        rate = rates.with_interval(trials.false_success_rate, curves["false_success_rate_interval"])
        lines.append(f"False successes: {rate} of the trials that claimed success.")
    failures = [trial for trial in trials.results if not trial.success]
    for trial in failures[:_MOST_FAILURES]:
        where = (
            f"kept in {trial.workspace}" if trial.workspace else trial.span_id and f"effectspan show {trial.span_id}"
        )
        label = printable(f"{trial.task} #{trial.trial}")
        lines.append(f"  {label}  {summary.styled_verdict(trial.verdict)}  {printable(where or trial.explanation)}")
    if len(failures) > _MOST_FAILURES:
        lines.append(f"  and {len(failures) - _MOST_FAILURES} more that didn't pass")
    for code, times in Counter(code for trial in trials.results for code in trial.warnings).most_common():
        example = next(trial for trial in trials.results if code in trial.warnings)
        lines.append(f"Warning {code} in {counted(times, 'trial')}, such as: effectspan show {example.span_id}")
    return "\n".join(lines)
