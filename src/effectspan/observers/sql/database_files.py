"""Makes one file of a SQLite database and its side files.

A commit may be only in the write-ahead log, and a checkpoint changes both files and no data. So what is compared is
the database as it would be after a checkpoint.
"""

import hashlib
import os
import struct
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from effectspan.interruptions import pass_on, suppress
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.files import reader, state
from effectspan.observers.files.state import UNDECIDED_GAP, Change, FileChange
from effectspan.observers.files.survey import WAL
from effectspan.observers.files.watch import FileChanges
from effectspan.observers.sql import session_tables

MAX_BYTES = 64 << 20

_MAGIC = b"SQLite format 3\0"
_SIDE_FILES = (WAL, "-shm", "-journal")
_EXTENSIONS = (".db", ".db3", ".sqlite", ".sqlite3")
_BESIDE_SESSIONS = b"beside sessions:"
_SHARED_WITH_SESSIONS = Gap(GapCause.UNCONFIRMED_WRITE, "changed, but a framework keeps its sessions there too")
_SCHEMA_VERSION, _SCHEMA_ROOT = slice(40, 44), slice(100, 4096)
_LOG_HEADER, _FRAME_HEADER = struct.Struct(">8xI4x8s8x"), struct.Struct(">II8s8x")


class DatabaseFiles:
    def __init__(self, with_logs: Iterable[str]) -> None:
        """`with_logs` are the databases that have a write-ahead log now."""
        self._before = {path: _digest(path) for path in with_logs if _is_database(path)}

    def fold(self, found: FileChanges) -> FileChanges:
        changes: dict[str, FileChange] = {}
        logged: set[str] = set()
        for change in found.changes:
            database = _database_beside(change.path)
            if database is None and not _is_only_opened(change):
                changes[change.path] = change
            elif database and change.path.endswith(WAL):
                logged.add(database)
        compared: set[str] = set()
        for path in logged | (self._before.keys() & changes.keys()):
            if path in changes and (path not in self._before or changes[path].change is not Change.MODIFIED):
                continue
            compared.add(path)
            before, after = self._before[path] if path in self._before else _digest(path, with_log=False), _digest(path)
            own = changes.pop(path, None)
            if before is None or after is None:
                found.unseen[path] = UNDECIDED_GAP
            elif before != after:
                changes[path] = own or FileChange(path, Change.MODIFIED, state.read_states([path])[path])
        for path in [path for path in changes.keys() - compared if path.endswith(_EXTENSIONS)]:
            _leave_out_sessions(changes, found, path)
        return replace(found, changes=[changes[path] for path in sorted(changes)])


def _leave_out_sessions(changes: dict[str, FileChange], found: FileChanges, path: str) -> None:
    """For a database whose earlier content is not known. A framework's sessions may be all that changed."""
    digest = _digest(path) if changes[path].after and _may_hold_sessions(path) else None
    if digest == session_tables.NOTHING_ELSE:
        del changes[path]
    elif digest and digest.startswith(_BESIDE_SESSIONS) and changes[path].change is Change.MODIFIED:
        del changes[path]
        found.unseen[path] = _SHARED_WITH_SESSIONS


def _may_hold_sessions(path: str) -> bool:
    """To find out is to read the whole database, so the answer is kept for as long as its schema is the same."""
    with suppress(OSError):
        if not os.path.exists(path + WAL) and (start := reader.content(path, _SCHEMA_ROOT.stop)).startswith(_MAGIC):
            return _schema_has_sessions(path, start[_SCHEMA_VERSION] + start[_SCHEMA_ROOT])
    return True


@lru_cache(maxsize=64)
def _schema_has_sessions(path: str, _schema: bytes) -> bool:
    digest = _digest(path)
    return digest is None or digest == session_tables.NOTHING_ELSE or digest.startswith(_BESIDE_SESSIONS)


def _database_beside(path: str) -> str | None:
    if not path.endswith(_SIDE_FILES):
        return None
    database = path.rpartition("-")[0]
    return database if database.endswith(_EXTENSIONS) or _is_database(database) else None


def _is_only_opened(change: FileChange) -> bool:
    """Connecting to a database that isn't there leaves an empty file."""
    is_empty = change.after is not None and change.after.size == 0
    return is_empty and change.change is Change.CREATED and change.path.endswith(_EXTENSIONS)


def _is_database(path: str) -> bool:
    with suppress(OSError):
        return os.path.isfile(path) and reader.content(path, len(_MAGIC)) == _MAGIC
    return False


def _digest(path: str, *, with_log: bool = True) -> bytes | None:
    """None if it is too large, or can't be read."""
    try:
        files = [path, path + WAL] if with_log and os.path.exists(path + WAL) else [path]
        states = [state.from_stat(os.stat(file)) for file in files]
        if not all(each and each.size <= MAX_BYTES for each in states):
            return None
        is_settled = all(each and each.settled for each in states)
        return _remembered(tuple(states), *files) if is_settled else _read(*files)
    except FileNotFoundError:
        return b""
    except OSError:
        pass_on()
        return None


@lru_cache(maxsize=64)
def _remembered(_states: object, *files: str) -> bytes:
    return _read(*files)


def _read(path: str, log_path: str = "") -> bytes:
    # The log is read first: a checkpoint in between then only repeats what it holds.
    log = reader.content(log_path, MAX_BYTES) if log_path else b""
    image = bytearray(reader.content(path, MAX_BYTES))
    if len(log) >= _LOG_HEADER.size:
        _checkpoint(image, memoryview(log))
    rest = session_tables.digest_of_the_rest(image)
    return hashlib.sha256(image).digest() if rest is None else rest and _BESIDE_SESSIONS + rest


def _checkpoint(image: bytearray, log: memoryview) -> None:
    """Frames that no commit follows were rolled back, and those with another salt are left from an earlier log."""
    page_size, salt = _LOG_HEADER.unpack_from(log)
    frame_size, pages = _FRAME_HEADER.size + page_size, {}
    for start in range(_LOG_HEADER.size, len(log) - frame_size + 1, frame_size):
        number, pages_after_commit, frame_salt = _FRAME_HEADER.unpack_from(log, start)
        if frame_salt != salt:
            return
        pages[number] = log[start + _FRAME_HEADER.size : start + frame_size]
        if size := min(pages_after_commit * page_size, 2 * MAX_BYTES):
            image[size:] = b""
            image += bytes(size - len(image))
            for number, page in pages.items():
                if 0 < number * page_size <= size:
                    image[(number - 1) * page_size : number * page_size] = page
            pages = {}
