"""Counts what an MCP server reports for the tool call, and the run, that asked."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from importlib import import_module
from typing import Any
from weakref import WeakKeyDictionary

from effectspan.context.patching import Patches
from effectspan.integrations import agent_runs, hook_points, hooks, tool_calls
from effectspan.integrations.frameworks.mcp import stdio
from effectspan.integrations.frameworks.mcp.fields import field
from effectspan.integrations.frameworks.mcp.request import McpRequest, being_sent, working_for
from effectspan.integrations.supported import distrusted
from effectspan.model.access import ToolAccess
from effectspan.model.values import FinishReason
from effectspan.runs.recorder import current_recorder
from effectspan.runs.run_recorder import enclosing_runs
from effectspan.runs.tool_recorder import ToolRecorder
from effectspan.settings import settings

Send = Callable[[], Awaitable[Any]]

_read_only: WeakKeyDictionary[Any, dict[str, bool]] = WeakKeyDictionary()
"""For each session, the `readOnlyHint` of the tools that its server has listed."""


def install(patches: Patches) -> None:
    session = import_module("mcp.client.session").ClientSession
    # `call_tool` may list the tools after the call, and may reject a result. Only `send_request` sees every result.
    patches.wrap(session, "call_tool", _calling_tool)
    patches.wrap(session, "send_request", _sending_request)
    if not hook_points.wrap_if_there(patches, hooks.after(_read_hints), "mcp:ClientSession._absorb_tool_listing"):
        patches.wrap(session, "list_tools", hooks.after_coroutine(_read_hints))
    # MCP 2 sends in the caller's context, and MCP 1 in that of the code that opened the connection.
    dispatcher, http = "mcp.shared.jsonrpc_dispatcher:JSONRPCDispatcher", "mcp.client.streamable_http"
    for addresses in (
        (f"{dispatcher}.send_raw_request", f"{http}:StreamableHTTPTransport.post_writer"),
        (f"{dispatcher}.notify", f"{http}:StreamableHTTPTransport.handle_get_stream"),
        (f"{http}:StreamableHTTPTransport.terminate_session",),
        ("mcp.client.stdio:_create_platform_compatible_process",),
    ):
        hook_points.wrap(patches, _transporting, *addresses)


async def _transporting(wrapped: Any, _: Any, args: hooks.Arguments, kwargs: hooks.Keywords) -> Any:
    """The transport's own process and requests are neither an effect nor a gap."""
    with working_for(None):
        return await wrapped(*args, **kwargs)


def _read_hints(session: Any, listing: Any) -> None:
    settings.sees_tools = True  # Not on import: many libraries import MCP for agents that don't use it.
    if server := stdio.server_of(session):
        server.note_tools(listing.tools)
    hints = _read_only.setdefault(session, {})
    for tool in listing.tools:
        hints[tool.name] = bool(field(tool.annotations, "read_only_hint"))


async def _calling_tool(wrapped: Any, session: Any, args: hooks.Arguments, kwargs: hooks.Keywords) -> Any:
    name = hooks.argument(args, kwargs, 0, "name")
    send = partial(wrapped, *args, **kwargs)
    return await (_call(session, name, send) if isinstance(name, str) else send())


async def _sending_request(wrapped: Any, session: Any, args: hooks.Arguments, kwargs: hooks.Keywords) -> Any:
    request = hooks.argument(args, kwargs, 0, "request")
    request = getattr(request, "root", request)
    name = getattr(getattr(request, "params", None), "name", None)
    if getattr(request, "method", None) != "tools/call" or not isinstance(name, str):
        return await wrapped(*args, **kwargs)

    async def send() -> Any:
        if isinstance(asked := being_sent(name), _SessionRequest):
            with agent_runs.guarded("looking where an MCP server works"):
                asked.look(request.params.arguments)
        result = await wrapped(*args, **kwargs)
        if isinstance(asked, _SessionRequest):
            asked.result = result
        return result

    asked = being_sent(name)
    return await (
        send() if isinstance(asked, _SessionRequest) and asked.session is session else _call(session, name, send)
    )


async def _call(session: Any, name: str, send: Send) -> Any:
    """Inside a tool call, as when a framework offers a server's tools as its own, this is part of that call."""

    def new_call(*_: object) -> tool_calls.ToolCall | None:
        settings.sees_tools = True
        return None if isinstance(current_recorder(), ToolRecorder) else tool_calls.ToolCall("mcp", name)

    return await hooks.coroutine(new_call)(_ask, None, (session, name, send), {})


async def _ask(session: Any, name: str, send: Send) -> Any:
    work = current_recorder()
    if work is None:
        return await send()
    request = _SessionRequest(name, work)
    request.session = session
    try:
        with request.sending():
            return await send()
    finally:
        with agent_runs.guarded("reading an MCP result"):
            request.settle()


class _SessionRequest(McpRequest):
    session: Any
    result: Any = None
    _local: stdio.LocalCall | None = None

    def look(self, arguments: object) -> None:
        if (server := stdio.server_of(self.session)) and not (self._local or self._reads()):
            self._local = stdio.LocalCall(server, self.tool, arguments, self.recorder.operation)

    def settle(self) -> None:
        if why := distrusted.get("mcp"):
            agent_runs.distrust(self.recorder, why)
        was_seen = self._local is not None and self._local.settle(self.result)
        self.count(getattr(self.result, "meta", None), reads=self._reads(), was_seen=was_seen)
        call = tool_calls.calling()
        # A tool that only uses the server along the way does not fail with it.
        if call and self.result is not None and _letters(self.tool) in _letters(call.recorder.name):
            if getattr(self.result, "result_type", None) == "input_required":
                call.ended(FinishReason.PAUSED)
            else:
                call.reason = FinishReason.ERROR if field(self.result, "is_error") else None

    def _reads(self) -> bool:
        """What the user declared beats the server's hint."""
        declaration = next((run.declaration for run in enclosing_runs(self.recorder)), settings.defaults)
        hint = _read_only.get(self.session, {}).get(self.tool, False)
        if server := stdio.server_of(self.session):
            hint = bool(server.hint(self.tool, "read_only_hint"))
        access = declaration.access(self.tool).or_else(self.recorder.operation.access).or_else(ToolAccess.hinted(hint))
        return access is ToolAccess.READ


def _letters(name: str) -> str:
    """Frameworks add a prefix to a tool's name, and replace its punctuation."""
    return re.sub(r"[\W_]", "", name)
