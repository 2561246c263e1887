"""A thread or task that belongs to no run may be writing for any open tool call, through a queue."""

from effectspan.context import operations
from effectspan.model.values import GapCause
from effectspan.observers.sql.statements import Kind, parse
from effectspan.observers.sql.tokens import Dialect


def note_if_stray(sql: str, dialect: Dialect = Dialect.POSTGRES) -> None:
    if not operations.open_operations or operations.current() is not None:
        return
    calls = [each for each in tuple(operations.open_operations) if each.is_tool]
    writes = calls and any(each.kind in (Kind.ROWS, Kind.SCHEMA) for each in parse(sql, dialect))
    if writes and not operations.is_bookkeeping():
        for call in calls:
            call.add_gap(GapCause.OVERLAP, "overlapped a database write that belongs to no tool call")
