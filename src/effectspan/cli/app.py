"""Finds the command, runs it, and turns bad input into one line and an exit status."""

import os
import pkgutil
import signal
import sys
from importlib import import_module

import click

from effectspan.cli import commands, exits
from effectspan.model.errors import InputError
from effectspan.model.text import printable
from effectspan.version import __version__


class _Commands(click.Group):
    """The group of commands, which imports each from its module only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        ctx.obj["error_status"] = exits.OWN_ERROR if isinstance(command, exits.WrappingCommand) else exits.BAD_INPUT
        return command


@click.group("effectspan", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="effectspan")
def app() -> None:
    """Record what an agent claimed, observe what changed, and flag a success with no effect."""


def run_command_line() -> int:
    """Runs the command in `sys.argv`, and gives its exit status. A command raises `InputError` for bad input."""
    state = {"error_status": exits.BAD_INPUT}
    try:
        return app.main(sys.argv[1:] or ["--help"], prog_name="effectspan", standalone_mode=False, obj=state) or 0
    except click.Abort:
        return 128 + signal.SIGINT
    except click.ClickException as error:
        cause = error.format_message()
    except InputError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else str(error)
    click.echo(f"effectspan: {printable(cause, limit=2000)}", err=True)
    return state["error_status"]
