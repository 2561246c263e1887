"""The command line. Each module of `commands` is one command, loaded only when it is called."""


def main() -> None:
    from effectspan.cli.app import run_command_line

    raise SystemExit(run_command_line())
