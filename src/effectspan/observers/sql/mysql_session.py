"""What one session of MySQL or MariaDB has changed, as told by the server's replies."""

import re
from typing import NamedTuple

from effectspan.context.operations import Operation
from effectspan.observers.sql.addresses import object_uri
from effectspan.observers.sql.statements import Kind, SqlStatement, parse
from effectspan.observers.sql.strays import note_if_stray
from effectspan.observers.sql.tokens import Dialect
from effectspan.observers.sql.transaction import Transaction

_DEADLOCK, _SYNTAX_ERROR = 1213, 1064
_CLIENT_ERRORS = range(2000, 3000)
NO_COUNT = 2**63  # A query whose rows are still to be fetched reports more.
_BEGINS = re.compile(r"\s*(?:begin|start\s+transaction)\b", re.IGNORECASE)
_COMMITS_IMPLICITLY = re.compile(r"\s*(?:begin|start\s+transaction|(?:un)?lock\s+tables?)\b", re.IGNORECASE)
_MAY_COMMIT = (Kind.COMMIT, Kind.SCHEMA, Kind.OPAQUE)


class Answer(NamedTuple):
    rows: int
    has_warnings: bool
    in_transaction: bool | None
    """None where the driver doesn't keep that."""


class MySqlSession:
    """What one session has changed. Unlike PostgreSQL, MySQL goes on after an error, and commits around DDL."""

    def __init__(self, uri: str) -> None:
        self.transaction = Transaction()
        self._uri = uri
        self._temporary: set[tuple[str, ...]] = set()
        self._has_begun = False

    def read(self, call: Operation | None, sql: str) -> tuple[SqlStatement, ...]:
        """Outside tool calls, only the ends of transactions matter, and which tables are temporary."""
        note_if_stray(sql, Dialect.MYSQL)
        matters = call or self.transaction or sql.lstrip()[:4].lower() in ("crea", "drop", "comm", "roll")
        return parse(sql, Dialect.MYSQL) if matters else ()

    def ran(
        self, call: Operation | None, sql: str, statements: tuple[SqlStatement, ...], answer: Answer, autocommit: bool
    ) -> None:
        """The answer is to the first statement. Those to any others are read later, by the cursor."""
        if _COMMITS_IMPLICITLY.match(sql):
            self.transaction.commit()
        self._has_begun |= bool(_BEGINS.match(sql))
        if statements:
            self._take_in(call, statements[0], answer)
        if any(each.may_write or each.kind is Kind.COMMIT for each in statements[1:]):
            self.lost(call, statements)
        in_transaction = self._has_begun or not autocommit
        if not (in_transaction if answer.in_transaction is None else answer.in_transaction):
            self.transaction.commit()

    def failed(
        self, call: Operation | None, statements: tuple[SqlStatement, ...], code: object, autocommit: bool
    ) -> None:
        if code == _SYNTAX_ERROR:
            return
        if code == _DEADLOCK:
            self.transaction.roll_back()
            self._has_begun = False
        elif isinstance(code, int) and code not in _CLIENT_ERRORS:  # The server refused it.
            if statements and statements[0].kind is Kind.OPAQUE:  # A procedure keeps what it did before the error.
                self.lost(call, statements)
            elif statements and statements[0].kind is Kind.SCHEMA and self.transaction:
                self.transaction.lose()
        elif (autocommit and not self._has_begun) or any(each.kind in _MAY_COMMIT for each in statements):
            self.lost(call, statements)
        else:
            self.transaction.roll_back()

    def lost(self, call: Operation | None, statements: tuple[SqlStatement, ...]) -> None:
        if call and any(each.may_write for each in statements):
            self.transaction.add_doubt(call, self._uri)
        self.transaction.lose()

    def _take_in(self, call: Operation | None, statement: SqlStatement, answer: Answer) -> None:
        if statement.kind is Kind.ROLLBACK and answer.has_warnings:  # A table without transactions kept its changes.
            self.transaction.lose()
        if statement.kind in (Kind.COMMIT, Kind.ROLLBACK):
            self._has_begun = False
        if not statement.may_write:
            self.transaction.follow(statement)
            return
        if self._is_temporary(statement):
            return
        is_uncounted = statement.kind is Kind.ROWS and statement.is_conditional and not 0 <= answer.rows < NO_COUNT
        if call and is_uncounted:
            self.transaction.add_doubt(call, self._uri)
        elif call and statement.kind is Kind.OPAQUE:  # A procedure may commit by itself.
            doubt = Transaction()
            doubt.add_doubt(call, self._uri)
            doubt.commit()
        elif call and self._changed(statement, answer):
            rows = answer.rows if 0 <= answer.rows < NO_COUNT else None
            self.transaction.add(call, object_uri(self._uri, statement.name), statement.change, rows)
        if statement.kind is Kind.SCHEMA:
            self.transaction.commit()
            self._has_begun = False

    def _changed(self, statement: SqlStatement, answer: Answer) -> bool:
        """Only a warning tells that IF EXISTS or IF NOT EXISTS did nothing."""
        if statement.kind is Kind.SCHEMA:
            return not (statement.is_conditional and answer.has_warnings)
        return answer.rows != 0

    def _is_temporary(self, statement: SqlStatement) -> bool:
        """Also keeps track of which names are."""
        is_temporary = statement.is_temporary or (statement.name in self._temporary and statement.change != "created")
        if is_temporary and statement.change == "dropped":
            self._temporary.discard(statement.name)
        elif is_temporary:
            self._temporary.add(statement.name)
        return is_temporary
