"""Edits that were lost because tool calls changed one file at the same time."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from effectspan.context.operations import Operation, muted
from effectspan.detectors import carried, kept
from effectspan.detectors.results import reports_failure
from effectspan.observers.commands.receipt import Receipts
from effectspan.observers.files.paths import resolve
from effectspan.observers.files.writes import Writes
from effectspan.runtime import runtime

_MAX_COMPARED = 8
_MAX_REMEMBERED = 256

_lock = runtime.new_lock("files that calls share")


@dataclass(slots=True)
class _SharedFile:
    before: bytes | None
    """Its text before either call wrote. None if no argument named it, so that it was not known in time."""
    edits: list[kept.Loss | None] = field(default_factory=list)
    """One for each call that may have written to it."""


@dataclass(slots=True)
class _OpenCall:
    arguments: Iterable[object]
    shared: dict[str, _SharedFile] = field(default_factory=dict)


class Overlaps:
    """A run's open calls, and the files that they share. A call that overlaps no other costs next to nothing."""

    def __init__(self) -> None:
        self.lost: list[kept.Loss] = []
        """The edits that their file lacked when the last of the calls that shared it had ended."""
        self._open: dict[Operation, _OpenCall] = {}

    def started(self, call: Operation, arguments: Iterable[object]) -> None:
        self._open[call] = mine = _OpenCall(arguments)
        if len(self._open) > 1 and not call.only_reads:
            with muted():
                self._share_named_files(call, mine)

    def finished(self, call: Operation, result: object, *, failed: bool) -> None:
        """Call it while muted, and before the operation is closed."""
        mine = self._open.get(call)
        try:
            if mine and (mine.shared or len(self._open) > 1) and not (failed or reports_failure(result)):
                self._note_edits(call, mine)
        finally:
            self._open.pop(call, None)
        for path, shared in tuple(mine.shared.items()) if mine else ():
            is_last = not any(each.shared.get(path) is shared for each in tuple(self._open.values()))
            if is_last and len(shared.edits) > 1 and len(self.lost) < _MAX_REMEMBERED:
                self.lost += [edit for edit in shared.edits if edit and edit.warning()]

    def _others(self, call: Operation) -> list[tuple[Operation, _OpenCall]]:
        latest = tuple(self._open.items())[-_MAX_COMPARED:]
        return [(other, theirs) for other, theirs in latest if not (other.is_related_to(call) or other.only_reads)]

    def _share_named_files(self, call: Operation, mine: _OpenCall) -> None:
        named = _paths_in(mine.arguments)
        for other, theirs in self._others(call) if named else ():
            for path in map(resolve, named & _paths_in(theirs.arguments)):
                # Read first, and ask afterwards: a file that the other call has written is no image of before.
                text = None if path in theirs.shared else carried.text_of(path)
                with _lock:  # The other call may be starting too.
                    shared = theirs.shared.get(path) or mine.shared.get(path)
                    if shared is None and text and path not in _written(other):
                        shared = _SharedFile(text)
                    if shared:
                        theirs.shared[path] = mine.shared[path] = shared

    def _note_edits(self, call: Operation, mine: _OpenCall) -> None:
        written, values = _written(call), carried.values_in(mine.arguments)
        for path in {*mine.shared, *written[:_MAX_COMPARED]}:
            shared = mine.shared.get(path)
            if shared and shared.before is not None:
                new = [text for text in carried.texts(values, path) if text not in shared.before]
                edit = kept.overwritten(call.name, path, new)
                if path in written or (edit and call.find(Receipts)):
                    # A subprocess may only have read the file, so its edit counts if it is seen to be there.
                    shared.edits.append(edit if path in written or (edit and not edit.warning()) else None)
            elif path in written:
                edit = _addition(call, values, path)
                if shared:
                    shared.edits.append(edit)
                elif edit:
                    shared = _SharedFile(None, [edit])
                    for _, theirs in self._others(call):
                        theirs.shared.setdefault(path, shared)


def _addition(call: Operation, values: Sequence[object], path: str) -> kept.Loss | None:
    """The edit, if the call made a file grow by text that it carried. One that each call replaces loses nothing."""
    growth, given = kept.growth(call, path), carried.texts(values, path)
    fitting = [text for text in given if len(text) <= growth]
    content = carried.content_of(path) if fitting else None
    held = carried.squeezed(content) if content and len(content) > growth else b""
    return kept.overwritten(call.name, path, [text for text in fitting if text in held])


def _paths_in(arguments: Iterable[object]) -> set[str]:
    texts = (value for value in carried.values_in(arguments) if isinstance(value, str))
    return {os.path.normpath(text) for text in texts if 0 < len(text) < 256 and text.isprintable()}


def _written(call: Operation) -> list[str]:
    writes = call.find(Writes)
    return list(writes.before) if writes else []
