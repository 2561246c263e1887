"""What one PostgreSQL session has changed, as told by the server's replies. Its drivers all report here."""

from collections.abc import Sequence

from effectspan.context.operations import Operation
from effectspan.observers.sql.addresses import object_uri
from effectspan.observers.sql.statements import Kind, SqlStatement, parse
from effectspan.observers.sql.strays import note_if_stray
from effectspan.observers.sql.transaction import Transaction

_ALREADY_EXISTS = ("42P06", "42P07", "42701", "42710")


class Session:
    def __init__(self, uri: str) -> None:
        self.transaction = Transaction()
        self._uri = uri
        self._temporary: set[str] = set()
        self._skipped: list[str] = []

    def hear_notice(self, code: str, message: str) -> None:
        """Only a notice tells that IF EXISTS or IF NOT EXISTS did nothing."""
        if code in _ALREADY_EXISTS or message.endswith("skipping"):
            self._skipped.append(message)

    def read(self, call: Operation | None, sql: str, *, always: bool = False) -> tuple[SqlStatement, ...]:
        """Outside tool calls, only the end of a tool call's transaction matters, and which tables are temporary."""
        note_if_stray(sql)
        matters = always or call or self.transaction or sql.lstrip()[:4].lower() in ("crea", "drop")
        return parse(sql) if matters else ()

    def ran(self, call: Operation | None, statement: SqlStatement, rows: int | None) -> None:
        """Take in a statement that succeeded. `rows` is None where the driver doesn't give its count."""
        if not statement.may_write:
            self.transaction.follow(statement)
        elif not self._is_temporary(statement) and call:
            changed = self._changed(statement, rows)
            if changed:
                self.transaction.add(call, object_uri(self._uri, statement.name), statement.change, rows)
            elif changed is None:
                self.transaction.add_doubt(call, self._uri)

    def may_have_run(self, call: Operation | None, statements: Sequence[SqlStatement]) -> None:
        if call and any(statement.may_write for statement in statements):
            self.transaction.add_doubt(call, self._uri)

    def answered(self, *, in_transaction: bool, refused: bool) -> None:
        """The server is ready for more. `refused` is whether it answered with an error."""
        self._skipped.clear()
        self.transaction.is_aborted |= refused
        if not in_transaction:
            self.transaction.commit()

    def _changed(self, statement: SqlStatement, rows: int | None) -> bool | None:
        if statement.kind is Kind.OPAQUE:
            return None
        if statement.kind is Kind.SCHEMA:
            name = "".join(statement.name[-1:])
            skipped = any(f'{name}"' in message or f"{name}(" in message or not name for message in self._skipped)
            return not (statement.is_conditional and skipped)
        if rows is None:
            return None if statement.is_conditional else True
        # An INSERT of values counts no row only if a trigger took it, and that may have put it elsewhere.
        return None if not rows and (statement.hides_writes or not statement.is_conditional) else rows > 0

    def _is_temporary(self, statement: SqlStatement) -> bool:
        """Also keeps track of which names are."""
        *schema, name = statement.name or ("",)
        if statement.is_temporary or (schema == ["pg_temp"] and statement.change == "created"):
            self._temporary.add(name)
            return True
        is_temporary = schema == ["pg_temp"] or (not schema and name in self._temporary)
        if is_temporary and statement.change == "dropped":
            self._temporary.discard(name)
        return is_temporary and statement.change != "created"


def row_count(tag: bytes | str | None) -> int | None:
    """From a reply such as `UPDATE 3`."""
    last = tag.split()[-1] if tag else ""
    return int(last) if last.isdigit() else None
