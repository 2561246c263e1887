"""mysqlclient is not followed, so a statement that may write is a gap."""
# ruff: noqa: N999 (named after the module that it patches)

from importlib import import_module

from effectspan.observers.patching import Patches
from effectspan.observers.sql.unsupported import leave_gaps


def install(patches: Patches) -> None:
    # Every cursor sends its statements through this method.
    leave_gaps(patches, "MySQLdb", import_module("MySQLdb.connections").Connection, ("query",))
