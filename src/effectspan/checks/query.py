"""The `Query` check."""

import os
import reprlib
from collections.abc import Mapping
from typing import Any

from effectspan.checks import rows
from effectspan.checks.base import CheckContext
from effectspan.checks.readback import ReadBack
from effectspan.model.effects import CheckResult, Effect, Observation
from effectspan.model.errors import InputError, Unreadable
from effectspan.model.text import counted
from effectspan.model.values import CheckStatus, EffectKind
from effectspan.observers.sql.addresses import database_of, file_of, object_uri
from effectspan.observers.sql.reading import Parameters, Result, Sqlite, database_at
from effectspan.observers.sql.statements import Kind, parse
from effectspan.observers.sql.tokens import Dialect, name_at, split
from effectspan.parsing import arguments
from effectspan.parsing.arguments import Count, CountLike

_ANYTHING: Any = object()


class Query(ReadBack):
    """Runs `sql` before and after the run, on a read-only connection of its own. By default the result must change.

    Args:
        sql: One query, with the driver's placeholders: `?` for SQLite, `%s` for PostgreSQL.
        database: A SQLite file's path, or a `sqlite:///` or `postgresql://` URL.
        parameters: The placeholders' values.
        equals: What the result must be, and must not have been before: a value, a row, or a list of rows in any
            order. A row is a list of values, or maps some of the columns to theirs.
        grew_by: How many rows it must gain, or how much a single number must rise: a number, a `range`, or
            `(least, most)`.
        unchanged: The result must stay as it was. A change is a forbidden effect.
        name: What to call the check. By default it is named after its first table, since the query may hold values.
        within: Seconds to keep asking after the run has ended.
        timeout: Seconds for one answer.
    """

    kind = EffectKind.DB

    def __init__(
        self,
        sql: str,
        *,
        database: str | os.PathLike[str],
        parameters: Parameters = (),
        equals: Any = _ANYTHING,
        grew_by: CountLike | None = None,
        unchanged: bool = False,
        name: str | None = None,
        within: float = 0,
        timeout: float = 30,
    ) -> None:
        self._sql = arguments.text("the query", sql)
        self._database = database_at(arguments.text("database", database))
        self._parameters = parameters if isinstance(parameters, Mapping) else arguments.listed(parameters)
        self._equals = None if equals is _ANYTHING else rows.expected_rows(equals)
        self._growth = None if grew_by is None else Count.parse("grew_by", grew_by)
        super().__init__(within, timeout)
        if arguments.flag("unchanged", unchanged) and (self._equals is not None or self._growth or self.within):
            raise InputError("unchanged can't be combined with equals, grew_by or within")
        if self._growth and self._growth.most == 0:
            raise InputError("grew_by must allow some growth; use unchanged for a result that must stay as it is")
        self.forbids_change, self.demands_change = unchanged, not unchanged
        words = _words_of_one_query(
            self._sql, Dialect.SQLITE if isinstance(self._database, Sqlite) else Dialect.POSTGRES
        )
        self._table = name_at(words, words.index("from") + 1) if "from" in words else ()
        self._is_a_count = words[:3] == ["select", "count", "("]
        table = ".".join(self._table) or "the database"
        default_name = f"no change to {table}" if unchanged else f"a change to {table}"
        self.name = default_name if name is None else arguments.text("name", name)

    def read(self, before: Any, cwd: str = ".") -> Result:
        try:
            return self._database.read(self._sql, self._parameters, cwd, self.timeout)
        except Unreadable as error:
            raise Unreadable(f"{self._database.uri(cwd)} could not be read ({error})") from None

    def compare(self, before: Result, after: Result, aftermath: CheckContext) -> CheckResult:
        if not (before.exists or after.exists):
            return self.unknown("the database or the table is not there, and was not before the run")
        changed = bool(before.rows or after.rows or self.forbids_change) and not rows.are_alike(before, after)
        effect = Effect(self.kind, object_uri(after.database, self._table), "modified")
        if self.forbids_change:
            return self._frozen(before, after, effect if changed else None, aftermath.observation)
        effects = [effect] if changed and not _is_counted_otherwise(effect, aftermath.observation) else []
        if fault := self._wrong_values(before, after) or self._wrong_growth(before, after):
            return self.failed(fault[0], values=fault[1], effects=effects)
        if not changed:
            return self.failed("the result is as it was before the run", values=f"found {reprlib.repr(after.rows)}")
        return self.passed("the result changed as expected", effects=effects)

    def covers(self, effect: Effect) -> bool:
        return effect.kind == self.kind and database_of(effect.uri) == self._database.uri(os.curdir)

    def patience(self, seen: Observation) -> float:
        return self.within if isinstance(self._database, Sqlite) else super().patience(seen)

    def _wrong_values(self, before: Result, after: Result) -> tuple[str, str] | None:
        """What is wrong, as it can be exported, and with its values."""
        if self._equals is None:
            return None
        values = f"expected {reprlib.repr(self._equals)}, found {reprlib.repr(after.rows)}"
        if difference := rows.difference(self._equals, after):
            return difference, values
        return None if rows.difference(self._equals, before) else ("it was already so before the run", values)

    def _wrong_growth(self, before: Result, after: Result) -> tuple[str, str] | None:
        if self._growth is None:
            return None
        old, new = rows.single_number(before), rows.single_number(after)
        if not before.exists and self._is_a_count:
            old = 0
        is_number = old is not None and new is not None
        growth = round(new - old, 6) if is_number else len(after.rows) - len(before.rows)
        if growth in self._growth:
            return None
        found = f"it grew by {growth}, expected {self._growth}"
        # A count may leave, and an amount may not.
        return (f"it did not grow by {self._growth}", found) if is_number and not self._is_a_count else (found, "")

    def _frozen(self, before: Result, after: Result, effect: Effect | None, seen: Observation) -> CheckResult:
        if effect is None:  # As with `forbid`, to have left something alone verifies no work.
            return CheckResult(self.name, CheckStatus.SKIPPED, "the result is as it was")
        known = next((each for each in seen.effects if each.uri in (effect.uri, file_of(effect.uri))), effect)
        detail = f"it changed: {counted(len(before.rows), 'row')} before, {len(after.rows)} now"
        values = f"expected {reprlib.repr(before.rows)}, found {reprlib.repr(after.rows)}"
        return CheckResult(self.name, CheckStatus.FAILED, detail, values, forbidden=(known,))


def _words_of_one_query(sql: str, dialect: Dialect) -> list[str]:
    found = [each.words for each in split(sql, dialect)]
    is_query = len(found) == 1 and found[0][0] in ("select", "with", "values", "table", "(")
    if not is_query or parse(sql, dialect)[0].kind not in (Kind.READ, Kind.OPAQUE):
        raise InputError("a query check takes one statement, which only reads")
    return found[0]


def _is_counted_otherwise(effect: Effect, seen: Observation) -> bool:
    """Whether the change was counted under another URI: as a write to another table, or as a change to the file."""
    places = (database_of(effect.uri), file_of(effect.uri))
    counted_uris = {each.uri for each in seen.effects if database_of(each.uri) in places}
    return bool(counted_uris) and effect.uri not in counted_uris
