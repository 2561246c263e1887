"""The tree of open runs and tool calls, and what in-process observers report to it.

An observer asks for `current_call()`, and reports to it with `add_effect` or `add_gap`. It wraps I/O that it has
accounted for in `muted()`, so that observers further down don't report it again.
"""

import sys
from collections.abc import Callable
from contextvars import ContextVar, Token
from types import FrameType
from typing import Any, TypeVar

from effectspan import clock
from effectspan.context.generators import GeneratorRuns
from effectspan.context.imports import current_task
from effectspan.interruptions import pass_on
from effectspan.model.access import ToolAccess
from effectspan.model.effects import Effect
from effectspan.model.gaps import Gap, Reach
from effectspan.model.values import GapCause
from effectspan.model.warnings import RunWarning
from effectspan.parsing.routes import Route
from effectspan.runtime import runtime

State = TypeVar("State")

_MAX_GAPS = 64
_AROUND_A_BODY = ("effectspan.runs.", "effectspan.integrations.")
_MAX_WARNINGS = 64

_entered: ContextVar["Operation | None"] = ContextVar("effectspan.operation", default=None)
relay: ContextVar["Callable[[Operation | None], Operation | None] | None"] = ContextVar(
    "effectspan.relay", default=None
)
"""For work that no block of ours surrounds: takes the operation that the context entered, and gives the real one."""
_muted: ContextVar[bool] = ContextVar("effectspan.muted", default=False)


class _Active:
    """This context's operation. It is used like a context variable, and heeds the relay."""

    set, reset = _entered.set, _entered.reset

    def get(self) -> "Operation | None":
        operation, redirect = _entered.get(), relay.get()
        return operation if redirect is None else redirect(operation)


active = _Active()
entered = _entered.get
"""The operation whose block this context is in, before the relay has its say."""


def _disown(inherited: set["Operation"]) -> None:
    """The parent's runs are the parent's to judge."""
    for operation in list(inherited):
        operation.close()


open_operations = runtime.add("open operations", set["Operation"](), after_fork=_disown)
"""Copy it before iterating: other threads change it."""
generator_runs = runtime.add("runs inside generators", GeneratorRuns["Operation"]())


class Warnings(list[RunWarning]):
    """The warnings that were reported while an operation was open."""


class Operation:
    """A run or a tool call, and what in-process observers have reported of it and its descendants."""

    has_queued_work = False
    """Whether one of its tool calls put something on a queue, for a worker that may outlast the call."""
    serves_others = False
    """Whether a worker with its context has been given another run's work."""
    has_state = False
    """Whether a package has begun to keep `state` for it."""
    parent_of_new_run: "Callable[[], Operation | None] | None" = None
    """Set on one that may be over without our knowing, and so can't simply adopt a run that starts here."""

    def __init__(self, name: str, parent: "Operation | None", *, is_tool: bool, recorder: Any = None) -> None:
        self.name = name
        self.is_tool = is_tool
        self.ancestors: tuple[Operation, ...] = (parent, *parent.ancestors) if parent else ()
        """The ancestors, nearest first."""
        self.recorder = recorder
        """The recorder that opened this operation. Observers don't look into it."""
        self.access = ToolAccess.UNDECLARED
        self.read_routes: tuple[Route, ...] = ()
        self.write_routes: tuple[Route, ...] = ()
        self.effects: list[Effect] = []
        self.gaps: list[Gap] = []
        self.misses_commands = False
        """Whether a command may have run that has no receipt."""
        self.did_io = False
        """Whether its own code, outside the tool calls in it, wrote a file, started a process or used the network."""
        self.may_be_served_by_others = False
        """Whether it has handed work to a worker that has another run's context."""
        self.started = clock.time_ns()
        self.is_open = True
        self._states: dict[type, Any] = {}
        if recorder is None:
            self.announce()

    def announce(self) -> None:
        """List it as open. A recorder does so as it starts, so that an exception before then leaves nothing behind."""
        open_operations.add(self)

    @property
    def root(self) -> "Operation":
        """The outermost run, or the call itself if it is in none."""
        return self.ancestors[-1] if self.ancestors else self

    @property
    def only_reads(self) -> bool:
        return self.access is ToolAccess.READ

    def state(self, kind: type[State]) -> State:
        """What a package keeps for this operation, by its type. It is made with no arguments at the first use."""
        found: State | None = self._states.get(kind)
        if found is None:
            self.has_state = True
            found = self._states.setdefault(kind, kind())
        return found

    def find(self, kind: type[State]) -> State | None:
        """The same as `state`, or None if there is none yet."""
        return self._states.get(kind)

    def attach(self, kind: type[State], state: State) -> None:
        self._states[kind] = state

    def close(self) -> None:
        """Stop collecting. A task that outlives its tool call goes on reporting to the ancestors."""
        self.is_open = False
        open_operations.discard(self)
        generator_runs.pop(self, None)

    def open_ancestry(self) -> list["Operation"]:
        """This operation and its ancestors, as far as they are still open."""
        return [operation for operation in (self, *self.ancestors) if operation.is_open]

    def is_related_to(self, other: "Operation") -> bool:
        return self is other or other in self.ancestors or self in other.ancestors

    def may_be_a_shared_worker(self) -> bool:
        """Whether code with this tool call's context may be working for another run. If so, each gets a gap.

        A task or thread keeps the context of the call that happened to start it, whoever it serves afterwards.
        """
        is_alone = len(open_operations) <= len(self.ancestors) + 1
        if self.is_open and not self.serves_others and (is_alone or not _is_in_a_detached_task()):
            return False
        calls = (each for each in tuple(open_operations) if each.is_tool and not each.only_reads)
        others = [each for each in calls if not each.is_related_to(self.root)]
        for each in (self, *others) if others else ():
            each.add_gap(GapCause.OVERLAP, "overlapped the work of a task or thread that may serve several runs")
        return bool(others)

    def miss_commands(self) -> None:
        """Note that a command may have run with no receipt."""
        for operation in self.open_ancestry():
            operation.misses_commands = True

    def add_effect(self, effect: Effect) -> None:
        for operation in self.open_ancestry():
            operation.effects.append(effect)

    def add_warning(self, warning: RunWarning) -> None:
        for operation in self.open_ancestry():
            if len(listed := operation.state(Warnings)) < _MAX_WARNINGS:
                listed.append(warning)

    def add_gap(self, cause: GapCause, what_it_did: str, *, has_receipt: bool = False) -> None:
        """Report something that we can't account for, such as "started a subprocess". A read tool leaves no gap."""
        gap = Gap(cause, what_it_did).about(self.name)
        for operation in self.open_ancestry():
            if operation.only_reads:
                return
            operation.note_gap(gap, has_receipt=has_receipt)

    def note_gap(self, gap: Gap, *, has_receipt: bool = False) -> None:
        """List a gap for this operation alone. Unless it `has_receipt`, it may also hide a command."""
        is_wide = gap.reach > Reach.TOOL_CALLS
        self.misses_commands |= not (has_receipt or is_wide)
        if (is_wide or len(self.gaps) < _MAX_GAPS) and gap not in self.gaps:
            self.gaps.append(gap)

    def gaps_reaching(self, reach: Reach) -> list[Gap]:
        return [gap for gap in self.gaps if gap.reach >= reach]


