"""A day's file as lines of text, which can be searched for a small part of what it costs to parse them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

from effectspan.interruptions import suppress
from effectspan.model import attributes as attr
from effectspan.otlp.exports import MALFORMED
from effectspan.otlp.spans import SpanRecord, from_otlp

RUN = b'run"'
RUNS_AND_REVIEWS = (RUN, attr.ACCEPTANCE_STATUS.encode())
"""The line of each run, subrun and review has one of these, and few others do."""

_START, _END = b'{"resourceSpans":[{"resource":', b"}]}]}]}\n"
_BUFFER_BYTES = 2**18


def own_lines(path: Path) -> Iterator[bytes]:
    """Raises ValueError at a line that is torn or isn't in the form that we write, and OSError."""
    with path.open("rb", buffering=_BUFFER_BYTES) as file:
        for line in file:
            if not (line.startswith(_START) and line.endswith(_END)):
                raise ValueError(f"{path} was not written by effectspan alone")
            yield line


def marked_spans(path: Path, marks: Sequence[bytes]) -> list[SpanRecord] | None:
    """The spans whose lines have one of the marks, or None if the file needs a reader that allows for damage."""
    with suppress(OSError, *MALFORMED):
        marked = (line for line in own_lines(path) if any(map(line.__contains__, marks)))
        return [span for line in marked for span in from_otlp(orjson.loads(line))]
    return None
