"""Asks a host's SQLite connection about itself.

Every question is an EXPLAIN, which is compiled and never run: it begins no transaction, and a trace callback doesn't
hear it.
"""

import gc
import itertools
import os
import sqlite3
from contextlib import closing, suppress
from typing import NamedTuple

from effectspan.context.operations import muted
from effectspan.observers.sql.statements import SqlStatement

_serial = itertools.count()


class _Instruction(NamedTuple):
    opcode: str
    p1: int
    p2: int
    p4: str


def file_of_table(connection: sqlite3.Connection, name: tuple[str, ...]) -> str:
    """Empty for a table that is temporary or in memory."""
    index = 0
    with suppress(sqlite3.Error):  # A view can take an INSERT and still refuse a DELETE.
        quoted = ".".join('"{}"'.format(part.replace('"', '""')) for part in name)
        program = _explain(connection, f"DELETE FROM {quoted}")
        index = next((each.p1 for each in program if each.opcode == "Transaction" and each.p2), 0)
    return file_of_database(connection, index)


def file_changed_by(connection: sqlite3.Connection, statement: SqlStatement) -> str:
    """Ask before a change to the schema runs. Empty if it will do nothing, or nothing that lasts."""
    try:
        program = _explain(connection, statement.text)
    except sqlite3.Error:  # It has parameters, or builds on an earlier statement of its script.
        return "" if statement.is_temporary else file_of_database(connection)
    return next((file_of_database(connection, each.p1) for each in program if each.opcode == "SetCookie"), "")


def file_of_database(connection: sqlite3.Connection, index: int = 0) -> str:
    """The main database has the index 0, the temporary one 1, and attached ones follow."""
    if index == 1:
        return ""
    loads = [each for each in _explain(connection, "PRAGMA database_list") if each.opcode != "Init"]
    for number, _, file in zip(loads, loads[1:], loads[2:], strict=False):
        if (number.opcode, number.p1) == ("Integer", index):
            return file.p4
    raise LookupError(index)


def has_rows_waiting(cursor: sqlite3.Cursor) -> bool:
    """RETURNING makes its changes at once, but they are counted only after its last row is fetched.

    Until then, and only if there is a row, the cursor holds on to its statement.
    """
    return any(type(each).__name__ == "Statement" for each in gc.get_referents(cursor))


def _explain(connection: sqlite3.Connection, sql: str) -> list[_Instruction]:
    # The comment keeps the connection's cache from answering with what was true before.
    with muted(), closing(sqlite3.Cursor(connection)) as cursor:
        rows = cursor.execute(f"EXPLAIN /* {next(_serial)} */ {sql}").fetchall()
    return [_Instruction(os.fsdecode(row[1]), row[2], row[3], os.fsdecode(row[5] or "")) for row in rows]
