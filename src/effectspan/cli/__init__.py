"""The command line. Each module of `commands` is one command, loaded only when it is called."""

import sys


def main() -> None:
    if sys.argv[1:3] == ["hook", "event"]:  # It runs twice for each of an agent's tool calls: too often to load click.
        from effectspan.integrations.coding_agents.client import handle

        raise SystemExit(handle(sys.argv[3:]))

    from effectspan.cli.app import run_command_line

    raise SystemExit(run_command_line())
