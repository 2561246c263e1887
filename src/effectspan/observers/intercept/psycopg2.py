"""psycopg2 is not followed, so a statement that may write is a gap."""

from importlib import import_module

from effectspan.observers.patching import Patches
from effectspan.observers.sql.unsupported import leave_gaps


def install(patches: Patches) -> None:
    methods = ("execute", "executemany", "callproc", "copy_from", "copy_expert")
    leave_gaps(patches, "psycopg2", import_module("psycopg2.extensions").cursor, methods)
