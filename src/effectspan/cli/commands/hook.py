"""`effectspan hook` installs and removes a coding agent's hooks. `cli.main` handles `hook event` itself."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from effectspan.integrations.coding_agents import installation
from effectspan.integrations.coding_agents.installation import AGENTS
from effectspan.model.errors import InputError
from effectspan.model.text import printable


@click.group("hook")
def command() -> None:
    """Judge each turn of Claude Code or Codex."""


def _where(callback: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--settings", metavar="FILE", type=Path, help="Edit this file, and not the agent's usual one."),
        click.option("--user", is_flag=True, help="For all your projects, and not only the one in this folder."),
        click.argument("agent", type=click.Choice(list(AGENTS)), default="claude"),
    ):
        callback = option(callback)
    return callback


@command.command()
@_where
@click.option("--name", help="The job's name, as in effectspan.toml. By default claude-code or codex.")
@click.option("--send-back", metavar="N", type=click.IntRange(0, 8), default=0, help="Block a flagged stop N times.")
def install(agent: str, user: bool, settings: Path | None, name: str | None, send_back: int) -> None:
    """Add the hooks, keeping what is there. By default they only report."""
    if os.name != "posix":
        raise InputError("the hooks need Linux, macOS or WSL")
    path = settings or AGENTS[agent].settings_file(for_user=user)
    installation.install(AGENTS[agent], path, name or AGENTS[agent].job, send_back)
    click.echo(f"Installed the hooks in {printable(str(path))}. See each turn with `effectspan runs`.")


@command.command()
@_where
def uninstall(agent: str, user: bool, settings: Path | None) -> None:
    """Remove the hooks, and nothing else."""
    path = settings or AGENTS[agent].settings_file(for_user=user)
    removed = installation.uninstall(path)
    click.echo(f"{'Removed the hooks from' if removed else 'There are no hooks of ours in'} {printable(str(path))}.")
