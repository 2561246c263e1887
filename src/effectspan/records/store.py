"""The local store: a folder of OTLP/JSON Lines files, one for each day, that a Collector can replay."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from effectspan.faults import warn_once
from effectspan.records.spans import SpanRecord, from_otlp, to_otlp

VARIABLE = "EFFECTSPAN_STORE"
_UNFINISHED = "unfinished"
_MAX_LINE = 16 << 20
_LOCK_PATIENCE = 2.0

if sys.platform == "win32":

    def _try_lock(descriptor: int) -> bool:
        return True
else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError:
            pass  # This file system has no locks. Appends are still whole.
        return True


@dataclass(frozen=True, slots=True)
class Store:
    folder: Path

    @classmethod
    def default(cls) -> "Store":
        if named := os.environ.get(VARIABLE):
            return cls(Path(named).expanduser().absolute())
        from platformdirs import user_state_path

        return cls(user_state_path("effectspan"))

    def append(self, span: SpanRecord) -> None:
        """Safe from many processes at once. Raises OSError."""
        day = time.strftime("%Y-%m-%d", time.gmtime(span.end_time / 1e9))
        descriptor = _create(self.folder / f"spans-{day}.jsonl")
        try:
            deadline = time.monotonic() + _LOCK_PATIENCE
            while not _try_lock(descriptor) and time.monotonic() < deadline:
                time.sleep(0.002)
            _append_line(descriptor, span)
        finally:
            os.close(descriptor)

    def hold_place(self, span: SpanRecord) -> Callable[[], None]:
        """Keep what would be known of a run if its process died now. Call the result once the run is stored."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self.folder / _UNFINISHED / f"{span.span_id}.json"
        descriptor = _create(path)

        def release() -> None:
            with suppress(OSError):
                path.unlink()
            os.close(descriptor)

        try:
            _try_lock(descriptor)  # The system drops it when the process dies, which is how readers know.
            _append_line(descriptor, span)
        except OSError:
            release()
            raise
        return release

    def files(self) -> list[Path]:
        """Oldest first."""
        with suppress(FileNotFoundError):
            return sorted(path for path in self.folder.iterdir() if path.suffix == ".jsonl")
        return []

    def interrupted(self) -> Iterator[SpanRecord]:
        """Runs whose process died before they ended."""
        for path in sorted((self.folder / _UNFINISHED).glob("*.json")):
            with suppress(FileNotFoundError), path.open("rb") as file:
                if _try_lock(file.fileno()):
                    yield from read_spans(path)

    def spans(self) -> Iterator[SpanRecord]:
        interrupted = {span.span_id: span for span in self.interrupted()}
        for path in self.files():
            for span in read_spans(path):
                interrupted.pop(span.span_id, None)
                yield span
        yield from interrupted.values()


def read_spans(path: Path) -> Iterator[SpanRecord]:
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE), b""), start=1):
            try:
                yield from list(from_otlp(json.loads(line))) if line.strip() else ()
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                warn_once(f"{path}: line {number} is torn or is not a span, and was skipped")


def _create(path: Path) -> int:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)


def _append_line(descriptor: int, span: SpanRecord) -> None:
    line = json.dumps(to_otlp(span), separators=(",", ":")).encode() + b"\n"
    if os.fstat(descriptor).st_size:
        os.lseek(descriptor, -1, os.SEEK_END)
        if os.read(descriptor, 1) != b"\n":  # A torn last line must not take this one with it.
            line = b"\n" + line
    while line:
        line = line[os.write(descriptor, line) :]
