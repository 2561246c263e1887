"""The URIs of databases and of what they hold. None has a user, a password or an option in it."""

from urllib.parse import quote

from effectspan.observers.files.paths import file_uri

_LOOPBACK = ("", "127.0.0.1", "::1")


def sqlite_uri(path: str) -> str:
    return "sqlite" + file_uri(path).removeprefix("file")


def duckdb_uri(path: str) -> str:
    return "duckdb" + file_uri(path).removeprefix("file")


def postgres_uri(host: str, port: int, database: str) -> str:
    return server_uri("postgresql", host, port, database)


def server_uri(scheme: str, host: str, port: int, database: str) -> str:
    """Every way to reach this machine is spelled alike, so that a check and an observer agree."""
    host = "localhost" if host in _LOOPBACK or host.startswith(("/", "@")) else host.lower()
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/{quote(database, safe='')}"


def object_uri(database: str, name: tuple[str, ...]) -> str:
    return f"{database}#{quote('.'.join(name))}" if name else database


def database_of(uri: str) -> str:
    return uri.partition("#")[0]


def file_of(uri: str) -> str | None:
    """The URI of the file that holds an object of SQLite or DuckDB."""
    scheme, _, rest = database_of(uri).partition(":")
    return f"file:{rest}" if scheme in ("sqlite", "duckdb") else None
