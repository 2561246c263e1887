"""The command line: options and printing. The work is done in the other packages.

1. `main` hands over to `app`, which loads only the command that is called, and turns bad input into one line.
2. Each module of `commands` is one command, with the printing that only it needs. It returns its exit status.

The other modules are shared by commands: `job_options` and `selection` are options, `summary`, `history_summary` and
`rates` print, `result_file` writes `--json`, and `exits` holds our exit statuses.
"""

import sys


def main() -> None:
    if sys.argv[1:3] == ["hook", "event"]:  # It runs twice for each of an agent's tool calls: too often to load click.
        from effectspan.integrations.coding_agents.client import handle

        raise SystemExit(handle(sys.argv[3:]))

    import gc

    # Nearly all that a command allocates is kept until it exits, so searching it for garbage is wasted time.
    gc.set_threshold(200_000)
    from effectspan.cli.app import run_command_line

    status = run_command_line()
    gc.freeze()
    raise SystemExit(status)