def current(*, for_a_new_run: bool = False) -> Operation | None:
    """The innermost operation of this context that is still open."""
    operation = active.get()
    if operation is not None and not operation.is_open:
        operation = next(iter(operation.open_ancestry()), None)
    if for_a_new_run and operation and operation.parent_of_new_run:
        operation = operation.parent_of_new_run()
    return _corrected(operation, for_a_new_run) if generator_runs else operation


def _corrected(current: Operation | None, for_a_new_run: bool) -> Operation | None:
    """A tool call outside every such generator stays with the context: a fixture or a dependency may have yielded."""
    if running := generator_runs.on_the_stack():
        return current if current and (current is running or running in current.ancestors) else running
    while for_a_new_run and current and generator_runs.is_suspended_here(current):
        current = next(iter(current.open_ancestry()[1:]), None)
    return current


def current_call() -> Operation | None:
    """The tool call that this code works for. None outside tool calls, and in logging, telemetry and our own I/O."""
    operation = active.get()
    if operation is None or _muted.get():
        return None
    if not operation.is_tool:
        operation.did_io = operation.did_io or not is_bookkeeping()
        return None
    if not operation.open_ancestry() or is_bookkeeping() or operation.may_be_a_shared_worker():
        return None
    operation.did_io = True
    return operation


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


def _is_in_a_detached_task() -> bool:
    """Whether this is an asyncio task that nobody waits for, and that is not the body of a run or a tool call."""
    task = current_task()
    if task is None or getattr(task, "_callbacks", True):
        return False
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not str(frame.f_globals.get("__name__")).startswith(_AROUND_A_BODY):
        if frame.f_globals.get("__name__") == "asyncio.events":  # The task's own frames end here.
            return True
        frame = frame.f_back
    return frame is None


def is_disowned() -> bool:
    """Whether this code was put outside every run on purpose, as a protocol's transport is."""
    return _entered.get(False) is None


def is_muted() -> bool:
    return _muted.get()


def unmute() -> None:
    """A signal's exception can strike between the steps of `muted`, and would leave later runs blind."""
    _muted.set(False)


class muted:  # noqa: N801 (used like a function, as contextlib's classes are)
    """Hide a block's I/O from in-process observers."""

    __slots__ = ("_token",)
    _token: Token[bool]

    def __enter__(self) -> None:
        self._token = _muted.set(True)

    def __exit__(self, *_: object) -> None:
        try:
            _muted.reset(self._token)
        except ValueError:
            pass_on()  # An abandoned coroutine is being closed from another context, which we never changed.
