"""APSW is not followed, so a statement that may write is a gap."""

from importlib import import_module

from effectspan.observers.patching import Patches
from effectspan.observers.sql.unsupported import leave_gaps


def install(patches: Patches) -> None:
    apsw = import_module("apsw")
    for kind in (apsw.Connection, apsw.Cursor):
        leave_gaps(patches, "apsw", kind, ("execute", "executemany"))
