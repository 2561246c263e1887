"""Turns bytes into text."""

import codecs
import json

START_LENGTH = 4
"""How many bytes it takes to tell one form of Unicode from another."""


def charset_of(start: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, as the first bytes show by a byte-order mark or by their zeros."""
    return json.detect_encoding(start[:START_LENGTH])


def decode(data: bytes, charset: str | None = None, errors: str = "replace") -> str:
    """The text, in the declared charset or else in Unicode. A damaged or cut character spoils only itself."""
    return data.decode(charset or charset_of(data), errors)


def decode_spreadsheet(data: bytes) -> str:
    """The text of a file that may also be in Windows-1252, as spreadsheets save it.

    One damaged byte makes UTF-8 pass for Windows-1252, so this is not for text that a verdict depends on.
    """
    from charset_normalizer import from_bytes

    unicode = charset_of(data).removesuffix("-sig")
    candidates = [unicode, "cp1252", "latin_1"] if unicode == "utf-8" else [unicode]
    # The threshold is lifted because a table of numbers and separators doesn't look like prose.
    match = from_bytes(data, cp_isolation=candidates, threshold=float("inf"), preemptive_behaviour=False).best()
    return decode(data, match.encoding if match else None)


class StreamDecoder:
    """Decodes Unicode that comes in chunks of any size."""

    def __init__(self) -> None:
        self._start = b""
        self._decoder: codecs.IncrementalDecoder | None = None

    def decode(self, chunk: bytes) -> str:
        if self._decoder is None:
            chunk = self._start = self._start + chunk
            if len(chunk) < START_LENGTH:
                return ""
            self._decoder, self._start = codecs.getincrementaldecoder(charset_of(chunk))(errors="replace"), b""
        return self._decoder.decode(chunk).replace("\ufeff", "")  # Joined files have a mark each.
