"""DuckDB. It gives a statement's row count only as a result, which is the host's to fetch.

So we look at its files: a commit adds to the write-ahead log only if it changed something. They are never opened.
"""

import os
import re
import sys
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from effectspan.context import operations
from effectspan.context.operations import Operation, muted
from effectspan.context.patching import Patches
from effectspan.context.sealed import wrap_method
from effectspan.interruptions import suppress
from effectspan.model.values import GapCause
from effectspan.observers.files import writes
from effectspan.observers.files.paths import resolve
from effectspan.observers.files.scope import FileScope
from effectspan.observers.guards import observing_sql
from effectspan.observers.sql.addresses import duckdb_uri, object_uri
from effectspan.observers.sql.statements import Kind, SqlStatement, parse
from effectspan.observers.sql.tokens import Dialect
from effectspan.observers.sql.transaction import Transaction

_METHODS = ("execute", "executemany", "sql", "query", "from_query", "append", "begin", "commit", "rollback")
_BEGINS = re.compile(r"(?:^|;)\s*(?:begin|start\s+transaction)\b", re.IGNORECASE)
_EXPORTS = re.compile(r"(?:^|;)\s*(?:copy\b[^;]*\bto\b|export\s+database\b)", re.IGNORECASE)
_DATABASES = "SELECT path, type FROM duckdb_databases() WHERE NOT internal AND NOT readonly"

Stamps = dict[str, list[tuple[int, int]]]
"""For each database: the size and time of its file, and of its log."""


@dataclass(slots=True)
class _DuckDbSession:
    has_begun: bool = False
    pending: list[tuple[Operation, SqlStatement]] = field(default_factory=list)
    """What tool calls ran since the last commit, and may have changed something."""
    met: WeakSet[Operation] = field(default_factory=WeakSet)
    """The calls to which its files have been made known, as they must be even for a read."""


_sessions: WeakKeyDictionary[Any, _DuckDbSession] = WeakKeyDictionary()


def install(patches: Patches) -> None:
    duckdb = sys.modules["duckdb"]
    for name in vars(duckdb.DuckDBPyConnection).keys() & set(_METHODS):
        wrap_method(patches, duckdb.DuckDBPyConnection, name, partial(_on_a_connection, name))
        if hasattr(duckdb, name):
            patches.wrap(duckdb, name, partial(_on_the_module, name))
    # These don't say which connection they belong to, or write later.
    unseen = {
        duckdb.DuckDBPyRelation: {"create", "to_table", "insert", "insert_into", "update"},
        duckdb.DuckDBPyConnection: {"appender", "query_appender"},
    }
    for kind, names in unseen.items():
        for name in vars(kind).keys() & names:
            wrap_method(patches, kind, name, _writing_unseen)


def _on_a_connection(name: str, method: Any, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _running(name, connection, partial(method, connection, *args, **kwargs), (*args, *kwargs.values()))


def _on_the_module(name: str, wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    connection = kwargs.get("connection") or sys.modules["duckdb"].default_connection
    # From DuckDB 1.2 that is a function.
    connection = connection() if callable(connection) else connection
    return _running(name, connection, partial(wrapped, *args, **kwargs), (*args, *kwargs.values()))


def _writing_unseen(method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if call := operations.current_call():
        call.add_gap(GapCause.OPAQUE_WRITE, "wrote through a DuckDB relation or appender, whose changes can't be seen")
    return method(*args, **kwargs)


def _running(name: str, connection: Any, run: Any, given: tuple[Any, ...]) -> Any:
    step = None
    if not operations.is_muted():
        with observing_sql("duckdb"):
            step = _DuckDbStep(connection, operations.current_call(), name, given)
    if step is None:
        return run()
    try:
        result = run()
    except BaseException:
        with observing_sql("duckdb"):
            step.finish(failed=True)
        raise
    with observing_sql("duckdb"):
        step.finish(failed=False)
    return result


class _DuckDbStep:
    """Make one before the call, and `finish` it afterwards."""

    def __init__(self, connection: Any, call: Operation | None, method: str, given: tuple[Any, ...]) -> None:
        self._connection, self._call = connection, call
        self._session = session = _sessions.setdefault(connection, _DuckDbSession())
        first = given[0] if given else method
        self._sql = first if isinstance(first, str) else str(getattr(first, "query", ""))
        if method == "append":
            self._statements: tuple[SqlStatement, ...] = (SqlStatement(Kind.ROWS, (self._sql,), "inserted"),)
        else:
            self._statements = parse(self._sql, Dialect.DUCKDB) if call or session.has_begun else ()
        self._writes = [(call, each) for each in self._statements if call and each.may_write]
        commits = any(each.kind is Kind.COMMIT for each in self._statements)
        may_commit = (self._writes or session.pending) and (commits or not session.has_begun)
        self._files, self._reaches_others = _databases_of(connection) if may_commit else ([], False)
        self._before = _stamps(self._files)
        if call and call not in session.met:
            session.met.add(call)
            if not may_commit:
                _databases_of(connection)

    def finish(self, *, failed: bool) -> None:
        session, kinds = self._session, {each.kind for each in self._statements}
        if self._call and not failed and _EXPORTS.search(self._sql):
            self._call.add_gap(GapCause.OPAQUE_WRITE, "exported from DuckDB, which writes in native code")
        session.pending += [each for each in self._writes if each not in session.pending]
        session.has_begun |= not failed and bool(_BEGINS.search(self._sql))
        if session.has_begun and not kinds & {Kind.COMMIT, Kind.ROLLBACK}:
            return
        session.has_begun = False
        pending, session.pending = session.pending, []
        if self._writes and len(self._statements) > 1:  # The script may have attached a database.
            self._files, self._reaches_others = _databases_of(self._connection)
        after = _stamps(self._files)
        self._report(pending, [file for file in self._files if after[file] != self._before.get(file, after[file])])

    def _report(self, pending: list[tuple[Operation, SqlStatement]], changed: list[str]) -> None:
        transaction, scope = Transaction(), FileScope(resolve("."))
        is_in_doubt = self._reaches_others or not self._before.keys() >= set(self._files)
        for call, statement in pending:
            if changed and not (statement.is_temporary or writes.is_noise(changed[0], scope)):
                uri = object_uri(duckdb_uri(changed[0]), statement.name[-1:])
                transaction.add(call, uri, statement.change or "modified")
            elif not changed and (is_in_doubt or statement.kind is Kind.OPAQUE):
                transaction.add_doubt(call, "duckdb:")
        transaction.commit()


def _databases_of(connection: Any) -> tuple[list[str], bool]:
    """The files of its databases, and whether it is attached to another system, which has no log that we can see."""
    try:
        with muted(), closing(connection.cursor()) as own:
            found = own.execute(_DATABASES).fetchall()
    except sys.modules["duckdb"].ConnectionException:
        return [], False  # It is closed, and the call is about to say so.
    files = [resolve(path) for path, kind in found if path and kind == "duckdb"]
    with muted():  # so that they are only remembered, and not compared as files
        writes.before_write([file + suffix for file in files for suffix in ("", ".wal")])
    return files, any(kind != "duckdb" for _, kind in found)


def _stamps(files: list[str]) -> Stamps:
    stamps: Stamps = {file: [] for file in files}
    for file in files:
        for path in (file, f"{file}.wal"):
            with suppress(OSError):
                found = os.stat(path)
                stamps[file].append((found.st_size, found.st_mtime_ns))
    return stamps
