"""The JSON documents in a stream, however it was saved: one document or JSON Lines, gzip, any Unicode encoding."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, cast

import orjson

from effectspan.model.errors import InputError
from effectspan.otlp import console
from effectspan.parsing import charsets

MAX_DOCUMENT_BYTES = 256 * 2**20
"""Of one line, or of a file that is not JSON Lines, after decompression. Nesting is limited to 1,024 by orjson."""

_LINES_TO_TELL_THE_FORM = 50
_NEXT_PRINTED_DOCUMENT = re.compile(rb"(?<=\n[}\]])(?=\s*[{\[])")
_PRINTED_LIST = re.compile(rb"\s*\[\s*\{")
_NAMES_A_TRACE = re.compile(rb'"(resource_?[Ss]pans|batches|traceI[Dd])"')
# An append that follows a crash starts in the middle of the torn line.
_NEXT_EXPORT = re.compile(rb'(?=\{\s*"resource(?:Spans|Logs|Metrics)"\s*:)')


@dataclass(frozen=True, slots=True)
class InvalidDocument:
    """What stands in the place of a document that can't be parsed."""

    cause: str
    text: bytes = b""


def read_documents(stream: io.BufferedReader, name: str) -> Iterator[tuple[int, Any]]:
    """Each document with the number of its line. An `InvalidDocument` stands for one that can't be parsed."""
    number = 0
    try:
        lines = _lines(stream, name)
        head, is_json_lines = _look_ahead(lines, name)
        if not is_json_lines:
            whole = _joined(chain(head, lines), name)
            if console.SPAN_START.search(whole) and not _PRINTED_LIST.match(whole):
                yield from ((line, _parse_leniently(text)) for line, text in console.printed_spans(whole))
            else:
                yield from _printed_documents(whole)
            return
        for number, line in enumerate(chain(head, lines), 1):
            try:
                yield number, orjson.loads(line)
            except orjson.JSONDecodeError:
                yield from ((number, document) for document in _salvage(line))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        yield number + 1, InvalidDocument("the gzip data is cut short or damaged")


def _lines(stream: io.BufferedReader, name: str) -> Iterator[bytes]:
    """The stream's lines, decompressed and in UTF-8. Raises InputError for one that is too long."""
    if stream.peek(2).startswith(b"\x1f\x8b"):
        stream = cast(io.BufferedReader, gzip.GzipFile(fileobj=stream))
    encoding = charsets.charset_of(stream.peek(charsets.START_LENGTH))
    lines: Iterator[bytes]
    if encoding.startswith("utf-8"):
        if encoding == "utf-8-sig":
            stream.read(len(codecs.BOM_UTF8))
        lines = iter(partial(stream.readline, MAX_DOCUMENT_BYTES + 1), b"")
    else:
        text = io.TextIOWrapper(stream, encoding, errors="replace")
        lines = map(str.encode, iter(partial(text.readline, MAX_DOCUMENT_BYTES + 1), ""))
    for line in lines:
        if len(line) > MAX_DOCUMENT_BYTES:
            raise _too_large(name)
        yield line


def _look_ahead(lines: Iterator[bytes], name: str) -> tuple[list[bytes], bool]:
    """The first lines, and whether they are JSON Lines. A program may log in JSON between the spans that it prints."""
    head: list[bytes] = []
    size, opening, has_whole_object = 0, b"", False
    for line in lines:
        head.append(line)
        size += len(line)
        if size > MAX_DOCUMENT_BYTES:
            raise _too_large(name)
        text = line.rstrip() if opening else line.strip()
        opening = opening or text[:2]
        if opening in (b"[", b"[{", b"{") or text == b"{":
            return head, False
        if text.startswith(b"{") and text.endswith(b"}"):
            has_whole_object = True
            if _NAMES_A_TRACE.search(text):
                break
        if len(head) == _LINES_TO_TELL_THE_FORM:
            break
    return head, has_whole_object


def _joined(lines: Iterator[bytes], name: str) -> bytes:
    whole = bytearray()
    for line in lines:
        whole += line
        if len(whole) > MAX_DOCUMENT_BYTES:
            raise _too_large(name)
    return bytes(whole)


def _printed_documents(whole: bytes) -> Iterator[tuple[int, Any]]:
    """The documents of a file that is not JSON Lines: one, or several in a row as `jq` prints them."""
    number = 1
    for piece in _NEXT_PRINTED_DOCUMENT.split(whole):
        text = piece.lstrip()
        first = number + piece.count(b"\n", 0, len(piece) - len(text))
        try:
            yield first, orjson.loads(text)
        except orjson.JSONDecodeError as error:
            fault = first + min(error.lineno - 1, text.rstrip().count(b"\n"))
            yield from ((fault, document) for document in _salvage(text))
        number += piece.count(b"\n")


def _salvage(text: bytes) -> Iterator[Any]:
    """What can still be read of text that strict parsing refused, such as an export that follows a torn one."""
    text = text.strip(b" \t\r\n\0\x1a\x1e").removeprefix(codecs.BOM_UTF8)
    if not text:
        return
    whole = _parse_leniently(text)
    if isinstance(whole, InvalidDocument):
        yield from (_parse_leniently(piece) for piece in _NEXT_EXPORT.split(text) if piece.strip())
    else:
        yield whole


def _parse_leniently(text: bytes) -> Any:
    """Parses JSON that holds NaN or broken characters, as exporters do write, or gives an `InvalidDocument`."""
    try:
        document = json.loads(text.decode(errors="replace"), parse_constant=str, strict=False)
        return orjson.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
    except RecursionError:
        return InvalidDocument("the JSON is nested too deeply", text)
    except ValueError:
        return InvalidDocument(
            "the JSON is cut short or damaged" if text.startswith((b"{", b"[")) else "it is not JSON", text
        )


def _too_large(name: str) -> InputError:
    limit = MAX_DOCUMENT_BYTES // 2**20
    return InputError(f"{name}: one JSON document is larger than {limit} MiB; export it as JSON Lines")
