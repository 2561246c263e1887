"""What one call on a SQLite connection changed."""

import os
import re
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from effectspan.context.operations import Operation, active, muted
from effectspan.observers.files import writes
from effectspan.observers.files.paths import resolve
from effectspan.observers.files.scope import FileScope
from effectspan.observers.sql import sqlite_probe as probe
from effectspan.observers.sql.addresses import object_uri, sqlite_uri
from effectspan.observers.sql.statements import Kind, SqlStatement
from effectspan.observers.sql.transaction import Transaction
from effectspan.runtime import runtime

_MAX_OPEN = _MAX_NOTED = 1024
_INSERT_HEAD = re.compile(r'\s*(?:insert|replace)\b(?:[\w\s.]|"\w+")*+\(', re.IGNORECASE)
_SIDE_FILES = ("", "-wal", "-shm", "-journal")


@dataclass(slots=True)
class _Open:
    transaction: Transaction = field(default_factory=Transaction)
    total_changes: int = 0
    databases: dict[tuple[str, ...], str] = field(default_factory=dict)
    """The URI of each written table's database, or nothing if that doesn't count."""
    call: Operation | None = None
    noted: set[str] = field(default_factory=set)
    """The SQL of `call` that has nothing more to tell if it runs again before the transaction is steered.

    An INSERT is cut off at its first bracket, since what follows can't change its table.
    """

    def is_repeated(self, connection: sqlite3.Connection, sql: str) -> bool:
        """Whether it was noted, of this call and in this transaction. A new connection may have a dropped one's id."""
        if sql not in self.noted and sql[: sql.find("(") + 1] not in self.noted:
            return False
        try:
            return (
                self.call is active.get()
                and connection.in_transaction
                and connection.total_changes >= self.total_changes
            )
        except sqlite3.Error:
            return False


unfinished = runtime.add("unfinished SQLite transactions", dict[int, _Open]())
"""By the connection's id, since it can't be weakly referred to, and holding it would keep its locks."""
_met: WeakKeyDictionary[Operation, set[int]] = WeakKeyDictionary()


class Step:
    """Make one before the call, and `finish` it afterwards."""

    def __init__(
        self, connection: sqlite3.Connection, call: Operation | None, statements: tuple[SqlStatement, ...]
    ) -> None:
        self._connection, self._call, self._statements = connection, call, statements
        self._total_changes, self._was_in_transaction = connection.total_changes, connection.in_transaction
        self._open = unfinished.setdefault(id(connection), _Open())
        # What is known may be of a connection that was dropped, and whose id this one now has.
        if not self._was_in_transaction or self._open.total_changes > self._total_changes:
            self._open.transaction.roll_back()
            self._open.databases.clear()
            self._open.noted.clear()
        elif repeated := self._total_changes - self._open.total_changes:
            self._open.transaction.add_repeats(repeated)
        if self._open.call is not call or any(each.kind not in (Kind.ROWS, Kind.READ) for each in statements):
            self._open.call = call
            self._open.noted.clear()
        self._schema_changes = {
            statement: database_uri(probe.file_changed_by(connection, statement))
            for statement in statements
            if call and statement.kind is Kind.SCHEMA
        }

    def finish(self, cursor: sqlite3.Cursor | None, *, failed: bool, sql: str = "") -> None:
        """`sql` is the text of a single statement, which the call may go on to repeat."""
        connection, transaction = self._connection, self._open.transaction
        changed_rows = connection.total_changes > self._total_changes
        if failed and len(self._statements) > 1:
            self._note_a_broken_script(changed_rows)
        elif failed and self._was_in_transaction and not connection.in_transaction:
            transaction.roll_back()
        else:
            for statement in self._statements:
                if statement.kind is Kind.ROWS:  # A batch that fails halfway keeps its first half.
                    if changed_rows or (cursor and probe.has_rows_waiting(cursor)):
                        self._add(statement)
                elif not failed and statement.may_write:
                    self._add(statement)
                elif not failed:
                    transaction.follow(statement)
        is_spent = all(each.kind is (Kind.ROWS if changed_rows else Kind.READ) for each in self._statements)
        if sql and is_spent and self._call and len(self._open.noted) < _MAX_NOTED:
            head = _INSERT_HEAD.match(sql)
            self._open.noted.add(head[0] if head else sql)
        self._keep_while_open()

    def _keep_while_open(self) -> None:
        connection, transaction = self._connection, self._open.transaction
        if not connection.in_transaction:
            transaction.commit()
            self._open.noted.clear()
        if not (transaction or self._open.noted):
            unfinished.pop(id(connection), None)
            return
        self._open.total_changes = connection.total_changes
        unfinished[id(connection)] = self._open
        if len(unfinished) > _MAX_OPEN:
            unfinished.pop(next(iter(unfinished))).transaction.lose()

    def _add(self, statement: SqlStatement) -> None:
        if self._call is None:
            return
        databases = self._open.databases
        if statement.kind is Kind.SCHEMA:
            database = self._schema_changes[statement]
            databases.clear()
        else:
            if statement.name not in databases:
                databases[statement.name] = database_uri(probe.file_of_table(self._connection, statement.name))
            database = databases[statement.name]
        if database:
            rows = self._connection.total_changes - self._total_changes
            is_counted = len(self._statements) == 1 and (rows or statement.kind is Kind.SCHEMA)
            uri = object_uri(database, statement.name[-1:])
            self._open.transaction.add(self._call, uri, statement.change, rows if is_counted else None)

    def _note_a_broken_script(self, changed_rows: bool) -> None:
        """How far it got is not known."""
        transaction = self._open.transaction
        transaction.commit()
        may_have_written = changed_rows or any(self._schema_changes.values())
        if may_have_written and self._call and (database := database_uri(probe.file_of_database(self._connection))):
            transaction.add_doubt(self._call, database)


def database_uri(file: str) -> str:
    """Empty for a database that is in memory, or is a cache or other noise."""
    if not file or not os.path.isfile(file):
        return ""
    path = resolve(file)
    # Its files get new times even from a read or a rollback. That is not a write by some unknown route.
    with muted():  # so that they are only remembered, and not compared as files
        writes.before_write([path + suffix for suffix in _SIDE_FILES])
    return "" if writes.is_noise(path, FileScope(resolve("."))) else sqlite_uri(path)


def account_for(connection: sqlite3.Connection, call: Operation) -> None:
    """Make its database known, once in each call, even if the call only reads."""
    met = _met.setdefault(call, set())
    if id(connection) not in met:
        met.add(id(connection))
        with suppress(sqlite3.Error):
            database_uri(probe.file_of_database(connection))
