"""Clients that do their I/O in C, out of the socket observer's sight. Using one to write leaves a gap."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from effectspan.observers import activity
from effectspan.observers.patching import Patches
from effectspan.observers.sealed import wrap_method
from effectspan.observers.sql.noting import noting
from effectspan.observers.sql.statements import parse


def leave_gaps(patches: Patches, client: str, kind: type, methods: Iterable[str]) -> None:
    """A method that the installed version lacks is passed over."""
    for name in methods:
        if name in vars(kind):
            wrap_method(patches, kind, name, partial(_using, client))


def _using(client: str, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if call := activity.current_call():
        with noting(client):
            if not (args[1:] and _only_reads(args[1])):
                call.add_gap(f"used {client}, whose changes can't be seen")
    return method(*args, **kwargs)


def _only_reads(sql: object) -> bool:
    if not isinstance(sql, str) or not sql.lstrip().lower().startswith(("select", "with", "show")):
        return False
    return not any(statement.may_write for statement in parse(sql))
