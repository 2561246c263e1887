"""pyodbc is not followed, so a statement that may write is a gap."""

from importlib import import_module

from effectspan.observers.patching import Patches
from effectspan.observers.sql.unsupported import leave_gaps


def install(patches: Patches) -> None:
    pyodbc = import_module("pyodbc")
    for kind in (pyodbc.Connection, pyodbc.Cursor):
        leave_gaps(patches, "pyodbc", kind, ("execute", "executemany"))
