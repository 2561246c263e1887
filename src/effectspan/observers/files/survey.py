"""A quick look under the watched folders for what is more than a file: repositories, and open databases."""

import os
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from effectspan.interruptions import suppress
from effectspan.observers.files import noise

MAX_ENTRIES = 20_000
WAL = "-wal"

DEPENDENCIES = frozenset({"node_modules", ".venv", "venv", "site-packages"})


@dataclass(slots=True)
class Survey:
    repositories: list[str] = field(default_factory=list)
    databases: list[str] = field(default_factory=list)
    """The SQLite files that have a write-ahead log."""


def survey(roots: Iterable[str]) -> Survey:
    """The shallowest folders come first, and it stops after `MAX_ENTRIES` names."""
    folders, budget = deque(roots), MAX_ENTRIES
    found = Survey(databases=[root for root in folders if os.path.exists(root + WAL)])
    while folders and budget > 0:
        folder = folders.popleft()
        parent = os.path.basename(folder)
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                budget -= 1
                name = entry.name
                if name == ".git":
                    found.repositories.append(folder)
                elif entry.is_dir(follow_symlinks=False):
                    if not (name in DEPENDENCIES or noise.is_noise(parent, name, is_folder=True)):
                        folders.append(entry.path.replace(os.sep, "/"))
                elif name.endswith(WAL):
                    found.databases.append(entry.path.removesuffix(WAL).replace(os.sep, "/"))
    return found
