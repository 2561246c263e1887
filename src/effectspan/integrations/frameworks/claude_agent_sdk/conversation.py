"""Follows one Claude program: divides its messages into turns, and answers its hooks."""

import re
from collections.abc import AsyncIterator
from importlib import import_module
from typing import Any

import wrapt
from opentelemetry import trace

from effectspan.context.patching import Patches
from effectspan.faults import Guard
from effectspan.integrations import agent_runs
from effectspan.integrations.coding_agents.tools import Event
from effectspan.integrations.frameworks.claude_agent_sdk.tools import MCP_PREFIX, only_reads
from effectspan.integrations.frameworks.claude_agent_sdk.turn import ClaudeRun, Origin
from effectspan.settings import settings
from effectspan.telemetry import framework_spans

_CHECKS_TIMEOUT_SECONDS = 3600  # The Stop hook runs the user's checks, which have limits of their own.


class _MessageTap(wrapt.ObjectProxy):  # type: ignore[type-arg]
    """A transport that shows us each message first, in the program's order, however slowly the application reads."""

    def __init__(self, transport: Any, conversation: "Conversation") -> None:
        super().__init__(transport)
        self._self_conversation = conversation

    async def read_messages(self) -> AsyncIterator[Event]:
        try:
            async for message in self.__wrapped__.read_messages():
                await self._self_conversation.hear(message)
                yield message
        except Exception as error:
            self._self_conversation.stopped(error)
            raise
        self._self_conversation.stopped(None)


class Conversation:
    def __init__(self, protocol: Any, first: ClaudeRun | None, patches: Patches) -> None:
        """`protocol` is the SDK's `Query`, not yet started. `first` is the turn of a one-shot `query()`."""
        self._protocol, self._patches = protocol, patches
        self.turn = first
        if first:
            first.protocol = protocol
        self._origin = first.origin if first else Origin()
        self._readers_span: trace.Span = trace.INVALID_SPAN
        self._read_only: dict[str, bool] = {}
        self._prompt: object = None
        local = import_module("claude_agent_sdk._internal.transport.subprocess_cli").SubprocessCLITransport
        self._is_local = isinstance(protocol.transport, local)
        protocol.transport = _MessageTap(protocol.transport, self)
        ours = {
            "PreToolUse": self._before_tool,
            "PostToolUse": self._after_tool,
            "PostToolUseFailure": self._after_tool,
        }
        matchers: dict[str, Any] = {event: {"hooks": [hook]} for event, hook in ours.items()}
        if settings.send_back:
            matchers["Stop"] = {"hooks": [self._stopping], "timeout": _CHECKS_TIMEOUT_SECONDS}
        theirs = protocol.hooks
        protocol.hooks = theirs | {event: [*theirs.get(event, ()), matcher] for event, matcher in matchers.items()}

    def prompted(self, prompt: object) -> None:
        self._origin, self._prompt = Origin(), prompt

    def receiving(self) -> None:
        """An instrumentation's span for a client's turn is around the reading, not around the prompt."""
        self._readers_span = trace.get_current_span()

    async def hear(self, message: Event) -> None:
        with self._guarded("reading a message of the Claude program"):
            if self.turn is None and self._patches.are_live and _starts_a_turn(message):
                await self._begin_turn()
            if turn := self.turn:
                turn.read(message)
                if turn.is_ended_by(message):
                    self.turn = None
                    await turn.end_async(None)

    def stopped(self, error: BaseException | None) -> None:
        turn, self.turn = self.turn, None
        if turn:
            turn.end(error)

    async def _begin_turn(self) -> None:
        with self._origin.resumed():
            turn = self.turn = ClaudeRun(self._readers_span if framework_spans.is_run(self._readers_span) else False)
            turn.protocol, turn.prompt = self._protocol, self._prompt
            await turn.start_async()

    async def _before_tool(self, event: Event, *_: object) -> dict[str, Any]:
        with self._guarded("observing one of Claude's tool calls"):
            read_only = await self._only_reads(event["tool_name"])
            if self.turn:
                self.turn.before_tool(event, read_only=read_only, is_local=self._is_local)
        return {}

    async def _after_tool(self, event: Event, *_: object) -> dict[str, Any]:
        with self._guarded("observing one of Claude's tool calls"):
            if self.turn:
                self.turn.after_tool(event)
        return {}

    async def _stopping(self, event: Event, *_: object) -> dict[str, Any]:
        with self._guarded("sending a run back"):
            if self.turn and not self.turn.has_background_tasks:
                explanation = await self.turn.send_back_async(event.get("last_assistant_message"))
                return {"decision": "block", "reason": explanation} if explanation else {}
        return {}

    async def _only_reads(self, tool: str) -> bool:
        if tool.startswith(MCP_PREFIX) and tool not in self._read_only and hasattr(self._protocol, "get_mcp_status"):
            with Guard("asking the Claude program for its MCP tools"):
                for server in (await self._protocol.get_mcp_status())["mcpServers"]:
                    for listed in server.get("tools") or ():
                        name = re.sub(r"[^\w-]", "_", f"{MCP_PREFIX}{server['name']}__{listed['name']}")
                        self._read_only[name] = (listed.get("annotations") or {}).get("readOnly") is True
        return self._read_only.setdefault(tool, only_reads(tool))

    def _guarded(self, doing: str) -> Guard:
        return agent_runs.guarded(doing, self.turn.recorder if self.turn else None)


def _starts_a_turn(message: Event) -> bool:
    match message:
        case {"type": "assistant"} | {"type": "system", "subtype": "init"} | {"type": "result", "is_error": True}:
            return True
        case {"request": {"input": {"hook_event_name": "PreToolUse"}}}:  # A deferred call is resumed.
            return True
    return False
