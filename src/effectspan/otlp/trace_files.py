"""The spans in trace files, folders of them, and standard input."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from effectspan.model.errors import InputError
from effectspan.otlp import locks
from effectspan.otlp.exports import MALFORMED, Json, resource_spans
from effectspan.otlp.json_documents import InvalidDocument, read_documents
from effectspan.otlp.spans import SpanRecord, decode_attributes, decode_span, parse_id, scope_groups

Paths = Iterable[str | os.PathLike[str]]

STDIN = "-"

_TRACE_FILE = re.compile(r"\.(json|jsonl|ndjson)(\.\d+)?(\.gz)?$", re.IGNORECASE)
_ID = re.compile(rb'"(trace|span)_?id"\s*:\s*"(?:0x)?([\w+/=-]{1,32})"', re.IGNORECASE)
_TRACE_KEYS = re.compile(rb'"(resource|batches|trace|span)')
_FORMATS = "OTLP JSON, an export of Tempo, Jaeger or Langfuse, or a console exporter's output"
_BUFFER_BYTES = 2**20


@dataclass(frozen=True, slots=True)
class Damage:
    """A part of the input that was skipped, with the ids that could still be made out in it."""

    file: str
    line: int
    cause: str
    trace_ids: frozenset[int] = frozenset()
    span_ids: frozenset[int] = frozenset()

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}"


OnDamage = Callable[[Damage], object]


@dataclass(slots=True)
class SpanBatch:
    """Spans in OTLP's form, not yet checked, that share a resource and a scope."""

    file: str
    line: int
    resource: list[Json]
    scope: str
    spans: list[Json]

    def damage(self, span: Any) -> Damage:
        """The report for one of these spans that could not be decoded."""
        trace_ids = _parsed_ids([span.get("traceId")] if isinstance(span, dict) else [])
        return Damage(self.file, self.line, "a span has no valid id, or a field of the wrong type", trace_ids)


def read_spans(paths: Paths, on_damage: OnDamage = lambda damage: None) -> Iterator[SpanRecord]:
    """Every span, whole and in the order of the files. One that is recorded twice comes twice."""
    for batch in read_batches(paths, on_damage):
        for span in batch.spans:
            try:
                yield decode_span(span, decode_attributes(batch.resource))
            except MALFORMED:
                on_damage(batch.damage(span))


def read_batches(paths: Paths, on_damage: OnDamage) -> Iterator[SpanBatch]:
    """Every batch of spans, in the order of the files.

    Damage is reported and skipped. A named file in another format, or input that is all damage, is an error.
    """
    unread: list[Damage] = []  # held back, so that input with nothing readable in it gives one message
    any_read = False
    for name, stream, is_named in _open_each(paths):
        is_traces = not is_named
        held = len(unread)
        for line, document in read_documents(stream, name):
            found = _batches(name, line, document)
            if isinstance(found, Damage):
                unread.append(found)
                is_traces = is_traces or (
                    isinstance(document, InvalidDocument) and bool(_TRACE_KEYS.search(document.text))
                )
                continue
            is_traces = any_read = True
            if unread:
                _report(unread, on_damage)
            yield from found
            del document, found  # The next line is parsed faster into the memory that this one frees.
        if not is_traces and len(unread) > held:
            raise InputError(f"{unread[held]}; expected {_FORMATS}")
    if unread and not any_read:
        raise InputError(str(unread[0]))
    _report(unread, on_damage)


def _report(unread: list[Damage], on_damage: OnDamage) -> None:
    for damage in unread:
        on_damage(damage)
    unread.clear()


def _batches(name: str, line: int, document: Any) -> list[SpanBatch] | Damage:
    """The batches in one document, or why it has to be skipped."""
    if isinstance(document, InvalidDocument):
        ids = [(kind.lower(), text.decode()) for kind, text in _ID.findall(document.text)]
        traces, spans = (_parsed_ids(text for kind, text in ids if kind == wanted) for wanted in (b"trace", b"span"))
        return Damage(name, line, document.cause, traces, spans)
    try:
        found = resource_spans(document)
        if found is None:
            return Damage(name, line, "the JSON is not a trace")
        return [SpanBatch(name, line, resource, scope, spans) for resource, scope, spans in scope_groups(found)]
    except MALFORMED:
        return Damage(name, line, "the export lacks a field, or has one of the wrong type")


def _parsed_ids(texts: Iterable[Any]) -> frozenset[int]:
    ids = set()
    for text in texts:
        with suppress(*MALFORMED):
            ids.add(parse_id(text))
    return frozenset(ids)


def _open_each(paths: Paths) -> Iterator[tuple[str, io.BufferedReader, bool]]:
    """Each file's name and content, and whether the user named it or only its folder."""
    for path in [os.fspath(path) for path in paths]:
        if path == STDIN:
            yield "standard input", cast(io.BufferedReader, sys.stdin.buffer), True
            continue
        if not os.path.isdir(path):
            with _open(path) as stream:
                yield path, stream, True
            continue
        for file in _trace_files(path):
            with suppress(FileNotFoundError), _open(file) as stream:  # A store's files come and go.
                if Path(file).parent.name != locks.UNFINISHED or locks.is_abandoned(stream.fileno(), Path(file)):
                    yield file, stream, False


def _open(file: str) -> io.BufferedReader:
    return cast(io.BufferedReader, open(file, "rb", buffering=_BUFFER_BYTES))


def _trace_files(folder: str) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if _TRACE_FILE.search(name) and not name.startswith(".") and Path(parent, name).is_file():
                yield os.path.join(parent, name)
