"""The local store: a folder of OTLP/JSON Lines files, one for each day, that a Collector can replay."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from effectspan.faults import warn_once
from effectspan.interruptions import suppress
from effectspan.model.errors import InputError
from effectspan.otlp import locks
from effectspan.otlp.spans import SpanRecord, to_json
from effectspan.runtime import runtime

VARIABLE = "EFFECTSPAN_STORE"

_APPENDING = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
_DAY_FILE = re.compile(r"spans-\d{4}-\d\d-\d\d(\.\w+)?\.jsonl")
_LAST_MOMENT = 2**64


def _close_all(descriptors: set[int]) -> None:
    """A forked child that kept their locks would make its dead parent's runs look alive."""
    while descriptors:
        os.close(descriptors.pop())


_checkpoints = runtime.add("open checkpoints", set[int](), after_fork=_close_all)


def _warn(damage: object) -> None:
    warn_once(f"skipped {damage}")


@dataclass(frozen=True, slots=True)
class Store:
    """A folder of stored spans. Many processes may read and write it at once."""

    folder: Path

    @classmethod
    def default(cls) -> "Store":
        """The store that EFFECTSPAN_STORE names, or else the one in the user's state folder."""
        if named := os.environ.get(VARIABLE):
            return cls(Path(named).expanduser().absolute())
        from platformdirs import user_state_path

        return cls(user_state_path("effectspan"))

    def append(self, span: SpanRecord) -> None:
        """Adds a span to the file of the day on which it ended. Raises OSError."""
        stem, line = f"{self.folder}{os.sep}spans-{day_of(span.end_time)}", to_json(span)
        path = f"{stem}.jsonl"
        while True:
            descriptor = _create(path)
            try:
                if not locks.lock(descriptor):  # Its holder may be about to replace it.
                    path = f"{stem}.{os.urandom(4).hex()}.jsonl"
                elif locks.is_current(descriptor, path):
                    _append_line(descriptor, line)
                    return
            finally:
                os.close(descriptor)

    def write_checkpoint(self, span: SpanRecord) -> Callable[[], None]:
        """Keep what would be known of a run if its process died now. Call the result once the run is stored."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self.folder / locks.UNFINISHED / f"{span.span_id}.json"
        descriptor = _create(path)

        _checkpoints.add(descriptor)

        def release() -> None:
            _checkpoints.discard(descriptor)
            with suppress(OSError):
                path.unlink()
            os.close(descriptor)

        try:
            locks.lock(descriptor)
            _append_line(descriptor, to_json(span))
        except OSError:
            release()
            raise
        return release

    def files(self, since: int | None = None) -> list[Path]:
        """The files of finished spans, oldest first, without the days that ended before `since`."""
        first = f"spans-{day_of(min(since or 0, time.time_ns()))}"
        with suppress(FileNotFoundError):
            found = sorted(name for name in os.listdir(self.folder) if name.endswith(".jsonl"))
            return [self.folder / name for name in found if name >= first or not _DAY_FILE.fullmatch(name)]
        return []

    def unfinished(self) -> Iterator[tuple[Path, SpanRecord, bool]]:
        """Each run that has not ended, with its file, and whether its process is still there."""
        for path in sorted((self.folder / locks.UNFINISHED).glob("*.json")):
            with suppress(FileNotFoundError), path.open("rb") as file:
                is_going = not locks.is_abandoned(file.fileno(), path)
                yield from ((path, span, is_going) for span in self.spans_in(path))

    def spans(
        self,
        on_damage: Callable[[object], object] = _warn,
        *,
        files: Iterable[Path] | None = None,
        marks: Sequence[bytes] = (),
    ) -> Iterator[SpanRecord]:
        """The spans of some files, or of all, with the runs whose process died, and without those still running."""
        interrupted = {span.span_id: span for _, span, is_going in self.unfinished() if not is_going}
        for path in self.files() if files is None else files:
            for span in self.spans_in(path, on_damage, marks=marks):
                interrupted.pop(span.span_id, None)
                yield span
        yield from interrupted.values()

    def spans_in(
        self, path: Path, on_damage: Callable[[object], object] = _warn, *, marks: Sequence[bytes] = ()
    ) -> Iterator[SpanRecord]:
        """The spans of one file. With `marks`, those whose JSON has none of these texts may be left out."""
        from effectspan.otlp.trace_files import read_spans
        from effectspan.store.lines import marked_spans

        if marks and is_day_file(path) and (found := marked_spans(path, marks)) is not None:
            yield from found
            return
        try:
            yield from read_spans([path], on_damage)
        except FileNotFoundError:
            return  # It was pruned, or its run has ended.
        except InputError as error:
            on_damage(error)


def is_day_file(path: Path) -> bool:
    """Whether its name says on which day its spans ended. Any other file may have been put there by hand."""
    return _DAY_FILE.fullmatch(path.name) is not None


def newest_days(files: Iterable[Path]) -> Iterator[tuple[str, Iterator[Path]]]:
    """Each day with its files, of files that come newest first. Those with no day are left out."""
    return groupby(filter(is_day_file, files), lambda path: path.name.partition(".")[0].removeprefix("spans-"))


def day_of(nanoseconds: int) -> str:
    """The day in a file's name, for any time that a user or a span may give."""
    return time.strftime("%Y-%m-%d", time.gmtime(min(max(0, nanoseconds), _LAST_MOMENT) / 1e9))


def _create(path: Path | str) -> int:
    try:
        return os.open(path, _APPENDING, 0o600)
    except FileNotFoundError:
        Path(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return os.open(path, _APPENDING, 0o600)


def _append_line(descriptor: int, text: str) -> None:
    line = f"{text}\n".encode()
    if os.lseek(descriptor, 0, os.SEEK_END):
        os.lseek(descriptor, -1, os.SEEK_END)
        if os.read(descriptor, 1) != b"\n":  # A torn last line must not take this one with it.
            line = b"\n" + line
    while line:
        line = line[os.write(descriptor, line) :]
