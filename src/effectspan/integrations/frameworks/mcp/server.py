"""Observes each tool call that an MCP server handles, and reports it in the result."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import wrapt

from effectspan.context.patching import Patches
from effectspan.faults import Guard
from effectspan.integrations import hook_points
from effectspan.integrations.frameworks.mcp import report
from effectspan.integrations.frameworks.mcp.request import being_sent, working_for
from effectspan.integrations.tool_calls import HandedCall, ToolCall
from effectspan.model.values import Expectation, FinishReason, GapCause
from effectspan.runs import wrapping
from effectspan.runs.invocation import Invocation
from effectspan.runs.tool_recorder import ToolRecorder

Result = dict[str, Any]

_read_only: WeakKeyDictionary[Any, dict[str, bool]] = WeakKeyDictionary()
"""For each server, the `readOnlyHint` of the tools that it has listed."""


def install(patches: Patches) -> None:
    if not hook_points.wrap_if_there(patches, _composing, "mcp.server.runner:ServerRunner._compose_server_middleware"):
        hook_points.wrap(patches, _handling, "mcp.server.lowlevel:Server._handle_request")


def _composing(wrapped: Any, runner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """We go innermost: inside the server's own span, and where the application's middleware sees the report."""
    return wrapped(partial(_handle, runner.server, args[0]), *args[1:], **kwargs)


async def _handle(server: Any, handler: Callable[[Any], Awaitable[Result]], request: Any) -> Result:
    call = None
    with Guard("reading an MCP request"):
        if request.method == "tools/call" and isinstance(name := (request.params or {}).get("name"), str):
            call = _new_call(server, name, request.params.get("arguments"))
            call.is_handed(lifespan=request.lifespan_context)
    if call:
        return await _observed(call, partial(handler, request))
    result = await handler(request)
    with Guard("reading an MCP server's tools"):
        if request.method == "tools/list":
            _read_hints(server, result)
    return result


def _read_hints(server: Any, listing: Result) -> None:
    hints = _read_only.setdefault(server, {})
    for tool in listing.get("tools", ()):
        hints[tool["name"]] = (tool.get("annotations") or {}).get("readOnlyHint") is True


class _HeldReply(wrapt.ObjectProxy):  # type: ignore[type-arg]
    """A request of MCP 1, whose handler sends the reply itself. This keeps the reply until the report is in it."""

    _self_reply: Any = None

    async def respond(self, reply: Any) -> None:
        self._self_reply = reply


async def _handling(wrapped: Any, server: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """MCP 1 has no middleware, and its results are models."""
    method, call = getattr(args[1], "method", None) if len(args) > 1 else None, None
    if method not in ("tools/call", "tools/list"):
        return await wrapped(*args, **kwargs)  # type: ignore[no-any-return]
    held = _HeldReply(args[0])

    async def handle() -> Result:
        await wrapped(held, *args[1:], **kwargs)
        with Guard("reading an MCP result"):
            if result := getattr(held._self_reply, "root", None):
                return dict(result.model_dump(by_alias=True, include={"isError", "meta", "task", "tools"}))
        return {"isError": True}

    with Guard("reading an MCP request"):
        if method == "tools/call":
            call = _new_call(server, args[1].params.name, args[1].params.arguments).is_handed(lifespan=args[3])
    result = await (_observed(call, handle) if call else handle())
    reply = held._self_reply
    with Guard("writing an MCP report"):
        if method == "tools/list":
            _read_hints(server, result)
        elif call and hasattr(reply, "root"):  # A copy, since a tool may return one object every time.
            reply = reply.model_copy(update={"root": reply.root.model_copy(update={"meta": result.get("_meta")})})
    if reply is not None:
        with suppress(*map(hook_points.find, ("anyio:BrokenResourceError", "anyio:ClosedResourceError"))):
            await args[0].respond(reply)
    return None


class _Body(ToolRecorder):
    """The server's half of a call that is made in this process. It is the caller's half that has the span."""

    parent: ToolRecorder

    def is_call_of(self, name: str) -> bool:
        return name == self.name or self.parent.is_call_of(name)

    def declare(self, name: str, effects: Expectation | None) -> None:
        super().declare(name, effects)
        if effects:
            self.parent.declare(name, effects)


def _new_call(server: Any, name: str, arguments: object) -> HandedCall:
    values = tuple(arguments.values()) if isinstance(arguments, dict) else ()
    read_only = _read_only.get(server, {}).get(name, False)
    if asked := being_sent(name):
        body = _Body(name, None, values, parent=asked.recorder, read_only=read_only, listed=False)
        asked.served_here = body.doubts_a_zero = True
        return HandedCall(body)
    with working_for(None):  # A server that was started inside a run does not work for that run ever after.
        call = ToolCall("mcp", name, values, read_only=read_only)
    call.recorder.is_reported = call.recorder.doubts_a_zero = True
    return call


async def _observed(call: Any, handle: Callable[[], Awaitable[Result]]) -> Result:
    result: Result = await wrapping.coroutine_function(handle, lambda *_: call, _read_result)()
    with Guard("writing an MCP report"):
        return result | {"_meta": (result.get("_meta") or {}) | {report.KEY: report.write(call.recorder.seen)}}
    return result


def _read_result(call: Invocation, result: Result) -> None:
    with Guard("reading an MCP result"):
        kind = result.get("resultType", "complete")
        if "task" in result or kind not in ("complete", "input_required"):
            call.recorder.operation.add_gap(GapCause.UNFINISHED_WORK, "went on after its answer")
        if isinstance(call, ToolCall) and (result.get("isError") or kind == "input_required"):
            call.ended(FinishReason.ERROR if result.get("isError") else FinishReason.PAUSED)
