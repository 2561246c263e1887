"""PyMySQL and mysqlclient, on MySQL or MariaDB. Every cursor of either sends its SQL through the connection."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from effectspan.context import operations
from effectspan.context.hiding import hidden
from effectspan.context.patching import Patches
from effectspan.observers.guards import observing_sql
from effectspan.observers.sql.addresses import server_uri
from effectspan.observers.sql.mysql_session import NO_COUNT, Answer, MySqlSession

_IN_TRANSACTION = 1  # a bit of the server's status
_SQL_OF = {"begin": "BEGIN", "commit": "COMMIT", "rollback": "ROLLBACK", "autocommit": "SET autocommit"}


class _Driver(NamedTuple):
    name: str
    address: Callable[[Any], str]
    answer: Callable[[Any, str], Answer]
    """What the server said to the call of that method."""


_sessions: WeakKeyDictionary[Any, MySqlSession] = WeakKeyDictionary()


def install_pymysql(patches: Patches) -> None:
    kind = sys.modules["pymysql.connections"].Connection
    _install_on(kind, _Driver("PyMySQL", _pymysql_address, _pymysql_answer), patches)
    patches.wrap(kind, "_write_bytes", hidden)
    patches.wrap(kind, "_read_ok_packet", _keeping_warnings)
    patches.wrap(kind, "connect", _connecting)


def install_mysqlclient(patches: Patches) -> None:
    kind = sys.modules["MySQLdb.connections"].Connection
    _install_on(kind, _Driver("mysqlclient", _mysqlclient_address, _mysqlclient_answer), patches)


def _install_on(kind: type, driver: _Driver, patches: Patches) -> None:
    for name in ("query", *_SQL_OF):
        patches.wrap(kind, name, partial(_sending, driver, name))


def _sending(
    driver: _Driver, name: str, wrapped: Any, connection: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    call, session = operations.current_call(), None
    with observing_sql(driver.name):
        if connection.open:
            sql = _SQL_OF.get(name) or _text(args[0] if args else kwargs.get("sql", kwargs.get("query")))
            found = _sessions.get(connection) or _sessions.setdefault(
                connection, MySqlSession(driver.address(connection))
            )
            statements, autocommit = found.read(call, sql), connection.get_autocommit()
            session = found
    if session is None:
        return wrapped(*args, **kwargs)
    try:
        result = wrapped(*args, **kwargs)
    except BaseException as error:
        with observing_sql(driver.name):
            if not isinstance(error, UnicodeError | TypeError):  # Those come before anything is sent.
                session.failed(call, statements, next(iter(error.args), None), autocommit)
        raise
    with observing_sql(driver.name):
        session.ran(call, sql, statements, driver.answer(connection, name), connection.get_autocommit())
    return result


def _text(sql: object) -> str:
    return sql.decode(errors="replace") if isinstance(sql, bytes | bytearray) else str(sql)


def _pymysql_address(connection: Any) -> str:
    return server_uri("mysql", connection.host, connection.port, _text(connection.db or ""))


_warned: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()
"""Whether the last reply to one of PyMySQL's own commands had warnings. The driver throws that away."""


def _keeping_warnings(wrapped: Any, connection: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    packet = wrapped(*args, **kwargs)
    _warned[connection] = bool(getattr(packet, "warning_count", 0))
    return packet


def _connecting(wrapped: Any, connection: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """To connect again starts a new session."""
    _sessions.pop(connection, None)
    return hidden(wrapped, connection, args, kwargs)


def _pymysql_answer(connection: Any, method: str) -> Answer:
    in_transaction = bool(connection.server_status & _IN_TRANSACTION)
    if method != "query":
        return Answer(0, _warned.get(connection, False), in_transaction)
    result = connection._result
    # The status that follows a reply's rows is not kept.
    has_rows = result.server_status is None
    return Answer(connection.affected_rows() or 0, bool(result.warning_count), None if has_rows else in_transaction)


def _mysqlclient_address(connection: Any) -> str:
    """The driver doesn't keep the database's name."""
    host, via, _ = connection.get_host_info().partition(" via TCP")
    return server_uri("mysql", host if via else "", connection.port or 3306, "").removesuffix("/")


def _mysqlclient_answer(connection: Any, method: str) -> Answer:
    # With RETURNING, the count is known only once the rows have been fetched.
    rows = NO_COUNT if connection.field_count() else connection.affected_rows()
    return Answer(rows, bool(connection.warning_count()), None)
