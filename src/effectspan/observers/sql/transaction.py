"""Holds a connection's changes back until they are committed."""

from typing import Any, NamedTuple

from effectspan.context import operations
from effectspan.context.operations import Operation
from effectspan.model.effects import Effect
from effectspan.model.gaps import Gap
from effectspan.model.values import EffectKind, Evidence, GapCause
from effectspan.observers.sql.addresses import database_of
from effectspan.observers.sql.statements import Kind, SqlStatement


class _Write(NamedTuple):
    call: Operation
    uri: str
    change: str
    """Empty if it may or may not have changed something."""


class RowCounts(dict[str, int | None]):
    """How many rows a run or a tool call has changed in each table, by its URI. None where that is not known."""


def _add_rows(counts: dict[Any, int | None], key: object, rows: int | None) -> None:
    known = counts.get(key, 0)
    counts[key] = None if known is None or rows is None else known + rows


class Transaction:
    def __init__(self) -> None:
        self.is_aborted = False
        """After an error, PostgreSQL answers a commit by rolling back."""
        self._levels: list[tuple[tuple[str, ...], dict[_Write, int | None]]] = [((), {})]
        """The writes and their numbers of rows, since the start and since each savepoint."""

    def __bool__(self) -> bool:
        return any(writes for _, writes in self._levels)

    def add(self, call: Operation, uri: str, change: str, rows: int | None = None) -> None:
        _add_rows(self._levels[-1][1], _Write(call, uri, change), rows)

    def add_repeats(self, rows: int) -> None:
        """Rows from repeating statements that were added. They can be placed only if those are all of one table."""
        writes = self._levels[-1][1]
        is_one_table = len({write.uri for write in writes}) == 1
        for write in list(writes)[: 1 if is_one_table else None]:
            _add_rows(writes, write, rows if is_one_table else None)

    def add_doubt(self, call: Operation, uri: str) -> None:
        self.add(call, database_of(uri), "")

    def follow(self, statement: SqlStatement) -> None:
        """Take in a statement that succeeded, if it is one that steers the transaction."""
        match statement.kind:
            case Kind.COMMIT:
                self.commit()
            case Kind.ROLLBACK:
                self.roll_back()
            case Kind.PREPARE:
                self.lose()
            case Kind.SAVEPOINT:
                self._levels.append((statement.name, {}))
            case Kind.RELEASE | Kind.ROLLBACK_TO:
                self._leave(statement)

    def commit(self) -> None:
        for write, rows in self._end():
            if not write.change:
                gap = Gap(GapCause.OPAQUE_WRITE, f"ran SQL whose changes can't be counted ({write.uri})")
                for each in _credited(write.call, is_gap=True):
                    each.note_gap(gap.about(write.call.name))
                continue
            effect = Effect(EffectKind.DB, write.uri, write.change, Evidence.ACKNOWLEDGED)
            for each in _credited(write.call):
                _add_rows(each.state(RowCounts), write.uri, rows)
                if effect not in each.effects:
                    each.effects.append(effect)

    def roll_back(self) -> None:
        self._end()

    def lose(self) -> None:
        """It may have been committed, and we won't hear."""
        for write, _ in self._end():
            gap = Gap(
                GapCause.UNCONFIRMED_WRITE, f"left a transaction whose end is not known ({database_of(write.uri)})"
            )
            for each in _credited(write.call, is_gap=True):
                each.note_gap(gap.about(write.call.name))

    def _end(self) -> list[tuple[_Write, int | None]]:
        writes = [] if self.is_aborted else [write for _, writes in self._levels for write in writes.items()]
        self._levels, self.is_aborted = [((), {})], False
        return writes

    def _leave(self, savepoint: SqlStatement) -> None:
        """A savepoint that we don't know was set before the first write that we do."""
        levels = self._levels
        index = max((index for index, (name, _) in enumerate(levels) if name == savepoint.name), default=0)
        if savepoint.kind is Kind.ROLLBACK_TO:
            levels[index:] = [(levels[index][0], {})]
            self.is_aborted = False
            return
        while len(levels) > max(index, 1):
            for write, rows in levels.pop()[1].items():
                _add_rows(levels[-1][1], write, rows)


def _credited(writer: Operation, *, is_gap: bool = False) -> set[Operation]:
    """The call that wrote, and the one that commits, unless that one only shares a connection with it."""
    if is_gap and any(each.only_reads for each in (writer, *writer.ancestors)):
        return set()
    credited = set(writer.open_ancestry())
    committer = operations.current_call()
    if committer and credited.issubset(committer.ancestors):
        credited.update(committer.open_ancestry())
    return credited
