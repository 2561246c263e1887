"""Keeps a storm to a few messages when each run is a process of its own, as under `effectspan run`."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from effectspan.interruptions import suppress
from effectspan.otlp import locks
from effectspan.store.folder import Store

MOST_MESSAGES = 3
_FOLDER = "notified"


@dataclass(slots=True)
class _Period:
    started: float = 0
    sent: int = 0
    held: int = 0


class MessageTally:
    """What an address has lately been told of a job, in a file of the store. If that can't be used, nothing is held."""

    def __init__(self, store: Store, url: str, job: str, seconds: float) -> None:
        # Too short to stand for the address, which is a secret.
        name = hashlib.sha256(json.dumps([url, job]).encode()).hexdigest()[:10]
        self._path, self._seconds = store.folder / _FOLDER / f"{name}.json", seconds

    def count(self) -> int:
        """Counts a flagged run, and gives its message's number in this period. Above MOST_MESSAGES it is held."""
        with self._period() as period:
            if not period.sent:
                period.started = time.time()
            if period.sent < MOST_MESSAGES:
                period.sent += 1
                return period.sent
            period.held += 1
            return MOST_MESSAGES + 1

    def failed(self) -> None:
        """A message did not arrive, so the next one is sent in its place."""
        with self._period() as period:
            period.sent = max(0, period.sent - 1)

    def take_held(self) -> int:
        """How many runs were held in a period that is over. The caller is the one to tell of them."""
        if not os.path.exists(self._path):
            return 0
        with self._period() as period:
            if period.sent:
                return 0
            held, period.held = period.held, 0
            return held

    @contextmanager
    def _period(self) -> Iterator[_Period]:
        """The current period, which no other process changes meanwhile."""
        descriptor, period = _open_locked(self._path), _Period()
        if descriptor is None:
            yield period
            return
        try:
            with suppress(OSError, ValueError, TypeError):
                stored = _Period(**json.loads(os.read(descriptor, 1024)))
                period = stored if 0 <= time.time() - stored.started < self._seconds else _Period(held=stored.held)
            yield period
            with suppress(OSError):
                os.ftruncate(descriptor, 0)
                os.write(descriptor, json.dumps(asdict(period)).encode())
        finally:
            os.close(descriptor)


def _open_locked(path: Path) -> int | None:
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        if locks.lock(descriptor):
            return descriptor
        os.close(descriptor)
    return None
