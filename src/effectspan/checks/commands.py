"""Commands that users declare, and that we run out of the agent's sight."""

import os

from effectspan.model.errors import InputError
from effectspan.parsing import arguments


def parse_command(name: str, value: object) -> tuple[str, ...]:
    """Text is a line for the shell, and a list is a program and its arguments."""
    words = arguments.texts(name, value)
    if not words or not words[0].strip() or any("\0" in word for word in words):
        raise InputError(f"{name} is empty, or holds a NUL character")
    shell = ("/bin/sh", "-c") if os.name == "posix" else ("cmd", "/c")
    return (*shell, *words) if isinstance(value, str) else words
