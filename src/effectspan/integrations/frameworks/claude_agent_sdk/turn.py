"""One run of the Claude program: a prompt, and all that follows from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from opentelemetry import context, trace

from effectspan.claims.json_events import claude_ending
from effectspan.integrations import agent_runs
from effectspan.integrations.coding_agents.tools import Event
from effectspan.integrations.frameworks.claude_agent_sdk.tools import FINAL_ANSWER, FRAMEWORK, ToolUse, only_reads
from effectspan.integrations.frameworks.mcp.request import McpRequest, working_for
from effectspan.model.gaps import Gap, Reach
from effectspan.model.values import FinishReason, GapCause
from effectspan.runs.recorder import current_recorder
from effectspan.runs.run_recorder import enclosing_runs

_NAME = "claude"
_GOING_ON = Gap(
    GapCause.UNFINISHED_WORK,
    "Claude had not finished, since it had started a task in the background",
    reach=Reach.CHECKS,
)
_REJECTED_INPUT = "<tool_use_error>"


class Origin:
    """Where the application stood when it sent a prompt. The program's messages arrive in another task."""

    def __init__(self) -> None:
        self._recorder, self._context = current_recorder(), context.get_current()

    @contextmanager
    def resumed(self) -> Iterator[None]:
        with working_for(self._recorder), _attached(self._context):
            yield


@contextmanager
def _attached(chosen: context.Context) -> Iterator[None]:
    token = context.attach(chosen)
    try:
        yield
    finally:
        context.detach(token)


class ClaudeRun(agent_runs.AgentRun):
    def __init__(self, outside: trace.Span | bool = True) -> None:
        self.origin = Origin()
        super().__init__(FRAMEWORK, _NAME, outside=outside)
        self.protocol: Any = None
        self.prompt: object = None
        self.has_background_tasks = False
        self.ends_when_idle = False
        """More results may follow the first, as when the program answers the news of a background task."""
        self._open_calls: dict[str, ToolUse] = {}
        self._asked: dict[str, tuple[str, str | None]] = {}
        """For each call that the model asked for and no hook has announced: its tool, and its sub-agent's call."""

    def read(self, message: Event) -> None:
        kind = message.get("subtype") if message.get("type") == "system" else message.get("type")
        if kind == "init":
            self.reason = None
            self.offered_tools(message.get("tools") not in ([], [FINAL_ANSWER]))
        elif kind == "background_tasks_changed":
            self.has_background_tasks = bool(message.get("tasks"))
            self.ends_when_idle |= self.has_background_tasks
        elif kind == "assistant":
            for block in _blocks(message, "tool_use"):
                self._asked[block["id"]] = block["name"], message.get("parent_tool_use_id")
        elif kind == "user":
            for block in _blocks(message, "tool_result"):
                self._read_tool_result(block, message)
        elif kind == "result":
            self._read_result(message)

    def is_ended_by(self, message: Event) -> bool:
        if self.ends_when_idle:
            return message.get("state") == "idle" and self.reason is not None
        return message.get("type") == "result"

    def before_tool(self, event: Event, *, read_only: bool, is_local: bool) -> None:
        call_id = event["tool_use_id"]
        _, delegation = self._asked.pop(call_id, (None, None))
        if event["tool_name"] == FINAL_ANSWER or call_id in self._open_calls:
            return
        parent = self._open_calls.get(delegation or "", self).recorder
        with _attached(context.Context()):  # With no current span, a call's span goes under its parent's.
            call = self._open_calls[call_id] = ToolUse(event, parent, read_only=read_only, is_local=is_local)
            if self.is_traced and call.recorder.handle.span is None:
                call.recorder.handle.awaited = lambda _: False
            call.start()
        call.take_before_image()

    def after_tool(self, event: Event) -> None:
        if call := self._open_calls.get(event["tool_use_id"]):
            call.find_span()
            call.ran(event)

    def request_for(self, message: Event) -> McpRequest | None:
        """The call that a JSON-RPC message to an SDK MCP server belongs to."""
        params = message.get("params") if message.get("method") == "tools/call" else None
        call = params and self._open_calls.get((params.get("_meta") or {}).get("claudecode/toolUseId", ""))
        if not (params and call):
            return None
        call.find_span()
        call.request.tool = params["name"]
        request: McpRequest = call.request
        return request

    def before_end(self, error: BaseException | None) -> None:
        while self._open_calls:
            _, call = self._open_calls.popitem()
            call.never_returned(self.reason if self.reason is FinishReason.PAUSED else FinishReason.CANCELLED)
            call.end(None)
        for outer in enclosing_runs(self.recorder):
            outer.operation.gaps[:] = [gap for gap in outer.operation.gaps if gap != _GOING_ON]
        if self.has_background_tasks:
            self.missed_work(GapCause.UNFINISHED_WORK, "a task was still running in the background")

    def end(self, error: BaseException | None) -> None:
        if self.reason is None and error is None:
            error = EOFError("the Claude program ended without a result")
        super().end(error)

    def _read_tool_result(self, block: Event, message: Event) -> None:
        call_id = block["tool_use_id"]
        if call := self._open_calls.pop(call_id, None):
            try:
                call.answered(message)
            finally:
                call.end(None)
        elif call_id in self._asked:  # No hook ran: the input was invalid, or hooks are switched off.
            name, _ = self._asked.pop(call_id)
            if name != FINAL_ANSWER and not str(block.get("content")).startswith(_REJECTED_INPUT):
                self.used_remote_tool(name, read_only=only_reads(name))

    def _read_result(self, result: Event) -> None:
        ending, self.recorder.result = claude_ending(dict(result)), result
        self.in_conversation(result.get("session_id"), self.prompt)
        self.ended(ending.finish_reason, ending.message)
        if result.get("num_turns") == 0 and ending.finish_reason is FinishReason.SUCCESS:
            self.missed_work(
                GapCause.NOT_OBSERVED, "the model was not asked, as for a local command or a blocked prompt"
            )
        if (self.protocol._initialization_result or {}).get("resumes_deferred_tool") and not result.get("result_index"):
            self.resumed()
            self.ends_when_idle = True  # The deferred call gets one result, and the prompt that resumes it another.
        if self.ends_when_idle:  # The application may take this result for the last, and close a run of its own.
            for outer in enclosing_runs(self.recorder):
                outer.operation.note_gap(_GOING_ON)
        elif (result.get("origin") or {}).get("kind") == "task-notification":
            self.missed_work(GapCause.EARLIER_WORK, "it only answered the news of an earlier run's background task")


def _blocks(message: Event, kind: str) -> list[Event]:
    content = message["message"].get("content")
    return [block for block in content if block.get("type") == kind] if isinstance(content, list) else []
