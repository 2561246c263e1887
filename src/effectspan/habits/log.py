"""A job's latest run summaries, in a small file beside the store's spans."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from effectspan.habits.summary import Amount, RunSummary, teaches
from effectspan.interruptions import pass_on, suppress
from effectspan.model import attributes as attr
from effectspan.otlp.spans import SpanRecord, from_otlp
from effectspan.store.folder import Store
from effectspan.store.history import is_run

WINDOW = 200
"""How many runs are remembered. That is over a week of an hourly job."""
FOLDER = "habits"
_MAX_BYTES_SEARCHED = 16 << 20


class HabitLog:
    """A line of JSON for each run. A missing file is made from the newest stored spans. A torn line is skipped."""

    def __init__(self, store: Store, job: str) -> None:
        self.store = store
        self._job = job
        self._path = store.folder / FOLDER / hashlib.sha256(job.encode()).hexdigest()[:32]
        self._lines: list[bytes] = []
        self._is_torn = False

    def read(self, cwd: str) -> list[RunSummary]:
        """The summaries, oldest first. Raises OSError."""
        try:
            data = self._path.read_bytes()
            self._lines, self._is_torn = data.splitlines(), data[-1:] not in b"\n"
        except FileNotFoundError:
            self._lines = [_line(summary) for summary in self._stored(cwd)]
        return list(filter(None, map(_summary, self._lines[-WINDOW:])))

    def add(self, summary: RunSummary) -> None:
        """Call `read` first. Raises OSError."""
        # A line that another process adds just now may be lost, which is harmless.
        if len(self._lines) >= 2 * WINDOW or not self.exists():
            self._replace(self._lines[-WINDOW:])
        with open(self._path, "ab", opener=_private) as file:
            file.write(b"\n" * self._is_torn + _line(summary) + b"\n")

    def exists(self) -> bool:
        return self._path.exists()

    def reset(self) -> None:
        """Forget every run so far. The empty file stays, so that they are not read from the store again."""
        self._replace([])

    def _replace(self, lines: Sequence[bytes]) -> None:
        self._lines, self._is_torn = list(lines), False
        self.store.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        draft = self._path.with_suffix(f".{os.urandom(4).hex()}")
        with open(draft, "wb", opener=_private) as file:
            file.writelines(line + b"\n" for line in lines)
        draft.replace(self._path)

    def _stored(self, cwd: str) -> list[RunSummary]:
        """The job's latest good runs that are near the end of the store."""
        wanted, found = json.dumps(self._job).encode(), list[RunSummary]()
        for line in _newest_lines(self.store.files()):
            if wanted in line and len(found) < WINDOW:
                with suppress(ValueError):
                    runs = (span for span in from_otlp(json.loads(line)) if self._is_good_run(span))
                    found += [RunSummary.of_span(run, cwd) for run in runs]
        return found[::-1]

    def _is_good_run(self, span: SpanRecord) -> bool:
        facts = span.attributes
        is_a_run = facts.get(attr.NAME) == self._job and is_run(span)
        return is_a_run and teaches(facts) and not facts.get(attr.ARTIFACT_DROPPED_COUNT) and attr.TRIAL_ID not in facts


def _newest_lines(files: Sequence[Path]) -> Iterator[bytes]:
    budget = _MAX_BYTES_SEARCHED
    for path in reversed(files[-2 * WINDOW :]):
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - budget))
            data = file.read(budget)
            budget -= len(data)
            yield from reversed(data.splitlines())
        if not budget:
            return


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _line(summary: RunSummary) -> bytes:
    return json.dumps([summary.weekday, summary.is_partial, summary.places], separators=(",", ":")).encode()


def _summary(line: bytes) -> RunSummary | None:
    try:
        weekday, is_partial, places = json.loads(line)
        return RunSummary(int(weekday), {place: Amount(*amount) for place, amount in places.items()}, is_partial)
    except (ValueError, TypeError, AttributeError):
        pass_on()
        return None
