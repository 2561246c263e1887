"""Whether a file kept what a tool call carried: it may be cut off, or overwritten by a call that overlapped."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from effectspan.context.operations import Operation
from effectspan.detectors import carried
from effectspan.interruptions import suppress
from effectspan.model.values import WarningCode
from effectspan.model.warnings import RunWarning
from effectspan.observers.files.writes import Writes

_SAMPLE = 40
"""How many bytes of a text's start or end identify it."""
_LONGEST_MARKER = 60
"""Room for a note such as "[truncated]" after the cut."""


@dataclass(frozen=True, slots=True)
class Loss:
    """Text that seems not to have reached a file. The agent may yet notice and mend it, so it is asked again."""

    path: str
    missing: Sequence[bytes]
    detail: str
    remnant: bytes | None = None
    """How the cut-off file ended. One that ends otherwise has been written again."""

    def warning(self) -> RunWarning | None:
        """The warning, if the file still lacks all of the text."""
        text = carried.text_of(self.path)
        if text is None or any(each in text for each in self.missing):
            return None
        if self.remnant is not None and text[-_SAMPLE:] != self.remnant:
            return None
        return RunWarning(WarningCode.WRITE_NOT_KEPT, self.detail)


def cut_off(tool: str, values: Sequence[object], paths: Sequence[str]) -> Loss | None:
    """The loss, if one of the files that a call changed has only the start or the end of a text that it carried."""
    if not any(isinstance(value, str | bytes) and len(value) > 2 * _SAMPLE for value in values):
        return None
    files = {path: text for path in paths if (text := carried.text_of(path)) is not None}
    for path, held in files.items():
        given = carried.texts(values, path)
        is_named = any(carried.names(value, path) for value in values)
        for text in given:
            # As when each chunk is written over the one before.
            is_an_ending = is_named and _SAMPLE <= len(held) <= len(text) // 2 and text.endswith(held)
            if is_an_ending and held not in given and not any(text[:_SAMPLE] in each for each in files.values()):
                return _piece(tool, path, f"last {len(held) * 100 // len(text)}%", text[:_SAMPLE], held)
            if len(text) < 2 * _SAMPLE or any(text[-_SAMPLE:] in each for each in files.values()):
                continue
            # An edit that removes a passage's end carries the old passage too.
            if any(other != text and text.startswith(other[:_SAMPLE]) and other in held for other in given):
                continue
            # A file that the call didn't name may be a log, with a preview of what was sent elsewhere.
            start = held.rfind(text[:_SAMPLE]) if is_named else (0 if held.startswith(text[:_SAMPLE]) else -1)
            share = _share_kept(held[start:], text) if start >= 0 or (is_named and not held) else None
            if share is not None:
                return _piece(tool, path, f"first {int(share * 100)}%", text[-_SAMPLE:], held)
    return None


def _piece(tool: str, path: str, part: str, missing: bytes, held: bytes) -> Loss:
    detail = (
        f"A file usually holds all that a call carries, but {os.path.basename(path)} "
        f"has only the {part} of the text that {tool} was given."
    )
    return Loss(path, [missing], detail, held[-_SAMPLE:])


def _share_kept(ending: bytes, text: bytes) -> float | None:
    """The share of the text that a file's ending has. None if it goes on differently, or lacks next to nothing."""
    kept = len(os.path.commonprefix([ending, text]))  # noqa: RUF071 (these are not paths)
    is_cut = len(ending) - kept <= min(_LONGEST_MARKER, kept // 2) and len(text) - len(ending) >= _SAMPLE
    return kept / len(text) if is_cut else None


def growth(call: Operation, path: str) -> int:
    """By how many bytes a file has grown since the call opened it. 0 if that is not known."""
    writes = call.find(Writes)
    if writes is None or path not in writes.before:
        return 0
    before = writes.before[path]
    with suppress(OSError):
        return os.stat(path).st_size - (before.size if before else 0)
    return 0


def overwritten(tool: str, path: str, added: Sequence[bytes]) -> Loss | None:
    """What would be lost if the file ended up with none of the text that a call added to it."""
    detail = (
        f"An edit usually stays, but the one that {tool} made to {os.path.basename(path)} "
        "was overwritten by a call that ran at the same time."
    )
    return Loss(path, added, detail) if added else None
