"""Which of the store's files mention an id or a job, so that a command reads only those.

Each day's file has a list of its ids and names in the `index` folder. A list is only a cache: one that is missing,
stale or damaged is made again, and a file that isn't in the form that we write is taken to mention everything.
"""

import json
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from effectspan.interruptions import suppress
from effectspan.model import attributes as attr
from effectspan.store.folder import Store

FOLDER = "index"

_OUR_LINE = re.compile(rb'\{"resourceSpans":\[\{"resource":.*\}\]\}\]\}\n')
_ID = re.compile(rb'Id":"([0-9a-f]+)"')
_NAME = re.compile(re.escape(attr.NAME.encode()) + rb'","value":\{"stringValue":("(?:[^"\\]|\\.)*")')
_EVERYTHING = b"*"


class StoreIndex:
    """Searches a store's files, newest first. Each search reads no further than its caller asks."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lists: dict[Path, bytes] = {}

    def with_id(self, start: str, since: int | None = None) -> Iterator[Path]:
        """The files in which the id of a span, its trace or what it links to may start like this."""
        return self._with(start.lower().encode(errors="replace"), since)

    def with_name(self, name: str) -> Iterator[Path]:
        """The files that may have a run or a tool call of this name."""
        return self._with(json.dumps(name).encode(), None)

    def forget_missing_files(self) -> None:
        """Remove the lists of files that have been pruned."""
        kept = {path.stem for path in self._store.files()}
        for cache in (self._store.folder / FOLDER).glob("*"):
            if cache.name.removesuffix(".list") not in kept:
                cache.unlink(missing_ok=True)

    def _with(self, start: bytes, since: int | None) -> Iterator[Path]:
        for path in reversed(self._store.files(since)):
            with suppress(FileNotFoundError):  # It has just been pruned.
                if path not in self._lists:
                    self._lists[path] = self._list_of(path)
                if self._lists[path] == _EVERYTHING or b"\n" + start in self._lists[path]:
                    yield path

    def _list_of(self, path: Path) -> bytes:
        status, cache = path.stat(), self._store.folder / FOLDER / f"{path.stem}.list"
        stamp = b"%d %d %d " % (status.st_ino, status.st_size, status.st_mtime_ns)
        with suppress(OSError):
            header, _, listed = cache.read_bytes().partition(b";")
            if header == stamp + b"%d" % zlib.crc32(listed):
                return listed
        listed = _scan(path)
        with suppress(OSError):  # A store that can't be written to is only slower.
            cache.parent.mkdir(mode=0o700, exist_ok=True)
            with open(os.open(cache, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
                file.write(stamp + b"%d;" % zlib.crc32(listed) + listed)
        return listed


def _scan(path: Path) -> bytes:
    found: set[bytes] = set()
    with suppress(OSError), path.open("rb") as file:
        for line in file:
            if not _OUR_LINE.fullmatch(line):
                return _EVERYTHING
            found.update(_ID.findall(line), _NAME.findall(line))
        return b"\n".join([b"", *found])
    return _EVERYTHING  # Reading it will say what is wrong.
