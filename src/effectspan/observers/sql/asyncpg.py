"""asyncpg. Connections, pools, cursors and prepared statements all go through its protocol's few methods."""

from collections.abc import Sized
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import asyncpg
from asyncpg import connect_utils
from asyncpg.protocol import Protocol

from effectspan.context import operations
from effectspan.context.hiding import hidden, hidden_async
from effectspan.context.patching import Patches
from effectspan.observers.guards import observing_sql
from effectspan.observers.sql.addresses import postgres_uri
from effectspan.observers.sql.postgres import Session, row_count
from effectspan.observers.sql.statements import Kind, SqlStatement

Arguments = tuple[Any, ...]
Options = dict[str, Any]

_RUNNING = ("query", "bind_execute", "bind_execute_many", "execute", "copy_in", "copy_out")
_PREPARING = ("prepare", "bind", "close_portal", "close_statement")

_sessions: WeakKeyDictionary[Any, Session] = WeakKeyDictionary()


def install(patches: Patches) -> None:
    for name in _RUNNING + _PREPARING:
        patches.wrap(Protocol, name, partial(_exchanging, name))
    patches.wrap(Protocol, "close", hidden_async)
    patches.wrap(Protocol, "abort", hidden)
    patches.wrap(connect_utils, "_connect", hidden_async)
    patches.wrap(connect_utils, "_cancel", hidden_async)
    patches.wrap(asyncpg.Connection, "is_closed", _meeting)
    patches.wrap(asyncpg.Connection, "_process_log_message", _hearing)


def _meeting(wrapped: Any, connection: Any, args: Arguments, kwargs: Options) -> Any:
    """Every use of a connection starts with this question, and only the connection knows its address."""
    protocol = connection._protocol
    if protocol is not None and protocol not in _sessions:
        with observing_sql("asyncpg"):
            address = connection._addr
            host, port = address if isinstance(address, tuple) else ("", address.rpartition(".")[2])
            _sessions[protocol] = Session(postgres_uri(host, port, connection._params.database))
    return wrapped(*args, **kwargs)


def _hearing(wrapped: Any, connection: Any, args: Arguments, kwargs: Options) -> Any:
    with observing_sql("asyncpg"):
        if session := _sessions.get(connection._protocol):
            session.hear_notice(args[0].get("C", ""), args[0].get("M", ""))
    return wrapped(*args, **kwargs)


async def _exchanging(method: str, wrapped: Any, protocol: Any, args: Arguments, kwargs: Options) -> Any:
    call, session = operations.current_call(), _sessions.get(protocol)
    if session is None:
        return await wrapped(*args, **kwargs)
    statements: tuple[SqlStatement, ...] = ()
    if method in _RUNNING:
        with observing_sql("asyncpg"):
            statements = _statements(method, args, kwargs, call, session)
    # The driver keeps the server's reply to itself unless it is asked for it.
    adds_reply = bool(statements) and kwargs.get("return_extra") is False
    try:
        with operations.muted():
            result = await wrapped(*args, **kwargs | ({"return_extra": True} if adds_reply else {}))
    except BaseException as error:
        with observing_sql("asyncpg"):
            _failed(session, protocol, call, statements, error)
        raise
    if method in _RUNNING:
        with observing_sql("asyncpg"):
            for number, statement in enumerate(statements, start=1):
                session.ran(call, statement, _rows(result) if number == len(statements) else None)
            session.answered(in_transaction=protocol.is_in_transaction(), refused=False)
    return result[0] if adds_reply else result


def _statements(
    method: str, args: Arguments, kwargs: Options, call: operations.Operation | None, session: Session
) -> tuple[SqlStatement, ...]:
    source = args[0] if args else kwargs["state"]
    sql = source if isinstance(source, str) else source.query
    if method == "bind_execute_many":
        batch = args[1] if args[1:] else kwargs["args"]
        if isinstance(batch, Sized) and len(batch) == 0:
            return ()
    return session.read(call, sql)


def _rows(result: Any) -> int | None:
    """A result is a reply, the rows and a reply, or for a batch only the rows, if those."""
    if isinstance(result, tuple):
        return len(result[0] or ()) or row_count(result[1])
    return (len(result) or None) if isinstance(result, list) else row_count(result)


def _failed(
    session: Session,
    protocol: Any,
    call: operations.Operation | None,
    statements: tuple[SqlStatement, ...],
    error: BaseException,
) -> None:
    # An argument that the driver can't encode is reported as the server would, but has no severity.
    refused = isinstance(error, asyncpg.PostgresError) and bool(error.severity)
    commits, in_transaction = any(each.kind is Kind.COMMIT for each in statements), protocol.is_in_transaction()
    never_sent = not refused and isinstance(error, asyncpg.DataError | asyncpg.InterfaceError)
    if never_sent:
        return
    if not refused or (commits and len(statements) > 1):
        session.may_have_run(call, statements)
        if commits or not in_transaction:
            session.transaction.lose()
    if refused:
        session.answered(in_transaction=in_transaction, refused=True)
