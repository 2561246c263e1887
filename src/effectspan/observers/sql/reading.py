"""Runs one query on a read-only connection of our own."""

import os
import re
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from math import ceil
from typing import Any

from effectspan import clock
from effectspan.interruptions import pass_on
from effectspan.model.errors import InputError, Unreadable
from effectspan.observers.files.paths import file_uri, resolve
from effectspan.observers.sql.addresses import postgres_uri, sqlite_uri

MAX_ROWS = 100_000

Parameters = Sequence[Any] | Mapping[str, Any]

_SCHEME = re.compile(r"([a-z][a-z0-9]*)(?:\+\w+)?://", re.IGNORECASE)
_KEYWORDS = re.compile(r"(^|\s)(host|hostaddr|dbname|service|user|password|port)\s*=")
_UNDEFINED_TABLE = "42P01"


@dataclass(frozen=True, slots=True)
class Result:
    database: str
    """Its URI."""
    columns: tuple[str, ...] = ()
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    exists: bool = True
    """False if the file or a table is not there."""


def database_at(address: str) -> "Sqlite | Postgres":
    """From a path, a URL as libpq or SQLAlchemy spells it, or libpq's keywords. Raises InputError."""
    scheme = _SCHEME.match(address)
    if scheme is None:
        return Postgres(address) if _KEYWORDS.search(address) else Sqlite(address)
    rest = address[scheme.end() :]
    if scheme[1].lower() == "sqlite":
        return Sqlite(rest.removeprefix("/").partition("?")[0])
    if scheme[1].lower() in ("postgres", "postgresql"):
        return Postgres(f"postgresql://{rest}")
    raise InputError(f"database must be SQLite or PostgreSQL, not {scheme[1]}")


class Sqlite:
    """SQLite keeps a file open while any connection of the process has a lock on it, so ours can't drop the host's."""

    def __init__(self, path: str) -> None:
        if path in ("", ":memory:") or "\0" in path:
            raise InputError("database must name a file, since the check opens a connection of its own")
        self._path = path

    def uri(self, cwd: str) -> str:
        return sqlite_uri(self._file(cwd))

    def read(self, sql: str, parameters: Parameters, cwd: str, timeout: float) -> Result:
        path, deadline = self._file(cwd), clock.monotonic() + timeout
        if not os.path.exists(path):
            return Result(self.uri(cwd), exists=False)
        try:
            with closing(sqlite3.connect(f"{file_uri(path)}?mode=ro", uri=True, timeout=timeout)) as connection:
                connection.text_factory = lambda data: data.decode(errors="surrogateescape")
                connection.set_progress_handler(lambda: clock.monotonic() > deadline, 10_000)
                cursor = connection.execute(sql, parameters)
                return Result(self.uri(cwd), tuple(each[0] for each in cursor.description or ()), _bounded(cursor))
        except sqlite3.Error as error:
            if str(error).startswith("no such table"):
                return Result(self.uri(cwd), exists=False)
            raise Unreadable(getattr(error, "sqlite_errorname", type(error).__name__)) from None

    def _file(self, cwd: str) -> str:
        return resolve(os.path.join(cwd, os.path.expanduser(self._path)))


class Postgres:
    def __init__(self, address: str) -> None:
        try:
            import psycopg
        except ImportError:
            raise InputError("a query on PostgreSQL needs psycopg: install effectspan[postgres]") from None
        try:
            self._settings: dict[str, Any] = psycopg.conninfo.conninfo_to_dict(address)
        except (psycopg.Error, ValueError):
            pass_on()
            raise InputError("database is not a valid PostgreSQL address") from None

    def uri(self, cwd: str) -> str:
        def setting(name: str, variable: str) -> str:
            return str(self._settings.get(name) or os.environ.get(variable, ""))

        host, port = setting("host", "PGHOST").split(",")[0], setting("port", "PGPORT").split(",")[0]
        database = setting("dbname", "PGDATABASE") or setting("user", "PGUSER")
        # A password with a bare @ or / in it spills into the other parts.
        if "@" in host[1:] + database or not (port.isdecimal() or not port):
            return "postgresql:"
        return postgres_uri(host, int(port or 5432), database)

    def read(self, sql: str, parameters: Parameters, cwd: str, timeout: float) -> Result:
        import psycopg

        settings: dict[str, Any] = {"connect_timeout": ceil(timeout), "application_name": "effectspan"}
        try:
            with closing(psycopg.connect(**settings | self._settings)) as connection:
                connection.read_only = True
                connection.execute(f"SET LOCAL statement_timeout = {ceil(timeout * 1000)}")
                cursor = connection.cursor()
                # A stream takes one statement only, and doesn't load more rows than we ask for.
                with closing(cursor.stream(sql, parameters or None)) as rows:  # type: ignore[type-var]
                    first = list(islice(rows, 1))
                    columns = tuple(each.name for each in cursor.description or ()) if first else ()
                    return Result(self.uri(cwd), columns, first + _bounded(rows))
        except psycopg.Error as error:
            if error.sqlstate == _UNDEFINED_TABLE:
                return Result(self.uri(cwd), exists=False)
            raise Unreadable(type(error).__name__) from None


def _bounded(rows: Iterable[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    found = list(islice(rows, MAX_ROWS + 1))
    if len(found) > MAX_ROWS:
        raise Unreadable(f"more than {MAX_ROWS:,} rows")
    return found
