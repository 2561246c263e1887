"""Which run or tool call the current code is working for.

This is the seam for in-process observers. One asks for `current_call()`, and reports to it with `add_effect` or
`add_gap`. It wraps I/O that it has accounted for in `muted()`, so that observers further down don't report it again.
"""

import os
import sys
import time
from collections.abc import Callable
from contextvars import ContextVar, Token
from types import FrameType
from typing import TYPE_CHECKING, Any

from effectspan.context import generators
from effectspan.model.effects import Effect
from effectspan.parsing.routes import Route

if TYPE_CHECKING:
    from effectspan.observers.commands.receipt import Receipt
    from effectspan.observers.files.writes import Writes

_MAX_GAPS = 64
_MAX_RECEIPTS = 10_000

active: ContextVar["Operation | None"] = ContextVar("effectspan.operation", default=None)
_muted: ContextVar[bool] = ContextVar("effectspan.muted", default=False)

open_operations: set["Operation"] = set()
"""Copy it before iterating: other threads change it."""


class Operation:
    """A run or a tool call, and what in-process observers have reported of it and its descendants."""

    def __init__(self, name: str, parent: "Operation | None", *, is_tool: bool, owner: Any = None) -> None:
        self.name = name
        self.is_tool = is_tool
        self.ancestors: tuple[Operation, ...] = (parent, *parent.ancestors) if parent else ()
        """The ancestors, nearest first."""
        self.owner = owner
        """Whatever opened this operation. Observers don't look into it."""
        self.reads: bool | None = None
        """True for a read tool, False for a write tool, and None for an undeclared one."""
        self.read_routes: tuple[Route, ...] = ()
        self.write_routes: tuple[Route, ...] = ()
        self.effects: list[Effect] = []
        self.gaps: list[str] = []
        self.receipts: list[Receipt] = []
        self.misses_commands = False
        """Whether a command may have run that has no receipt."""
        self.did_io = False
        """Whether a run's own code, outside any tool call, wrote a file, started a process or used the network."""
        self.may_be_served_by_others = False
        """Whether it has handed work to a worker that has another run's context."""
        self.writes: Writes | None = None
        self.started = time.time_ns()
        self.is_open = True
        open_operations.add(self)

    def close(self) -> None:
        """Stop collecting. A task that outlives its tool call goes on reporting to the ancestors."""
        self.is_open = False
        open_operations.discard(self)
        generators.open_in.pop(self, None)

    def open_ancestry(self) -> list["Operation"]:
        """This operation and its ancestors, as far as they are still open."""
        return [operation for operation in (self, *self.ancestors) if operation.is_open]

    def is_related_to(self, other: "Operation") -> bool:
        return self is other or other in self.ancestors or self in other.ancestors

    def add_effect(self, effect: Effect) -> None:
        for operation in self.open_ancestry():
            operation.effects.append(effect)

    def add_receipt(self, receipt: "Receipt") -> None:
        for operation in self.open_ancestry():
            if len(operation.receipts) < _MAX_RECEIPTS:
                operation.receipts.append(receipt)
            else:
                operation.misses_commands = True

    def add_gap(self, what_it_did: str, *, has_receipt: bool = False) -> None:
        """Note something that we can't account for, such as "started a subprocess". A read tool leaves no gap."""
        for operation in self.open_ancestry():
            if operation.reads:
                return
            operation.note_gap(f"{self.name} {what_it_did}", has_receipt=has_receipt)

    def note_gap(self, gap: str, *, has_receipt: bool = False) -> None:
        self.misses_commands |= not has_receipt
        if len(self.gaps) < _MAX_GAPS and gap not in self.gaps:
            self.gaps.append(gap)


def current(*, for_a_new_run: bool = False) -> Operation | None:
    """The innermost operation of this context that is still open."""
    operation = active.get()
    if operation is not None and not operation.is_open:
        operation = next(iter(operation.open_ancestry()), None)
    return generators.corrected(operation, for_a_new_run=for_a_new_run) if generators.open_in else operation


def current_call() -> Operation | None:
    """The tool call that this code works for. None outside tool calls, and in logging, telemetry and our own I/O."""
    operation = active.get()
    if operation is None or _muted.get():
        return None
    if not operation.is_tool:
        operation.did_io = operation.did_io or not is_bookkeeping()
        return None
    return operation if operation.open_ancestry() and not is_bookkeeping() else None


def is_bookkeeping() -> bool:
    """Whether this code is muted, or is a log handler or an exporter."""
    if _muted.get():
        return True
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        module = frame.f_globals.get("__name__")
        if isinstance(module, str) and (module == "logging" or module.startswith("opentelemetry.exporter.")):
            return True
        frame = frame.f_back
    return False


def is_muted() -> bool:
    return _muted.get()


class muted:  # noqa: N801 (used like a function, as contextlib's classes are)
    """Hide a block's I/O from in-process observers."""

    __slots__ = ("_token",)
    _token: Token[bool]

    def __enter__(self) -> None:
        self._token = _muted.set(True)

    def __exit__(self, *_: object) -> None:
        try:  # noqa: SIM105 (this is on every tool call's path)
            _muted.reset(self._token)
        except ValueError:
            pass  # An abandoned coroutine is being closed from another context, which we never changed.


def after_fork_in_child(callback: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=callback)


def _disown() -> None:
    """The parent's runs are the parent's to judge."""
    for operation in list(open_operations):
        operation.close()


after_fork_in_child(_disown)
