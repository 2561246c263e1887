"""What a run and a tool call have in common: an operation, a span, and a verdict to publish."""

import time
from typing import Any

from effectspan import faked_files
from effectspan.context import displacement, operations
from effectspan.context.operations import Operation
from effectspan.faults import Guard, contain
from effectspan.interruptions import pass_on
from effectspan.model import attributes as attr
from effectspan.model.facts import AttributeValue
from effectspan.model.text import printable
from effectspan.model.values import FinishReason
from effectspan.observers import libraries
from effectspan.settings import settings
from effectspan.store.folder import Store
from effectspan.telemetry.span_handle import SpanHandle

Tokens = tuple[Any, Any]


def finish_reason_of(error: BaseException | None) -> FinishReason:
    """How work ended that raised `error`, or that returned."""
    if error is None or (isinstance(error, SystemExit) and error.code in (None, 0)):
        return FinishReason.SUCCESS
    return FinishReason.ERROR if isinstance(error, Exception | SystemExit) else FinishReason.CANCELLED


def current_recorder() -> "Recorder | None":
    """The recorder of the innermost run or tool call that this code works for."""
    current = operations.current()
    return current.recorder if current else None


class Recorder:
    """Records one run or tool call.

    The life cycle is `start()`, then `activate()` and `deactivate()` around the agent's code, then `finish()`. None of
    these raises. To enrich a framework's span and not make one, tell `handle` before `start()`.
    """

    def __init__(self, name: str, *, is_tool: bool, parent: "Recorder | None") -> None:
        self.name = printable(name)
        self.parent = parent
        self.attributes: dict[str, AttributeValue] = {}
        """The span's attributes by full name. They are complete once it has finished."""
        self.store: Store | None = parent.store if parent else None
        self.operation: Operation = Operation(
            self.name, parent.operation if parent else None, is_tool=is_tool, recorder=self
        )
        self.handle: SpanHandle = SpanHandle(
            self.name, time.time_ns(), self.attributes, parent.handle if parent else None
        )
        self.operation.attach(SpanHandle, self.handle)

    @property
    def is_slow(self) -> bool:
        """Whether `start` and `finish` may scan or run checks, and so must be kept off an event loop."""
        return False

    def start(self) -> None:
        raise NotImplementedError

    def finish(self, reason: FinishReason | None, error: BaseException | None = None) -> None:
        raise NotImplementedError

    def activate(self) -> Tokens:
        """Make this the current work, until `deactivate` is given the result."""
        return operations.active.set(self.operation), self.handle.attach()

    def deactivate(self, tokens: Tokens) -> None:
        try:
            operations.active.reset(tokens[0])
        except ValueError:
            pass_on()
            return  # An abandoned generator is being closed from another context, which we never changed.
        if tokens[1] is not None:
            self.handle.detach(tokens[1])

    def _open(self, *, joins_traceparent: bool) -> None:
        """Start observing in this process, and start the span with the attributes so far."""
        self.operation.announce()
        try:
            if not settings.is_command_line:  # There, every agent is another process.
                libraries.install()
            if self.parent is None or not self.operation.is_tool:
                displacement.check(starting=self.operation)
            if self.parent is None and not faked_files.are_in_use():
                self.store = settings.chosen_store()
            self.handle.start(joins_traceparent=joins_traceparent)
        except Exception as fault:
            contain("starting a span", fault)

    def _publish(self, facts: dict[str, AttributeValue], error: BaseException | None) -> None:
        """Store the facts and write them on the span. The store comes first, so that no exporter can lose the run."""
        if self.handle.awaited:
            self.handle.stop_waiting()
        if error is not None and finish_reason_of(error) is FinishReason.ERROR:
            facts[attr.ERROR_TYPE] = type(error).__qualname__
        self.attributes |= facts
        if self.store:
            with Guard(f"writing to the store in {self.store.folder}"):
                self.store.append(self.handle.record())
        self.handle.end(facts)
