"""Strands Agents. Every entry point of an agent, a graph and a swarm goes through its `stream_async`."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from effectspan.claims.finish_reasons import read_finish_reason
from effectspan.context.operations import muted
from effectspan.context.patching import Patches
from effectspan.integrations import agent_runs, hook_points, hooks, tool_calls
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.teams import TeamRun, bookkeeping, current_run, doubt_if_mcp, note_session_files
from effectspan.integrations.tool_calls import ToolCall
from effectspan.model.values import FinishReason, GapCause
from effectspan.settings import settings

_NAME = "strands"
_NOT_WORK = frozenset({"handoff_to_agent"})
_OWN_TOOLS = ("strands.memory.", "strands.tools.structured_output.")
# What Strands itself keeps in `invocation_state`.
_OWN_STATE = frozenset(
    {"agent", "model", "messages", "system_prompt", "tool_config", "request_state", "event_loop_parent_cycle_id"}
    | {"event_loop_cycle_id", "event_loop_cycle_span", "event_loop_cycle_trace"}
)
_STATUSES = {"interrupted": FinishReason.PAUSED, "failed": FinishReason.ERROR}


def install(patches: Patches) -> None:
    agent = import_module("strands.agent.agent").Agent
    patches.wrap(agent, "stream_async", hooks.async_generator(_StrandsAgentRun, _StrandsAgentRun.read))
    executor = "strands.tools.executors._executor"
    if not hook_points.wrap_if_there(patches, hooks.async_generator(_new_call, _read_call), f"{executor}:_run_tool"):
        hook_points.wrap(patches, hooks.async_generator(_new_use, _read_call), f"{executor}:ToolExecutor._stream")
    patches.wrap(import_module("strands.hooks").HookRegistry, "invoke_callbacks_async", _calling_hooks)
    for kind in ("Graph", "Swarm"):
        module = import_module(f"strands.multiagent.{kind.lower()}")
        patches.wrap(getattr(module, kind), "stream_async", hooks.async_generator(_new_team, _read_team))
        patches.wrap(getattr(module, f"{kind}State"), "should_continue", hooks.after(_note_limit))
    sessions = import_module("strands.session.repository_session_manager").RepositorySessionManager
    for name in ("__init__", "initialize"):  # A tool may build its sub-agent.
        patches.wrap(sessions, name, bookkeeping)
    note_session_files(patches, "strands.session:FileSessionManager._get_session_path")


class _StrandsAgentRun(TeamRun):
    def __init__(self, agent: Any, args: Arguments, kwargs: Keywords) -> None:
        prompt, remote_tools = hooks.argument(args, kwargs, 0, "prompt"), list(_remote_tools(agent.model))
        resumes = agent._interrupt_state.activated or (isinstance(prompt, dict) and "checkpointResume" in prompt)
        earlier_tools = list(_earlier_tools(agent.messages)) if resumes else []
        any_tool = any(map(_is_work, agent.tool_registry.registry.values()))
        super().__init__(_NAME, agent.name, agent, duty=id(agent), native=True, outside=False)
        self._has_begun = False
        self._may_be_duplicate = kwargs.get("idempotency_token") is not None
        self.in_conversation(getattr(agent, "session_id", None), prompt)
        self.resumed(earlier_tools)
        if any_tool:
            self.has_tools()
        for name in remote_tools:
            self.may_use_remote_tool(name)

    def read(self, event: dict[str, Any]) -> None:
        self._has_begun = self._has_begun or "init_event_loop" in event
        result = event.get("result")
        if result is None or not hasattr(result, "stop_reason"):
            return
        self.recorder.result = result
        if self._has_begun:
            self.model_ended(_ending(result.stop_reason), str(result))
        elif self._may_be_duplicate:
            self.missed_work(GapCause.EARLIER_WORK, "it only waited for another run with the same idempotency token")
            self.ended()
        else:  # A hook turned it away.
            self.ended(FinishReason.CANCELLED)


def _ending(stop_reason: str) -> FinishReason | None:
    return FinishReason.LIMIT if stop_reason.startswith("limit_") else read_finish_reason(stop_reason)


def _remote_tools(model: Any) -> Iterator[str]:
    config = getattr(model, "config", None)
    if isinstance(config, dict):
        params = config.get("params") or {}
        for tool in (*(params.get("tools") or ()), *(config.get("anthropic_tools") or ())):
            if isinstance(tool, dict) and tool.get("type", "function") != "function":
                yield str(tool["type"])
        for tool in config.get("gemini_tools") or ():
            yield from tool.model_dump(exclude_none=True)


def _earlier_tools(messages: list[Any]) -> Iterator[str]:
    """Since the user last spoke. A call that is alone in the last message is the one that paused."""
    for message in reversed(messages):
        names = [block["toolUse"]["name"] for block in message["content"] if "toolUse" in block]
        if message["role"] == "user" and not any("toolResult" in block for block in message["content"]):
            return
        if len(names) > 1 or message is not messages[-1]:
            yield from (name for name in names if name not in _NOT_WORK)


def _calling_hooks(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    called = wrapped(*args, **kwargs)
    event = hooks.argument(args, kwargs, 0, "event")
    if settings.send_back and type(event).__name__ == "AfterInvocationEvent" and hasattr(event, "resume"):
        return _sending_back(called)
    return _unobserved(called) if tool_calls.calling() else called


async def _unobserved(called: Any) -> Any:
    """In older releases, the application's hooks run inside the function that we take for the tool call."""
    with muted():
        return await called


