"""What a statement would do, read from its text. Whether it did is for the driver to say."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

from effectspan.observers.sql.functions import calls_unknown_function
from effectspan.observers.sql.tokens import Dialect, name_at, split

MAX_LENGTH = 1 << 20
_MAX_CACHED_LENGTH = 4096


class Kind(Enum):
    READ = auto()
    ROWS = auto()
    """It changes rows, if it matches any."""
    SCHEMA = auto()
    OPAQUE = auto()
    """It may write, and the reply won't tell."""
    COMMIT = auto()
    ROLLBACK = auto()
    SAVEPOINT = auto()
    RELEASE = auto()
    ROLLBACK_TO = auto()
    PREPARE = auto()
    """The first half of a two-phase commit."""


@dataclass(frozen=True, slots=True, repr=False)
class SqlStatement:
    kind: Kind
    name: tuple[str, ...] = ()
    """Of the table, other object or savepoint."""
    change: str = ""
    is_temporary: bool = False
    is_conditional: bool = False
    """It can succeed and do nothing, as an UPDATE or a CREATE ... IF NOT EXISTS can."""
    hides_writes: bool = False
    """Its row count leaves out a WITH clause that writes."""
    text: str = ""
    """Only of a change to the schema."""

    @property
    def may_write(self) -> bool:
        return self.kind in (Kind.ROWS, Kind.SCHEMA, Kind.OPAQUE)


_ROWS = {"insert": "inserted", "replace": "inserted", "update": "updated", "delete": "deleted", "merge": "merged"}
_SCHEMA = {"create": "created", "drop": "dropped", "truncate": "truncated", "refresh": "refreshed"}
_SCHEMA |= dict.fromkeys(("alter", "grant", "revoke", "comment", "reassign", "import"), "altered")
_BEFORE_A_TABLE = frozenset(
    {"or", "rollback", "abort", "replace", "fail", "ignore", "into", "from", "only", "low_priority", "high_priority"}
)
_OBJECTS = frozenset({"table", "index", "view", "trigger", "sequence", "schema", "function", "type", "extension"})
_BEFORE_AN_OBJECT = frozenset({"if", "not", "exists", "concurrently", "only"})
_UNLESS = frozenset({"conflict", "ignore", "duplicate"})
_FILTERS = frozenset({"where", "join", "having", "limit", "offset", "fetch", "except", "intersect"})
_TEMPORARY = frozenset({"temp", "temporary"})
_QUERIES = ("select", "values", "table", "(")
_MYSQL_READS = frozenset({"begin", "desc", "describe", "explain", "lock", "show", "unlock", "use"})
SERVER_WORDS = frozenset({"global", "persist", "persist_only", "password", "role", "replica", "slave"})
"""With these, MySQL's SET and START change the server or its accounts."""


def parse(sql: str, dialect: Dialect = Dialect.POSTGRES) -> tuple[SqlStatement, ...]:
    """Past `MAX_LENGTH`, nothing is read, and whatever statements follow stand as one that is opaque."""
    if len(sql) <= _MAX_CACHED_LENGTH:
        return _cached(sql, dialect)
    statements = _parse(sql[:MAX_LENGTH], dialect)
    return (*statements, SqlStatement(Kind.OPAQUE)) if ";" in sql[MAX_LENGTH:].rstrip("; \t\r\n") else statements


def _parse(sql: str, dialect: Dialect) -> tuple[SqlStatement, ...]:
    statements = []
    for text, words in split(sql, dialect):
        statement = _control(words) or _statement(words, dialect)
        statements.append(replace(statement, text=text) if statement.kind is Kind.SCHEMA else statement)
    return tuple(statements)


_cached = lru_cache(maxsize=512)(_parse)


def _control(words: list[str]) -> SqlStatement | None:
    verb, last = words[0], (words[-1].removeprefix('"').lower(),)
    if verb in ("commit", "end"):
        return SqlStatement(Kind.OPAQUE if "prepared" in words else Kind.COMMIT)
    if verb in ("rollback", "abort"):
        return SqlStatement(Kind.ROLLBACK_TO, last) if "to" in words else SqlStatement(Kind.ROLLBACK)
    if verb in ("savepoint", "release"):
        return SqlStatement(Kind[verb.upper()], last)
    return SqlStatement(Kind.PREPARE) if words[:2] == ["prepare", "transaction"] else None


def _statement(words: list[str], dialect: Dialect) -> SqlStatement:
    verb = words[0]
    if verb in _ROWS:
        return _rows(words)
    if verb in _SCHEMA:
        return _schema(words)
    if verb == "with":
        return _with(words, dialect)
    if dialect is Dialect.SQLITE:
        return SqlStatement(Kind.READ)
    if verb in _QUERIES:
        return _query(words, dialect)
    return _other_in_mysql(words) if dialect is Dialect.MYSQL else _other(words)


