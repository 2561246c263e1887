"""Which stored spans an exporter has not delivered."""

import os
from collections.abc import Collection
from pathlib import Path

from effectspan.interruptions import suppress
from effectspan.otlp import locks
from effectspan.store.folder import Store

_FOLDER = "unsent"


class Outbox:
    """The spans that this process is still trying to deliver. They are unsent as soon as it ends, however it ends.

    The note is written before the attempt, and is locked so that `send` leaves it alone meanwhile. Raises OSError.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self._span_ids: set[str] = set()
        self._note: tuple[Path, int] | None = None

    def add(self, span_id: str) -> None:
        self._span_ids.add(span_id)
        if self._note:
            os.write(self._note[1], _lines([span_id]))
        else:
            self._note = _write_note(self.store, self._span_ids)

    def settle(self, span_ids: Collection[str], *, delivered: bool) -> None:
        """Stop trying for these spans."""
        if not (settled := self._span_ids.intersection(span_ids)):
            return
        if not delivered:
            note_unsent(self.store, settled)
        self._span_ids -= settled
        outdated, self._note = self._note, _write_note(self.store, self._span_ids) if self._span_ids else None
        if outdated:
            _remove(*outdated)

    def release(self) -> None:
        """Leave the note to `send`, or in a forked child to the parent."""
        if self._note:
            os.close(self._note[1])
        self._span_ids, self._note = set(), None


def note_unsent(store: Store, span_ids: Collection[str]) -> None:
    """Records that these spans were not delivered, in a new file that no other process writes. Raises OSError."""
    os.close(_write_note(store, span_ids)[1])


def unsent_notes(store: Store) -> dict[Path, set[str]]:
    """Each note of spans that no process is trying to deliver, with the span ids in it."""
    notes = {}
    for path in (store.folder / _FOLDER).glob("*.ids"):
        with suppress(FileNotFoundError), path.open(encoding="ascii", errors="replace") as file:
            if locks.is_abandoned(file.fileno(), path):
                notes[path] = set(file.read().split())
    return notes


def _write_note(store: Store, span_ids: Collection[str]) -> tuple[Path, int]:
    """A new note, and the descriptor that holds its lock."""
    for folder in (store.folder, store.folder / _FOLDER):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = store.folder / _FOLDER / f"{os.urandom(8).hex()}.part"
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        locks.lock(descriptor)
        os.write(descriptor, _lines(span_ids))
        return path.rename(path.with_suffix(".ids")), descriptor
    except OSError:
        _remove(path, descriptor)
        raise


def _lines(span_ids: Collection[str]) -> bytes:
    return "".join(f"{span_id}\n" for span_id in span_ids).encode()


def _remove(path: Path, descriptor: int) -> None:
    with suppress(OSError):
        path.unlink()
    os.close(descriptor)
