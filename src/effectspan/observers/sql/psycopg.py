"""psycopg 3. Its sync and async classes share the generators that are wrapped here. libpq does its own I/O."""

from collections import deque
from collections.abc import Generator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import psycopg
from psycopg.pq import ExecStatus, TransactionStatus

from effectspan.context import operations
from effectspan.context.operations import Operation
from effectspan.context.patching import Patches
from effectspan.observers.guards import observing_sql
from effectspan.observers.sql.addresses import postgres_uri
from effectspan.observers.sql.postgres import Session, row_count
from effectspan.observers.sql.statements import Kind, SqlStatement

Arguments = tuple[Any, ...]
Options = dict[str, Any]
Steps = Generator[Any, Any, Any]

_FAILURES = (ExecStatus.FATAL_ERROR, ExecStatus.PIPELINE_ABORTED)


class _Sent(NamedTuple):
    call: Operation | None
    statements: tuple[SqlStatement, ...]
    is_command: bool = False
    """One of the driver's own, such as a savepoint, whose reply we don't get."""


class _PsycopgSession(Session):
    def __init__(self, connection: Any) -> None:
        info = connection.info
        super().__init__(postgres_uri(info.host, info.port, info.dbname))
        self.unanswered: deque[_Sent] = deque()
        """In a pipeline, replies come later, in order."""
        self.is_committing = False
        connection.add_notice_handler(lambda notice: self.hear_notice(notice.sqlstate, notice.message_primary or ""))

    def follow_commands(self) -> None:
        while self.unanswered and self.unanswered[0].is_command:
            for statement in self.unanswered.popleft().statements:
                self.transaction.follow(statement)


_sessions: WeakKeyDictionary[Any, _PsycopgSession] = WeakKeyDictionary()


def install(patches: Patches) -> None:
    cursor, connection = psycopg.Cursor.__base__, psycopg.BaseConnection
    patches.wrap(cursor, "_maybe_prepare_gen", _sending)
    patches.wrap(cursor, "_check_results", _receiving)
    patches.wrap(cursor, "_stream_send_gen", _streaming)
    patches.wrap(connection, "_exec_command", _commanding)
    patches.wrap(psycopg.Connection, "wait", _waiting)
    patches.wrap(psycopg.AsyncConnection, "wait", _awaiting)
    patches.wrap(psycopg.Copy, "finish", _finishing_a_copy)
    patches.wrap(psycopg.AsyncCopy, "finish", _finishing_an_async_copy)
    for name in ("_sync_gen", "_exit_gen"):
        patches.wrap(psycopg.Pipeline.__base__, name, _syncing)


def _session(connection: Any) -> _PsycopgSession:
    if connection not in _sessions:
        _sessions[connection] = _PsycopgSession(connection)
    return _sessions[connection]


def _read(connection: Any, query: Any) -> _Sent:
    call, session = operations.current_call(), _session(connection)
    if not isinstance(query, str | bytes):
        query = query.as_bytes(connection)
    sql = query.decode(errors="replace") if isinstance(query, bytes) else query
    return _Sent(call, session.read(call, sql, always=bool(session.unanswered)))


def _sending(wrapped: Any, cursor: Any, args: Arguments, kwargs: Options) -> Any:
    with observing_sql("psycopg"):
        session, sent = _session(cursor.connection), _read(cursor.connection, args[0].query)
        session.unanswered.append(sent)
        session.is_committing |= any(each.kind is Kind.COMMIT for each in sent.statements)
    return wrapped(*args, **kwargs)


