"""psycopg2, with connections that were opened at any time and by any factory. libpq does its own I/O."""

import re
from collections.abc import Sized
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from psycopg2 import extensions

from effectspan.context import operations
from effectspan.context.operations import Operation
from effectspan.context.patching import Patches
from effectspan.context.sealed import wrap_method
from effectspan.model.values import GapCause
from effectspan.observers.guards import observing_sql
from effectspan.observers.sql.addresses import postgres_uri
from effectspan.observers.sql.postgres import Session
from effectspan.observers.sql.statements import Kind, SqlStatement

_PLACEHOLDER = re.compile(r"%\(\w+\)s")
_ENDINGS = {"commit": Kind.COMMIT, "rollback": Kind.ROLLBACK, "reset": Kind.ROLLBACK, "tpc_rollback": Kind.ROLLBACK}
_ENDINGS |= {"tpc_prepare": Kind.PREPARE, "tpc_commit": Kind.COMMIT}

_sessions: WeakKeyDictionary[Any, Session] = WeakKeyDictionary()


def install(patches: Patches) -> None:
    for name in ("execute", "executemany", "callproc", "copy_from", "copy_expert"):
        wrap_method(patches, extensions.cursor, name, partial(_running, name))
    for name, kind in _ENDINGS.items():
        wrap_method(patches, extensions.connection, name, partial(_ending, kind))
    wrap_method(patches, extensions.connection, "lobject", _opening_a_large_object)


def _running(name: str, method: Any, cursor: Any, /, *args: Any, **kwargs: Any) -> Any:
    trip = None
    with observing_sql("psycopg2"):
        trip = _begin(name, cursor, args, kwargs)
    if trip is None:
        return method(cursor, *args, **kwargs)
    try:
        result = method(cursor, *args, **kwargs)
    except BaseException as error:
        with observing_sql("psycopg2"):
            trip.failed(error)
        raise
    with observing_sql("psycopg2"):
        trip.succeeded(cursor.rowcount)
    return result


def _begin(name: str, cursor: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> "_Execution | None":
    connection, call = cursor.connection, operations.current_call()
    if connection.closed or cursor.closed:
        return None
    if (session := _sessions.get(connection)) is None:
        info = connection.info
        session = _sessions[connection] = Session(postgres_uri(info.host or "", info.port, info.dbname))
    if name == "callproc":
        statements: tuple[SqlStatement, ...] = (SqlStatement(Kind.OPAQUE),)
    elif name == "copy_from":
        table = args[1] if args[1:] else kwargs.get("table", "")
        statements = (SqlStatement(Kind.ROWS, (str(table),), "inserted", is_conditional=True),)
    elif name == "executemany" and args[1:] and isinstance(args[1], Sized) and len(args[1]) == 0:
        statements = ()
    else:
        query = args[0] if args else kwargs.get("query", kwargs.get("sql"))
        statements = session.read(call, _PLACEHOLDER.sub("0", _text(query, cursor)))
    return _Execution(connection, session, call, statements, is_batch=name == "executemany")


def _text(query: Any, cursor: Any) -> str:
    if hasattr(query, "as_string"):
        query = query.as_string(cursor)
    return query.decode(errors="replace") if isinstance(query, bytes) else query if isinstance(query, str) else ""


class _Execution:
    """The statements of one call of the driver. Make it before the call."""

    def __init__(
        self,
        connection: Any,
        session: Session,
        call: Operation | None,
        statements: tuple[SqlStatement, ...],
        *,
        is_batch: bool,
    ) -> None:
        self._connection, self._session, self._call, self._statements = connection, session, call, statements
        self._is_batch = is_batch
        self._earlier_notices = self._notices()
        if self._status == extensions.TRANSACTION_STATUS_IDLE:  # Changing the isolation level also rolls back.
            session.transaction.roll_back()

    def succeeded(self, rows: int) -> None:
        """The driver gives only the last statement's count."""
        session = self._session
        if self._connection.async_:  # The reply has not come yet.
            self._lose()
            return
        earlier = set(map(id, self._earlier_notices))
        for notice in self._notices():
            if id(notice) not in earlier:
                session.hear_notice("", notice.strip())
        for number, statement in enumerate(self._statements, start=1):
            session.ran(self._call, statement, rows if number == len(self._statements) and rows >= 0 else None)
        session.answered(in_transaction=self._status != extensions.TRANSACTION_STATUS_IDLE, refused=False)

    def failed(self, error: BaseException) -> None:
        status, commits = self._status, any(each.kind is Kind.COMMIT for each in self._statements)
        is_refused = bool(getattr(error, "pgcode", None))
        is_cut_off = not is_refused and (self._connection.closed or not isinstance(error, Exception))
        may_have_kept_some = self._is_batch or (commits and len(self._statements) > 1)
        if is_cut_off or may_have_kept_some:
            self._session.may_have_run(self._call, self._statements)
            if commits or self._connection.autocommit:
                self._session.transaction.lose()
        if is_refused:
            self._session.answered(in_transaction=status != extensions.TRANSACTION_STATUS_IDLE, refused=True)

    def _lose(self) -> None:
        self._session.may_have_run(self._call, self._statements)
        self._session.transaction.lose()

    def _notices(self) -> list[str]:
        """The host may have put an object of its own there, which can't be read."""
        notices = self._connection.notices
        return list(notices) if isinstance(notices, list) else []

    @property
    def _status(self) -> int:
        return int(self._connection.info.transaction_status)


def _ending(kind: Kind, method: Any, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    session = _sessions.get(connection)
    # In autocommit mode these methods do nothing, unless a `with` block has opened a transaction.
    if session is None or connection.closed or connection.status == extensions.STATUS_READY:
        return method(connection, *args, **kwargs)
    try:
        result = method(connection, *args, **kwargs)
    except BaseException as error:
        with observing_sql("psycopg2"):
            if kind is Kind.ROLLBACK or getattr(error, "pgcode", None):
                session.transaction.roll_back()
            else:
                session.transaction.lose()
        raise
    with observing_sql("psycopg2"):
        session.transaction.follow(SqlStatement(kind))
    return result


def _opening_a_large_object(method: Any, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    large_object = method(connection, *args, **kwargs)
    if (call := operations.current_call()) and not large_object.mode.startswith(("rt", "rb")):
        call.add_gap(GapCause.OPAQUE_WRITE, "opened a PostgreSQL large object for writing")
    return large_object