async def _sending_back(called: Any) -> Any:
    """After the application's own hooks, whose `resume` comes first."""
    event, _ = outcome = await called
    with agent_runs.guarded("sending a Strands run back"):
        run = current_run(_NAME)
        ends_well = event.result and event.result.stop_reason in ("end_turn", "stop_sequence") and event.resume is None
        if ends_well and run and run.subject is event.agent and run.may_send_back:
            event.resume = await run.send_back_async(str(event.result))
    return outcome


def _new_team(team: Any, *_: object) -> TeamRun:
    resumes = team._resume_from_session or getattr(getattr(team, "_interrupt_state", None), "activated", False)
    run = TeamRun(_NAME, team.id, team, duty=id(team), native=True, outside=False)
    if resumes:
        run.resumed()
    return run


def _read_team(run: TeamRun, event: dict[str, Any]) -> None:
    if event.get("type") == "multiagent_node_start":
        executor = run.subject.nodes[event["node_id"]].executor
        if not any(kind.__name__ in ("Agent", "Graph", "Swarm") for kind in type(executor).__mro__):
            run.recorder.operation.add_gap(
                GapCause.REMOTE_WORK, f"ran the node {event['node_id']}, which is remote or of the application's own"
            )
    elif "result" in event:
        run.recorder.result = event["result"]
        run.ended_as_team(_STATUSES.get(event["result"].status.value))


def _note_limit(_: Any, answer: tuple[bool, str]) -> None:
    """The result says only `failed`, as it does for an error."""
    if not answer[0] and (run := current_run(_NAME)):
        run.cut = FinishReason.LIMIT


def _is_work(tool: Any) -> bool:
    return tool.tool_name not in _NOT_WORK and not str(tool.__module__).startswith(_OWN_TOOLS)


def _new_call(_: None, args: Arguments, kwargs: Keywords) -> ToolCall | None:
    context = hooks.argument(args, kwargs, 0, "ctx")
    return _tool_call(context.agent, context.tool, context.tool_use, context.invocation_state)


def _new_use(_: Any, args: Arguments, kwargs: Keywords) -> ToolCall | None:
    agent, use, _, invocation_state = args[:4]
    tools = agent.tool_registry.registry | agent.tool_registry.dynamic_tools
    return _tool_call(agent, tools.get(use["name"]), use, invocation_state)


def _tool_call(agent: Any, tool: Any, use: dict[str, Any], invocation_state: dict[str, Any]) -> ToolCall | None:
    if tool is None or not _is_work(tool):
        return None
    given = use.get("input")
    call = ToolCall(_NAME, tool.tool_name, given.values() if isinstance(given, dict) else (), tool=tool)
    doubt_if_mcp(call, tool)
    return call.is_handed(_OWN_STATE, agent=getattr(agent.state, "_data", None), invocation=invocation_state)


def _read_call(call: ToolCall, event: Any) -> None:
    kind = type(event).__name__
    if kind == "ToolInterruptEvent":
        call.ended(FinishReason.PAUSED)
    elif kind == "ToolCancelEvent":
        call.really_ran = False
    elif kind == "ToolResultEvent":
        call.ended(FinishReason.ERROR if event.tool_result.get("status") == "error" else FinishReason.SUCCESS)