def _receiving(wrapped: Any, cursor: Any, args: Arguments, kwargs: Options) -> Any:
    session = _sessions.get(cursor.connection)
    if session and session.unanswered:
        with observing_sql("psycopg"):
            call, statements, _ = session.unanswered.popleft()
            if len(args[0]) > len(statements):  # We split the text differently from the server.
                session.may_have_run(call, statements)
            for statement, result in zip(statements, args[0], strict=False):
                if result.status not in _FAILURES:
                    session.ran(call, statement, row_count(result.command_status))
                elif result.error_field(psycopg.pq.DiagnosticField.SQLSTATE) or result.status == _FAILURES[1]:
                    session.transaction.is_aborted = True
                else:
                    session.may_have_run(call, statements)
            session.follow_commands()
    return wrapped(*args, **kwargs)


def _streaming(wrapped: Any, cursor: Any, args: Arguments, kwargs: Options) -> Steps:
    yield from wrapped(*args, **kwargs)
    with observing_sql("psycopg"):
        call, statements, _ = _read(cursor.connection, cursor._query.query)
        for statement in statements:
            _session(cursor.connection).ran(call, statement, None)


def _commanding(wrapped: Any, connection: Any, args: Arguments, kwargs: Options) -> Any:
    if session := _sessions.get(connection):
        with observing_sql("psycopg"):
            call, statements, _ = _read(connection, args[0])
            # A commit can still fail, so it is taken in only once the server is idle.
            steering = tuple(each for each in statements if each.kind is not Kind.COMMIT)
            session.is_committing |= len(steering) < len(statements)
            session.unanswered.append(_Sent(call, steering, is_command=True))
            session.follow_commands()
    return wrapped(*args, **kwargs)


def _waiting(wrapped: Any, connection: Any, args: Arguments, kwargs: Options) -> Any:
    with _RoundTrip(connection):
        return wrapped(*args, **kwargs)


async def _awaiting(wrapped: Any, connection: Any, args: Arguments, kwargs: Options) -> Any:
    with _RoundTrip(connection):
        return await wrapped(*args, **kwargs)


def _syncing(wrapped: Any, pipeline: Any, args: Arguments, kwargs: Options) -> Steps:
    with _RoundTrip(pipeline._conn, syncs=True):
        return (yield from wrapped(*args, **kwargs))


def _finishing_a_copy(wrapped: Any, copy: Any, args: Arguments, kwargs: Options) -> None:
    wrapped(*args, **kwargs)
    _copied(copy)


async def _finishing_an_async_copy(wrapped: Any, copy: Any, args: Arguments, kwargs: Options) -> None:
    await wrapped(*args, **kwargs)
    _copied(copy)


def _copied(copy: Any) -> None:
    cursor = copy.cursor
    with _RoundTrip(copy.connection), observing_sql("psycopg"):
        if cursor._results and (rows := row_count(cursor._results[0].command_status)):
            call, statements, _ = _read(copy.connection, cursor._query.query)
            for statement in statements:
                _session(copy.connection).ran(call, statement, rows)


class _RoundTrip:
    """Once the server has answered, its status tells what became of the transaction."""

    def __init__(self, connection: Any, *, syncs: bool = False) -> None:
        self._connection, self._syncs = connection, syncs

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        connection = self._connection
        session = _sessions.get(connection)
        if session is None or (connection._pipeline and not self._syncs and not connection.closed):
            return
        with observing_sql("psycopg"):
            status = connection.pgconn.transaction_status
            if status == TransactionStatus.ACTIVE and error is None:
                return
            refused = status == TransactionStatus.INERROR or bool(getattr(error, "sqlstate", None))
            while session.unanswered and status != TransactionStatus.ACTIVE:
                session.may_have_run(*session.unanswered.popleft()[:2])
            if status == TransactionStatus.ACTIVE:
                session.transaction.is_aborted |= refused
                return
            if status == TransactionStatus.UNKNOWN and not (session.is_committing or connection.autocommit):
                session.transaction.roll_back()
            elif status == TransactionStatus.UNKNOWN or (error and not refused and status == TransactionStatus.IDLE):
                session.transaction.lose()
            session.is_committing = False
            session.answered(in_transaction=status != TransactionStatus.IDLE, refused=refused)
