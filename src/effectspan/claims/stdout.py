"""Finds the final message, and how the run ended, in an agent's standard output."""

from effectspan.claims.ending import Ending
from effectspan.claims.json_events import ending_in_events
from effectspan.claims.plain_output import ending_in_text
from effectspan.parsing import charsets
from effectspan.parsing.patterns import without_terminal_codes

__all__ = ["Ending", "FinalOutput"]

# Every format that we read has its ending at the end, so nothing before this is needed.
KEPT_BYTES = 4 * 1024 * 1024


class FinalOutput:
    """Collects an agent's standard output, and gives its ending.

    Takes output as it passes by, in chunks of any size, and keeps only its end.
    """

    def __init__(self) -> None:
        self._start = b""
        self._tail = bytearray()
        self._size = 0

    def feed(self, chunk: bytes) -> None:
        self._start += chunk[: charsets.START_LENGTH - len(self._start)]
        self._size += len(chunk)
        self._tail += memoryview(chunk)[-KEPT_BYTES:]
        del self._tail[:-KEPT_BYTES]

    def result(self) -> Ending:
        text = without_terminal_codes(self._decoded()).replace("\ufeff", "")
        return ending_in_events(text) or ending_in_text(text)

    def _decoded(self) -> str:
        if not (dropped := self._size - len(self._tail)):
            return charsets.decode(bytes(self._tail))
        # The start tells the charset, and the tail has to begin at a whole character of it.
        return charsets.decode(self._start + self._tail[-dropped % charsets.START_LENGTH :])
