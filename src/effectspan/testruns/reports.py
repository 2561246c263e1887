"""Counts the tests in a saved report or output, whatever its format."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import BinaryIO

from effectspan.model.errors import InputError
from effectspan.parsing.charsets import StreamDecoder
from effectspan.testruns.counts import Counts
from effectspan.testruns.junit import count_cases
from effectspan.testruns.output import OutputReader

_CHUNK = 1 << 20
_XML = re.compile(r"<(?:\?xml|!--|!DOCTYPE|(?:\w+:)?testsuite)")


def read_report(path: str) -> Counts:
    """The counts in a file, or in standard input for `-`. Raises InputError with the cause, and not the file's name."""
    try:
        if path == "-":
            return read_stream(sys.stdin.buffer)
        with open(path, "rb") as file:
            return read_stream(file)
    except OSError as error:
        raise InputError(error.strerror or type(error).__name__) from None


def read_stream(stream: BinaryIO) -> Counts:
    first = stream.read(_CHUNK)
    chunks = chain([first], iter(partial(stream.read, _CHUNK), b""))
    start = StreamDecoder().decode(first).lstrip()
    if _XML.match(start):
        return replace(count_cases(_texts(chunks)), first_hand=True)
    if first.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise InputError("it is compressed; unpack it first")
    reader = OutputReader()
    for chunk in chunks:
        reader.feed(chunk)
    if counts := reader.result():
        return replace(counts, first_hand=True)
    if not first.strip():
        raise InputError("it is empty")
    raise InputError("it is not JUnit XML, TAP, or the output of a test runner that we know")


def _texts(chunks: Iterable[bytes]) -> Iterator[str]:
    texts = map(StreamDecoder().decode, chunks)
    yield next(texts).lstrip()  # XML allows nothing before its declaration.
    yield from texts