def _other_in_mysql(words: list[str]) -> SqlStatement:
    verb = words[0]
    if verb == "load" and "table" in words:
        return SqlStatement(Kind.ROWS, name_at(words, words.index("table") + 1), "inserted", is_conditional=True)
    if verb == "rename":
        return SqlStatement(Kind.SCHEMA, name_at(words, 2), "altered")
    is_harmless = verb in _MYSQL_READS or (verb in ("set", "start") and SERVER_WORDS.isdisjoint(words))
    return SqlStatement(Kind.READ if is_harmless else Kind.OPAQUE)


def _other(words: list[str]) -> SqlStatement:
    verb = words[0]
    if verb == "copy" and words[1:2] != ["("] and "from" in words:
        return SqlStatement(Kind.ROWS, name_at(words, 1), "inserted", is_conditional=True)
    runs_a_write = verb in ("explain", "copy") and not _ROWS.keys().isdisjoint(words)
    if verb in ("call", "do", "execute", "notify") or (runs_a_write and (verb == "copy" or "analyze" in words)):
        return SqlStatement(Kind.OPAQUE)
    return SqlStatement(Kind.READ)


def _rows(words: list[str]) -> SqlStatement:
    name = name_at(words, _skip(words, 1, _BEFORE_A_TABLE))
    is_plain_insert = words[0] == "insert" and _UNLESS.isdisjoint(words) and _lists_its_rows(words)
    return SqlStatement(Kind.ROWS, name, _ROWS[words[0]], is_conditional=not is_plain_insert)


def _lists_its_rows(words: list[str]) -> bool:
    """Whether an INSERT has a row for certain: it has VALUES, or selects all of them, as SQLAlchemy's batches do."""
    if "select" not in words:
        return "values" in words
    sources = [words[index + 1 : index + 3] for index, word in enumerate(words) if word == "from"]
    return sources == [["(", "values"]] and _FILTERS.isdisjoint(words)


def _schema(words: list[str]) -> SqlStatement:
    start = next((index + 1 for index, word in enumerate(words[:6]) if word in _OBJECTS), 0)
    has_name = start or words[0] == "truncate"
    name = name_at(words, _skip(words, start or 1, _BEFORE_AN_OBJECT)) if has_name else ()
    is_temporary = not _TEMPORARY.isdisjoint(words[:start])
    is_conditional = "if" in words and "exists" in words
    if "index" in words[:start] and "on" in words and not is_conditional:
        return SqlStatement(
            Kind.SCHEMA, name_at(words, _skip(words, words.index("on") + 1, _BEFORE_AN_OBJECT)), "altered"
        )
    return SqlStatement(Kind.SCHEMA, name, _SCHEMA[words[0]], is_temporary, is_conditional)


def _query(words: list[str], dialect: Dialect) -> SqlStatement:
    if dialect is Dialect.DUCKDB:  # Its functions only read, but for those that pass SQL on to another database.
        return SqlStatement(Kind.OPAQUE if any(word.endswith("_execute") for word in words) else Kind.READ)
    if dialect is Dialect.MYSQL:  # INTO sets a variable, or writes a file on the server.
        may_write = "outfile" in words or "dumpfile" in words or calls_unknown_function(words)
        return SqlStatement(Kind.OPAQUE if may_write else Kind.READ)
    if "into" in words:
        start = words.index("into") + 1
        name = name_at(words, _skip(words, start, _TEMPORARY | {"unlogged", "table"}))
        return SqlStatement(Kind.SCHEMA, name, "created", not _TEMPORARY.isdisjoint(words[start : start + 1]))
    return SqlStatement(Kind.OPAQUE if calls_unknown_function(words) else Kind.READ)


def _with(words: list[str], dialect: Dialect) -> SqlStatement:
    depth, inner, main = 0, [], ["select"]
    for index, word in enumerate(words):
        depth += (word == "(") - (word == ")")
        if word in _ROWS and words[index - 1] == "(" and words[index - 2] in ("as", "materialized"):
            inner.append((words[index - 3], _rows(words[index:])))
        elif depth == 0 and words[index - 1] == ")" and (word in _ROWS or word in _QUERIES):
            main = words[index:]
            break
    if main[0] in _ROWS:
        return replace(_rows(main), hides_writes=bool(inner))
    if not inner:
        return SqlStatement(Kind.READ) if dialect is Dialect.SQLITE else _query(words, dialect)
    alias, write = inner[0]
    # A query that only lists what one write returned has that write's row count.
    lists_its_rows = len(inner) == 1 and "(" not in main and main[-2:] == ["from", alias]
    return write if lists_its_rows or not write.is_conditional else SqlStatement(Kind.OPAQUE)


def _skip(words: list[str], index: int, skipped: frozenset[str]) -> int:
    while index < len(words) and words[index] in skipped:
        index += 1
    return index
