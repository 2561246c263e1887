"""Clients that do their I/O in C, out of the socket observer's sight. Using one to write leaves a gap."""

from collections.abc import Iterable
from functools import partial
from importlib import import_module
from typing import Any

from effectspan.context import operations
from effectspan.context.patching import Patches
from effectspan.context.sealed import wrap_method
from effectspan.model.values import GapCause
from effectspan.observers.guards import observing_sql
from effectspan.observers.sql.statements import MAX_LENGTH, SERVER_WORDS, parse
from effectspan.observers.sql.tokens import Dialect, split

_HARMLESS_VERBS = frozenset(
    {"select", "with", "show", "describe", "desc", "explain", "use", "set"}
    | {"begin", "start", "savepoint", "release", "rollback", "commit"}
)
# Transact-SQL needs no semicolon between statements.
_WRITING_WORDS = frozenset(
    {"insert", "into", "update", "delete", "merge", "exec", "execute"}
    | {"create", "alter", "drop", "truncate", "grant", "revoke"}
)


def install_apsw(patches: Patches) -> None:
    apsw = import_module("apsw")
    for kind in (apsw.Connection, apsw.Cursor):
        _leave_gaps(patches, "apsw", kind, ("execute", "executemany"))


def install_mysql_connector(patches: Patches) -> None:
    kind = import_module("_mysql_connector").MySQL
    _leave_gaps(patches, "mysql.connector", kind, ("query", "stmt_prepare"))


def install_mariadb(patches: Patches) -> None:
    _leave_gaps(patches, "mariadb", import_module("mariadb.cursors").Cursor, ("execute", "executemany", "callproc"))


def install_oracledb(patches: Patches) -> None:
    _leave_gaps(
        patches, "oracledb", import_module("oracledb").Cursor, ("execute", "executemany", "callproc", "callfunc")
    )


def install_pymssql(patches: Patches) -> None:
    _leave_gaps(patches, "pymssql", import_module("pymssql").Cursor, ("execute", "executemany", "callproc"))


def install_adbc(patches: Patches) -> None:
    kind = import_module("adbc_driver_manager.dbapi").Cursor
    _leave_gaps(patches, "ADBC", kind, ("execute", "executemany", "executescript", "adbc_ingest"))


def install_pyodbc(patches: Patches) -> None:
    pyodbc = import_module("pyodbc")
    for kind in (pyodbc.Connection, pyodbc.Cursor):
        _leave_gaps(patches, "pyodbc", kind, ("execute", "executemany"))


def _leave_gaps(patches: Patches, client: str, kind: type, methods: Iterable[str]) -> None:
    """A method that the installed version lacks is passed over."""
    for name in methods:
        if name in vars(kind):
            wrap_method(patches, kind, name, partial(_using, client))


def _using(client: str, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if call := operations.current_call():
        with observing_sql(client):
            if not (args[1:] and _only_reads(args[1])):
                call.add_gap(GapCause.OPAQUE_WRITE, f"used {client}, whose changes can't be seen")
    return method(*args, **kwargs)


def _only_reads(sql: object) -> bool:
    """The dialect is not known, so only what is harmless in all of them is let pass."""
    if not isinstance(sql, str | bytes) or len(sql) > MAX_LENGTH:
        return False
    text = sql if isinstance(sql, str) else sql.decode("latin-1")
    statements = [each.words for each in split(text, Dialect.POSTGRES)]
    return bool(statements) and all(map(_is_harmless, statements)) and not any(each.may_write for each in parse(text))


def _is_harmless(words: list[str]) -> bool:
    if words[0] in ("set", "start") and not SERVER_WORDS.isdisjoint(words):
        return False
    return words[0] in _HARMLESS_VERBS and _WRITING_WORDS.isdisjoint(words)
