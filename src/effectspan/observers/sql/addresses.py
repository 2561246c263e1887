"""The URIs of databases and of what they hold. None has a user, a password or an option in it."""

from urllib.parse import quote

from effectspan.observers.files.paths import file_uri

_LOOPBACK = ("", "127.0.0.1", "::1")


def sqlite_uri(path: str) -> str:
    return "sqlite" + file_uri(path).removeprefix("file")


def postgres_uri(host: str, port: int, database: str) -> str:
    """Every way to reach this machine is spelled alike, so that a check and an observer agree."""
    host = "localhost" if host in _LOOPBACK or host.startswith(("/", "@")) else host.lower()
    return f"postgresql://{f'[{host}]' if ':' in host else host}:{port}/{quote(database, safe='')}"


def object_uri(database: str, name: tuple[str, ...]) -> str:
    return f"{database}#{quote('.'.join(name))}" if name else database


def database_of(uri: str) -> str:
    return uri.partition("#")[0]


def file_of(uri: str) -> str | None:
    """The URI of the file that holds a SQLite object."""
    return "file" + database_of(uri).removeprefix("sqlite") if uri.startswith("sqlite:") else None
