"""Which stored spans an exporter did not deliver."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from effectspan.store.folder import Store

_FOLDER = "unsent"


def note_unsent(store: Store, span_ids: Collection[str]) -> None:
    """Records that these spans were not delivered, in a new file that no other process writes. Raises OSError."""
    for folder in (store.folder, store.folder / _FOLDER):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = store.folder / _FOLDER / f"{os.urandom(8).hex()}.part"
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="ascii") as file:
        file.write("\n".join(span_ids))
    path.rename(path.with_suffix(".ids"))


def unsent_notes(store: Store) -> dict[Path, set[str]]:
    """Each file that `note_unsent` wrote, with the span ids in it."""
    notes = {}
    for path in (store.folder / _FOLDER).glob("*.ids"):
        with suppress(FileNotFoundError):
            notes[path] = set(path.read_text(encoding="ascii", errors="replace").split())
    return notes
