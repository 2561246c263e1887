"""What a run's tool calls show when they are set beside their arguments, and beside each other."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from effectspan.context.operations import Operation, muted
from effectspan.detectors import carried, kept
from effectspan.model.effects import Effect, Observation
from effectspan.model.explanation import location
from effectspan.model.text import counted
from effectspan.model.values import EffectKind, WarningCode
from effectspan.model.warnings import RunWarning
from effectspan.observers.files.paths import path_of, resolve
from effectspan.observers.files.writes import Writes
from effectspan.runtime import runtime

_MAX_FILES_COMPARED = 8
_MAX_REMEMBERED = 256

_lock = runtime.new_lock("files that calls share")


@dataclass(slots=True)
class _OpenCall:
    """A call that is running, and the files that it shares with another, as they were before either wrote."""

    arguments: Iterable[object]
    shared: dict[str, "_SharedFile"] = field(default_factory=dict)


@dataclass(slots=True)
class _SharedFile:
    before: bytes
    edits: list[kept.Loss | None] = field(default_factory=list)
    """One for each call that wrote to it."""


class CallLog:
    """One run's memory of its tool calls. A call that changes nothing and overlaps no other costs next to nothing."""

    def __init__(self) -> None:
        self.ran: Counter[str] = Counter()
        self.filled: set[str] = set()
        """The URIs of files that some call left with something in them."""
        self._writers: set[str] = set()
        self._open: dict[Operation, _OpenCall] = {}
        self._shared: list[_SharedFile] = []
        self._cut_off: list[kept.Loss] = []
        self._done_before_an_error: set[tuple[str, int, str]] = set()

    def started(self, call: Operation, arguments: Iterable[object]) -> None:
        self.ran[call.name] += 1
        self._open[call] = mine = _OpenCall(arguments)
        if len(self._open) > 1 and not call.only_reads:
            with muted():
                self._note_shared_files(call, mine)

    def finished(self, call: Operation, seen: Observation, *, failed: bool) -> None:
        """Call it while muted, and before the operation is closed."""
        mine = self._open.pop(call, None)
        if mine is None or not (seen.effects or mine.shared):
            return
        values = carried.values_in(mine.arguments)
        for path, shared in mine.shared.items():
            if _has_written(call, path) and not failed:
                shared.edits.append(kept.overwritten(call.name, values, path, shared.before))
        if not seen.effects:
            return
        self._writers.add(call.name)
        self._note_repeats(call, values, seen.effects, failed)
        files = [each for each in seen.effects if each.kind == EffectKind.FILE and each.change != "deleted"]
        if len(self.filled) < _MAX_REMEMBERED:
            self.filled.update(each.uri for each in files[:_MAX_REMEMBERED] if not is_blank(each))
        if not failed and len(files) == len(seen.effects) <= _MAX_FILES_COMPARED:
            loss = kept.cut_off(call.name, values, [path_of(each.uri) for each in files])
            if loss and len(self._cut_off) < _MAX_REMEMBERED:
                self._cut_off.append(loss)

    def losses(self) -> Iterator[RunWarning]:
        """A warning for each text that its file still lacks."""
        overlapped = (edit for shared in self._shared if len(shared.edits) > 1 for edit in shared.edits if edit)
        return filter(None, (loss.warning() for loss in (*self._cut_off, *overlapped)))

    def never_ran(self, answered: Mapping[str, int], declared_writers: Iterable[str]) -> Iterator[RunWarning]:
        """A warning for each write tool whose results the model was given more often than it ran."""
        for name in sorted(self._writers.union(declared_writers)):
            if answered.get(name, 0) > self.ran[name]:
                yield RunWarning(
                    WarningCode.UNBACKED_CLAIM,
                    f"A tool usually runs for each answer, but the write tool {name} was answered "
                    f"{counted(answered[name], 'time')} and ran {counted(self.ran[name], 'time')}.",
                )

    def _note_shared_files(self, call: Operation, mine: _OpenCall) -> None:
        named = _paths_in(mine.arguments)
        for other, theirs in tuple(self._open.items())[-_MAX_FILES_COMPARED:] if named else ():
            if other.is_related_to(call) or other.only_reads or len(self._shared) >= _MAX_REMEMBERED:
                continue
            for path in map(resolve, named & _paths_in(theirs.arguments)):
                # Read first, and ask afterwards: a file that the other call has written is no image of before.
                text = None if path in theirs.shared else carried.text_of(path)
                with _lock:  # The other call may be starting too.
                    shared = theirs.shared.get(path) or mine.shared.get(path)
                    if shared is None and text and not _has_written(other, path):
                        self._shared.append(shared := _SharedFile(text))
                    if shared:
                        theirs.shared[path] = mine.shared[path] = shared

    def _note_repeats(self, call: Operation, values: list[object], effects: Iterable[Effect], failed: bool) -> None:
        if not (failed or self._done_before_an_error):
            return
        arguments = hash(tuple(values))
        for uri in {each.uri for each in effects if _adds_up(each)}:
            if (call.name, arguments, uri) in self._done_before_an_error:
                detail = (
                    f"A call that fails usually changes nothing, but {call.name} wrote to {location(uri)}, "
                    "failed, and wrote there again when it was retried."
                )
                call.add_warning(RunWarning(WarningCode.REPEATED_WRITE, detail))
            elif failed and len(self._done_before_an_error) < _MAX_REMEMBERED:
                self._done_before_an_error.add((call.name, arguments, uri))


def is_blank(effect: Effect) -> bool:
    return effect.digest in carried.BLANK_DIGESTS


def _adds_up(effect: Effect) -> bool:
    """Whether doing it twice leaves two, as with a message or a new row. Overwriting and deleting don't."""
    is_addition = effect.change in ("created", "sent", "inserted") and not effect.uri.startswith("s3://")
    return is_addition and effect.kind in (EffectKind.HTTP, EffectKind.MESSAGE, EffectKind.DB)


def _paths_in(arguments: Iterable[object]) -> set[str]:
    texts = (value for value in carried.values_in(arguments) if isinstance(value, str))
    return {os.path.normpath(text) for text in texts if 0 < len(text) < 256 and text.isprintable()}


def _has_written(call: Operation, path: str) -> bool:
    writes = call.find(Writes)
    return writes is not None and path in writes.before
