"""One tool call of a framework's agent."""

import sys
from collections.abc import Container, Iterable
from functools import partial
from types import FrameType
from typing import Self

from opentelemetry import trace

from effectspan.integrations import agent_runs, endings
from effectspan.integrations.supported import FRAMEWORKS, distrusted, unproven
from effectspan.interruptions import package_of
from effectspan.model.values import FinishReason, GapCause
from effectspan.observers.state.handed import HandedState
from effectspan.runs.invocation import Invocation
from effectspan.runs.recorder import Recorder, current_recorder
from effectspan.runs.tool_recorder import ToolRecorder
from effectspan.telemetry import attaching, framework_spans, providers

REMOTE_READERS = frozenset({"file_search", "tool_search", "url_context", "web_fetch", "web_search", "x_search"})
"""The tools that model providers run, and that only read."""

# What calls a tool's body, apart from the frameworks' own packages.
_CALLERS = frozenset(
    {"asyncio", "anyio", "concurrent", "threading", "pydantic", "langchain_core", "fastmcp", "google"}
    | {framework.import_name.partition(".")[0] for framework in FRAMEWORKS.values()}
)


class _HookedRecorder(ToolRecorder):
    """The recorder of a call that a framework's hook announced."""

    def is_call_of(self, name: str) -> bool:
        """A framework may know the function by another name. A helper that the tool calls is a call of its own."""
        frame: FrameType | None = sys._getframe(1)
        while frame and package_of(frame) == "effectspan":
            frame = frame.f_back
        return name == self.name or frame is None or package_of(frame) in _CALLERS


class HandedCall(Invocation):
    """A call of code that a framework hands some of the application's objects to. Changing those is work."""

    _handed: HandedState | None = None

    def is_handed(self, left_out: Container[str] = (), **places: object) -> Self:
        """Call it before the tool runs. Each keyword is the framework's word for an object, such as `deps`."""
        if places := {place: each for place, each in places.items() if each is not None}:
            with agent_runs.guarded("reading what a tool is handed", self.recorder):
                self._handed = HandedState(self.recorder.operation, places, left_out)
        return self

    def end(self, error: BaseException | None) -> None:
        self._compare_handed(failed=error is not None)
        super().end(error)

    def _compare_handed(self, *, failed: bool) -> None:
        if self._handed:
            with agent_runs.guarded("reading what a tool is handed", self.recorder):
                self._handed.settle(failed=failed)


class ToolCall(HandedCall):
    """What only a framework knows of one of its tool calls.

    Make it where the call begins: the current work becomes its parent, and it counts as open until `end`.
    """

    recorder: _HookedRecorder

    def __init__(
        self,
        framework: str,
        name: str,
        arguments: Iterable[object] = (),
        *,
        read_only: bool = False,
        native: bool = False,
        outside: trace.Span | bool = True,
        parent: Recorder | None = None,
        tool: object = None,
    ) -> None:
        """`read_only` and `tool` are as for `ToolRecorder`, and the rest as for `AgentRun`."""
        attaching.attach(providers.tracer_provider())
        super().__init__(_HookedRecorder(name, None, arguments, parent=parent, read_only=read_only, tool=tool))
        self.recorder.operation.attach(ToolCall, self)
        self.reason: FinishReason | None = None
        self.really_ran = True
        """Unset it for a call that was denied. Like one that pauses, it is then not counted."""
        unproven.pop(framework, None)
        if why := distrusted.get(framework):
            self.recorder.operation.note_gap(why)
            agent_runs.distrust(self.recorder, why)
        run = agent_runs.running(framework, self.recorder.parent)
        expected = native or (run.is_traced if run else bool(framework_spans.instrumentations(framework)))
        framework_spans.find(
            self.recorder.handle, partial(framework_spans.is_tool_call, name), expected=expected, outside=outside
        )

    def ended(self, reason: FinishReason) -> None:
        """For an ending that is no exception here, such as an error that the framework turned into a result."""
        self.reason = reason

    def ran_remotely(self) -> None:
        self.recorder.operation.add_gap(GapCause.NO_REPORT, "ran remotely, and sent no report")

    def end(self, error: BaseException | None) -> None:
        reason = endings.ending(self.reason, error)
        self._compare_handed(failed=reason is not FinishReason.SUCCESS)
        if self.recorder.operation.is_open and (reason is FinishReason.PAUSED or not self.really_ran):
            self.recorder.uncount()
        self.recorder.finish(reason, endings.failure(reason, error))


def calling(name: str | None = None) -> ToolCall | None:
    """The hooked tool call that this code is directly part of, if it has this name. One call may pass several hooks."""
    work = current_recorder()
    return work.operation.find(ToolCall) if work and name in (None, work.name) else None
