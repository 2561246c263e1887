"""The options that declare a job, for every command that runs one."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click

from effectspan.declarations import config
from effectspan.declarations.declaration import Declaration
from effectspan.model.errors import InputError
from effectspan.model.values import Expectation, WarningCode

Callback = TypeVar("Callback", bound=Callable[..., Any])

_OPTIONS = (
    click.option("--name", help="The job's stable name, as in effectspan.toml. By default, the command's."),
    click.option("--watch", metavar="PATH", multiple=True, help="Where changes count. By default, this folder."),
    click.option("--expect", metavar="GLOB", multiple=True, help="A file that the run must create or modify."),
    click.option("--expect-commit", is_flag=True, help="The run must make a commit."),
    click.option("--expect-push", is_flag=True, help="The run must leave its commits on the remote."),
    click.option("--expect-tests", metavar="COMMAND", multiple=True, help="Tests that must pass. We run them after."),
    click.option("--forbid", metavar="GLOB", multiple=True, help="Files that must stay as they are."),
    click.option("--ignore", metavar="GLOB", multiple=True, help="Files whose changes are noise."),
    click.option(
        "--effects", type=click.Choice([each.value for each in Expectation]), help="Whether a change is owed."
    ),
    click.option(
        "--flag-on",
        metavar="CODE",
        type=click.Choice([each.value for each in WarningCode]),
        multiple=True,
        help="Flag the run if it gets this warning.",
    ),
    click.option("--claim-from", type=click.Choice(["stdout"]), help="Read what the agent claims from its output."),
    click.option("--timeout", metavar="SECONDS", type=float, help="End the command after this long, and exit 124."),
    click.option("--config", "config_file", metavar="FILE", type=Path, help="Read this, and not effectspan.toml."),
)


def job_options(callback: Callback) -> Callback:
    for option in reversed(_OPTIONS):
        callback = option(callback)
    return callback


def declared_job(
    command: Sequence[str],
    *,
    name: str | None,
    claim_from: str | None,
    timeout: float | None,
    config_file: Path | None,
    expect: Sequence[str],
    expect_commit: bool,
    expect_push: bool,
    expect_tests: Sequence[str],
    **declared: Any,
) -> tuple[config.Job, Declaration]:
    """The job as the options and the configuration file declare it, and the file's defaults."""
    if not command:
        raise InputError("no command to run: put it after `--`")
    if timeout is not None and not 0 < timeout < math.inf:
        raise InputError(f"--timeout must be a number of seconds above 0, not {timeout:g}")
    checks: list[object] = [*expect]
    if expect_commit or expect_push:
        from effectspan.checks.git import Git

        checks += [Git(goal) for goal, wanted in (("commit", expect_commit), ("push", expect_push)) if wanted]
    if expect_tests:
        from effectspan.checks.tests import Tests

        checks += map(Tests, expect_tests)
    declaration = Declaration.parse(expect=checks, **declared)
    loaded = config.load(config_file)
    job = loaded.job(name or os.path.basename(command[0]) or "command")
    job = replace(job, claim_from=claim_from or job.claim_from, timeout=timeout or job.timeout)
    return replace(job, declaration=declaration.over(job.declaration)), loaded.defaults
