"""Bytes to text, for output and reports saved in any of the usual encodings."""

import codecs

_ENOUGH_TO_TELL = 4


class Decoder:
    """UTF-8, or UTF-16 or UTF-32 with or without a byte-order mark. Whatever we count is ASCII in any other."""

    def __init__(self) -> None:
        self._start = b""
        self._decoder: codecs.IncrementalDecoder | None = None

    def decode(self, chunk: bytes) -> str:
        if self._decoder is None:
            chunk = self._start = self._start + chunk
            if len(chunk) < _ENOUGH_TO_TELL:
                return ""
            self._decoder, self._start = codecs.getincrementaldecoder(_encoding(chunk))(errors="replace"), b""
        return self._decoder.decode(chunk).replace("\ufeff", "")  # Joined files have a mark each.


def _encoding(start: bytes) -> str:
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        first = start[:_ENOUGH_TO_TELL].decode(encoding, errors="replace")
        if first.startswith("\ufeff") or (first.isascii() and "\0" not in first):
            return encoding
    return "utf-8"
