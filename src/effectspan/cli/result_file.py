"""The file that `--json` names."""

import json
import os
from pathlib import Path

from effectspan.faults import Guard
from effectspan.model.errors import InputError
from effectspan.observers.files import noise


def reserve(path: Path | None) -> None:
    """Makes sure that the file can be written, before the command starts and without creating it. Raises InputError."""
    if path is None:
        return
    if path.is_dir():
        raise InputError(f"can't write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"can't write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"can't write {path}: permission denied")
    noise.declare_own(path)


def write(path: Path | None, result: object) -> None:
    """Writes the result as JSON. A failure is reported, and leaves the exit status alone."""
    if path is not None:
        with Guard(f"writing {path}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            # Opening /dev/stdout afresh must not truncate the file that it is redirected to.
            with path.open("a" if path.is_relative_to("/dev") and path.is_symlink() else "w", encoding="utf-8") as file:
                file.write(json.dumps(result, indent=2) + "\n")
