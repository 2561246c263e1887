"""One tool call of the Claude program. Its hooks say when it runs, and the evidence is read from the world."""

import os
from collections.abc import Mapping

from effectspan.integrations.coding_agents import tools as built_in
from effectspan.integrations.coding_agents.tools import Event
from effectspan.integrations.frameworks.claude_agent_sdk import spans
from effectspan.integrations.frameworks.mcp.request import McpRequest
from effectspan.integrations.tool_calls import ToolCall
from effectspan.model.values import FinishReason, GapCause
from effectspan.observers.commands.receipt import add_receipt
from effectspan.observers.files import writes
from effectspan.observers.files.paths import resolve
from effectspan.runs.recorder import Recorder
from effectspan.runs.wrapping import within

FRAMEWORK = "claude_agent_sdk"
MCP_PREFIX = "mcp__"
FINAL_ANSWER = "StructuredOutput"
_PATH_ARGUMENTS = {"Write": "file_path", "Edit": "file_path", "MultiEdit": "file_path", "NotebookEdit": "notebook_path"}
_SUB_AGENTS = ("Agent", "Task")
_UNSEEN = "ran in the Claude program, and what it changed can't be seen without `watch`"


def only_reads(tool: str) -> bool:
    """A sub-agent's calls are inside its own, and their gaps must get past it."""
    return built_in.only_reads(tool) and tool not in _SUB_AGENTS


class ToolUse(ToolCall):
    def __init__(self, event: Event, parent: Recorder, *, read_only: bool, is_local: bool) -> None:
        """`event` is the input of PreToolUse. `is_local` says that the program sees the files that we see."""
        self.name, self._id = event["tool_name"], event["tool_use_id"]
        self._path = _path(event) if is_local else None
        self._receipt = built_in.receipt_for(event)
        span = spans.of_tool_call(self._id)
        super().__init__(FRAMEWORK, self.name, read_only=read_only, outside=span or False, parent=parent)
        self.request = McpRequest(self.name, self.recorder)
        self._has_returned = False
        self._write: writes.FileWrite | None = None

    def take_before_image(self) -> None:
        if self._path:
            with within(self):
                self._write = writes.before_write([self._path])

    def ran(self, event: Event) -> None:
        """`event` is the input of PostToolUse or PostToolUseFailure. The program waits, so nothing else has moved."""
        self._has_returned = True
        failed = event["hook_event_name"] != "PostToolUse"
        if failed:
            self.ended(FinishReason.CANCELLED if event.get("is_interrupt") else FinishReason.ERROR)
        if self.name in _PATH_ARGUMENTS:
            if self._write:
                self._write.succeeded()
            # A hook may have redirected it, or the program may have files of its own, as in a container.
            if not self._path or self._path != _path(event) or not (failed or os.path.exists(self._path)):
                self.recorder.operation.add_gap(GapCause.UNSEEN_WRITE, "wrote a file that can't be read back")
        elif self.name in _SUB_AGENTS:
            if event["tool_input"].get("isolation"):
                self.recorder.operation.add_gap(GapCause.REMOTE_WORK, "ran a sub-agent in isolation")
        elif not self.name.startswith(MCP_PREFIX):
            if self._receipt:
                built_in.conclude(self._receipt, event, failed=failed)
                add_receipt(self.recorder.operation, self._receipt)
            self.recorder.operation.add_gap(GapCause.UNSEEN_WRITE, _UNSEEN, has_receipt=self._receipt is not None)

    def answered(self, message: Event) -> None:
        """`message` gives the model the result, after the hooks. A denied or interrupted call gets only this."""
        if not self._has_returned:
            notes: Event = next(
                (each for each in message.get("tool_result_meta", ()) if each.get("id") == self._id), {}
            )
            denied = "non_execution_kind" in notes and notes.get("call_ended") != "stopped_during_run"
            self.never_returned(FinishReason.REFUSED if denied else FinishReason.CANCELLED)
        elif self.name.startswith(MCP_PREFIX):
            result = message.get("tool_use_result")
            self.request.count(result.get("_meta") if isinstance(result, Mapping) else None, reads=False)

    def never_returned(self, reason: FinishReason) -> None:
        self.ended(reason)
        self.really_ran = reason is FinishReason.CANCELLED
        if self.really_ran:
            self.recorder.operation.add_gap(GapCause.INTERRUPTED, "was cut short")

    def find_span(self) -> None:
        """The instrumentation makes it when the application reads the message, which may be after our hook."""
        if self.recorder.handle.awaited and (span := spans.of_tool_call(self._id)):
            self.recorder.handle.adopt(span)


def _path(event: Event) -> str | None:
    path = event["tool_input"].get(_PATH_ARGUMENTS.get(event["tool_name"]))
    if not isinstance(path, str) or not path or "\0" in path:
        return None
    return resolve(os.path.join(event.get("cwd", ""), path))
