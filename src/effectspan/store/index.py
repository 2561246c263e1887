"""Which of the store's files mention an id or a job, so that a command reads only those.

Each day's file has a list of its ids and names in the `index` folder. A list is only a cache: one that is missing,
stale or damaged is made again.
"""

import json
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import orjson

from effectspan.interruptions import suppress
from effectspan.model import attributes as attr
from effectspan.store.folder import Store, is_day_file
from effectspan.store.history import is_run, job_name
from effectspan.store.lines import RUN, own_lines

FOLDER = "index"

_ID = re.compile(rb'Id":"([^"]*+)"')
_HEX = re.compile(rb"[0-9a-f]*+")
_NAME = re.compile(re.escape(attr.NAME.encode()) + rb'","value":\{"stringValue":("(?:[^"\\]++|\\.)++")')
_EVERYTHING = b"*"
_FORM = 2  # Raise it when what a list holds changes.


class StoreIndex:
    """Searches a store's files, newest first. Each search reads no further than its caller asks."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lists: dict[Path, bytes] = {}

    def with_id(self, start: str, since: int | None = None) -> Iterator[Path]:
        """The files in which the id of a span, its trace or what it links to may start like this."""
        return self._with(start.lower().encode(errors="replace"), since)

    def with_name(self, name: str) -> Iterator[Path]:
        """The files that may have a run of this job."""
        return self._with(_entry(name), None)

    def forget_missing_files(self) -> None:
        """Remove the lists of files that have been pruned."""
        kept = {path.stem for path in self._store.files()}
        for cache in (self._store.folder / FOLDER).glob("*"):
            if cache.name.removesuffix(".list") not in kept:
                with suppress(OSError):  # It may be another user's.
                    cache.unlink()

    def _with(self, start: bytes, since: int | None) -> Iterator[Path]:
        for path in reversed(self._store.files(since)):
            with suppress(FileNotFoundError):  # It has just been pruned.
                if path not in self._lists:
                    self._lists[path] = self._list_of(path)
                if self._lists[path] is _EVERYTHING or b"\n" + start in self._lists[path]:
                    yield path

    def _list_of(self, path: Path) -> bytes:
        status, cache = path.stat(), self._store.folder / FOLDER / f"{path.stem}.list"
        stamp = b"%d %d %d %d " % (_FORM, status.st_ino, status.st_size, status.st_mtime_ns)
        with suppress(OSError):
            header, _, cached = cache.read_bytes().partition(b";")
            if header == stamp + b"%d" % zlib.crc32(cached):
                return cached
        listed = self._scan(path)
        if listed is None:
            return _EVERYTHING  # Reading it will say what is wrong.
        with suppress(OSError):  # A store that can't be written to is only slower.
            cache.parent.mkdir(mode=0o700, exist_ok=True)
            with open(os.open(cache, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
                file.write(stamp + b"%d;" % zlib.crc32(listed) + listed)
        return listed

    def _scan(self, path: Path) -> bytes | None:
        with suppress(OSError):
            found = _searched(path) if is_day_file(path) else None
            return b"\n".join([b"", *(found or self._parsed(path))])
        return None

    def _parsed(self, path: Path) -> set[bytes]:
        found: set[bytes] = set()
        for span in self._store.spans_in(path, lambda damage: None):
            ids = (span.trace_id, span.span_id, *(span.linked_run() or ()))
            found.update(each.encode() for each in ids)
            if is_run(span):
                found.add(_entry(job_name(span)))
        return found


def _searched(path: Path) -> set[bytes] | None:
    """A file's ids and jobs, found with no parsing, or None if it isn't all as we write it."""
    ids, names = set[bytes](), set[bytes]()
    with suppress(ValueError):
        for line in own_lines(path):
            ids.update(_ID.findall(line))
            if RUN in line:
                if not (named := _NAME.findall(line)):
                    return None
                names.update(named)
        if _HEX.fullmatch(b"".join(ids)):
            return ids | {_entry(orjson.loads(name)) for name in names}
    return None


def _entry(job: str) -> bytes:
    return json.dumps(job).encode()
