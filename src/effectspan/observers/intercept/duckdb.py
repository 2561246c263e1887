"""DuckDB is not followed, so a statement on a connection that may write is a gap."""

from importlib import import_module

from effectspan.observers.patching import Patches
from effectspan.observers.sql.unsupported import leave_gaps


def install(patches: Patches) -> None:
    methods = ("execute", "executemany", "sql", "query", "append")
    leave_gaps(patches, "duckdb", import_module("duckdb").DuckDBPyConnection, methods)
