"""The standard library's sqlite3, with connections that were opened at any time and by any factory."""

import sqlite3
from contextlib import suppress
from functools import partial
from typing import Any

from effectspan.context import operations
from effectspan.context.patching import Patches
from effectspan.context.sealed import wrap_method
from effectspan.model.values import GapCause
from effectspan.observers.guards import observing_sql
from effectspan.observers.sql import sqlite_probe as probe
from effectspan.observers.sql.sqlite import Step, account_for, database_uri, unfinished
from effectspan.observers.sql.statements import Kind, SqlStatement, parse
from effectspan.observers.sql.strays import note_if_stray
from effectspan.observers.sql.tokens import Dialect
from effectspan.observers.sql.transaction import Transaction

_COMMIT, _ROLLBACK = (SqlStatement(Kind.COMMIT),), (SqlStatement(Kind.ROLLBACK),)


def install(patches: Patches) -> None:
    for name in ("execute", "executemany", "executescript"):
        wrapper = _executing if name == "execute" else partial(_running, name)
        wrap_method(patches, sqlite3.Cursor, name, wrapper)
        # Where a connection's method calls its cursor's, that one is enough.
        if not _calls_its_cursor(name):
            wrap_method(patches, sqlite3.Connection, name, wrapper)
    for name in ("commit", "rollback", "__exit__"):
        wrap_method(patches, sqlite3.Connection, name, partial(_running, name))
    wrap_method(patches, sqlite3.Connection, "close", _closing)
    wrap_method(patches, sqlite3.Connection, "backup", _backing_up)
    wrap_method(patches, sqlite3.Connection, "blobopen", _opening_a_blob)


def _calls_its_cursor(name: str) -> bool:
    """It differs between versions of Python."""
    calls: list[object] = []
    listener = type("Listener", (sqlite3.Cursor,), {name: lambda *arguments: calls.append(name)})
    kind = type("Caller", (sqlite3.Connection,), {"cursor": lambda self: listener(self)})
    connection = kind(":memory:")
    try:
        getattr(connection, name)(*(("CREATE TABLE t (a)",) if name != "executemany" else ("INSERT", ())))
    except sqlite3.Error:
        return False
    finally:
        connection.close()
    return bool(calls)


def _executing(method: Any, instance: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A loop runs one statement many times, and after its first change, the rest tell nothing new."""
    connection = instance.connection if isinstance(instance, sqlite3.Cursor) else instance
    known = unfinished.get(id(connection))
    if not (known and args and type(args[0]) is str and known.is_repeated(connection, args[0])):
        return _running("execute", method, instance, *args, **kwargs)
    try:
        return method(instance, *args, **kwargs)
    except BaseException:
        with suppress(sqlite3.Error):
            if not connection.in_transaction:  # The error has rolled it back.
                unfinished.pop(id(connection), None)
        raise


def _running(name: str, method: Any, instance: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not (unfinished or operations.open_operations) or operations.is_muted():
        return method(instance, *args, **kwargs)
    step = None
    with observing_sql("sqlite3"):
        step = _begin(name, instance, args)
    if step is None:
        return method(instance, *args, **kwargs)
    try:
        result = method(instance, *args, **kwargs)
    except BaseException:
        with observing_sql("sqlite3"):
            step.finish(None, failed=True)
        raise
    with observing_sql("sqlite3"):
        if name == "execute":
            step.finish(result, failed=False, sql=args[0])
        else:
            step.finish(None, failed=False)
    return result


def _begin(name: str, instance: Any, args: tuple[Any, ...]) -> Step | None:
    connection = instance.connection if isinstance(instance, sqlite3.Cursor) else instance
    if not isinstance(connection, sqlite3.Connection):
        return None
    call, statements = operations.current_call(), _statements(name, connection, args)
    if call:
        account_for(connection, call)
    elif args and isinstance(args[0], str):
        for run in [each for each in tuple(operations.open_operations) if not each.ancestors][:1]:
            account_for(connection, operations.current() or run)  # Or its writes would look like native code's.
        note_if_stray(args[0], Dialect.SQLITE)
    if all(each.kind is Kind.READ for each in statements) and id(connection) not in unfinished:
        return None
    try:
        return Step(connection, call, statements) if call or id(connection) in unfinished else None
    except sqlite3.ProgrammingError:
        return None  # It is closed, or another thread's, and the call is about to say so.


def _statements(name: str, connection: sqlite3.Connection, args: tuple[Any, ...]) -> tuple[SqlStatement, ...]:
    autocommit = getattr(connection, "autocommit", None)  # From Python 3.12.
    if name.startswith("execute"):
        statements = parse(args[0], Dialect.SQLITE) if args and isinstance(args[0], str) else ()
        if name != "executescript":
            return statements[:1]
        return statements if isinstance(autocommit, bool) else _COMMIT + statements
    if autocommit is True:
        return ()
    return _ROLLBACK if name == "rollback" or (args and args[0] is not None) else _COMMIT


def _closing(method: Any, connection: Any, /, *args: Any, **kwargs: Any) -> None:
    method(connection, *args, **kwargs)
    unfinished.pop(id(connection), None)


def _backing_up(method: Any, source: Any, /, *args: Any, **kwargs: Any) -> None:
    method(source, *args, **kwargs)
    if call := operations.current_call():
        with observing_sql("sqlite3"):
            if database := database_uri(probe.file_of_database(args[0] if args else kwargs["target"])):
                copy = Transaction()
                copy.add(call, database, "replaced")
                copy.commit()


def _opening_a_blob(method: Any, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    blob = method(connection, *args, **kwargs)
    if not kwargs.get("readonly") and (call := operations.current_call()):
        call.add_gap(GapCause.OPAQUE_WRITE, "opened a SQLite blob for writing")
    return blob
