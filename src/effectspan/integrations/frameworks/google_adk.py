"""Google's Agent Development Kit. Every entry point goes through `Runner.run_async`."""

import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from importlib import import_module
from typing import Any

from opentelemetry import trace

from effectspan.claims.finish_reasons import read_finish_reason
from effectspan.context.patching import Patches
from effectspan.detectors.results import reports_failure
from effectspan.integrations import agent_runs, hook_points, hooks, tool_calls
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.teams import TeamRun, current_run, doubt_if_mcp, step
from effectspan.integrations.tool_calls import ToolCall
from effectspan.model.values import FinishReason, GapCause
from effectspan.settings import settings

_NAME = "google_adk"
_NOT_WORK = frozenset({"transfer_to_agent", "exit_loop", "set_model_response", "finish_task"})
_READERS = frozenset({"LoadMemoryTool", "LoadArtifactsTool"})
_PLAIN_AGENTS = frozenset({"LlmAgent", "SequentialAgent", "ParallelAgent", "LoopAgent"})
_NODE_PAUSES = ("RequestInput", "_AuthPending")
_ERROR_CODES = {"INVOCATION_ABORTED": FinishReason.CANCELLED, "MODEL_RETURNED_NO_CONTENT": FinishReason.SUCCESS}


def install(patches: Patches) -> None:
    wrap, wrap_if_there = partial(hook_points.wrap, patches), partial(hook_points.wrap_if_there, patches)
    wrap(_running, "google.adk.runners:Runner.run_async")
    wrap(_running_agent, "google.adk.agents:BaseAgent._run_with_lifecycle", "google.adk.agents:BaseAgent.run_async")
    wrap(
        hooks.coroutine(_new_call, _AdkCall.read),
        "google.adk.flows.llm_flows.tools._caller:_call_tool_async",
        "google.adk.flows.llm_flows.functions:_call_tool_async",
        "google.adk.flows.llm_flows.functions:__call_tool_async",
    )
    if hook_points.find("google.adk.workflow:FunctionNode"):
        wrap(_running_step, "google.adk.workflow:FunctionNode._run_impl")
        node = "google.adk.workflow._tool_node:_ToolNode"
        if not wrap_if_there(hooks.coroutine(_new_node_call, _AdkCall.read), f"{node}._run_tool_with_plugin_callbacks"):
            wrap(_running_step, f"{node}._run_impl")


class _AdkRun(TeamRun):
    def __init__(self, node: Any, *, outside: trace.Span | bool) -> None:
        super().__init__(_NAME, node.name, node, native=True, outside=outside)
        self.is_waiting = False
        self.reads_session = False
        """A runner's run, until its first agent starts and the session is at hand."""
        self.final_text: str | None = None
        self._answered: dict[str, str] = {}
        """The tool of each result that is no error, by its call's id."""

    def read(self, event: Any) -> None:
        if event.author == "user":
            return
        actions, self.recorder.result = event.actions, event
        if event.long_running_tool_ids or actions.requested_tool_confirmations or actions.requested_auth_configs:
            self.is_waiting = True
        if self.team is None:
            self._note_remote_tools(event)
            results = event.get_function_responses()
            self._answered |= {each.id: each.name for each in results if not reports_failure(each.response)}
        reason = _ending(event)
        if reason is FinishReason.SUCCESS and event.is_final_response():
            self.final_text = _text(event) or (None if event.finish_reason else self.final_text)
        if self.is_waiting and reason is not FinishReason.CANCELLED:
            self.ended(FinishReason.PAUSED)
        elif results := [call.args for call in event.get_function_calls() if call.name == "finish_task"]:
            self.final_text = json.dumps(results[-1], default=str)
            self.ended(None, self.final_text)
        elif event.partial or event.get_function_calls():
            self.reason = None
        elif reason is not FinishReason.SUCCESS:
            self.model_ended(reason)
        elif actions.transfer_to_agent and self.team:
            self.ended()
        elif event.is_final_response() and (event.content or event.finish_reason):
            self.ended_as_team(None, self.final_text)

    def before_end(self, error: BaseException | None) -> None:
        super().before_end(error)
        if not self.is_waiting:
            self.answered(self._answered.values())

    def _note_remote_tools(self, event: Any) -> None:
        for part in _parts(event) if not event.partial else ():
            if part.code_execution_result:
                self.used_remote_tool("code_execution")
            elif call := getattr(part, "tool_call", None):
                name = str(call.tool_type).rpartition(".")[2].lower()
                self.used_remote_tool(name, read_only="search" in name or name == "url_context")


def _ending(event: Any) -> FinishReason:
    if code := event.error_code:
        return _ERROR_CODES.get(code) or read_finish_reason(code) or FinishReason.ERROR
    return read_finish_reason(event.finish_reason) or FinishReason.SUCCESS


def _parts(event: Any) -> list[Any]:
    return (event.content and event.content.parts) or []


def _text(event: Any) -> str:
    """When a tool's result is not summarised, it is the final message."""
    responses = [each for each in event.get_function_responses() if each.name not in _NOT_WORK]
    results = [(each.response or {}).get("result") for each in responses]
    said = "".join(part.text for part in _parts(event) if part.text and not part.thought)
    return said or "\n".join(result for result in results if isinstance(result, str))


def _running(wrapped: Any, runner: Any, args: Arguments, kwargs: Keywords) -> Any:
    events = partial(_until_done, wrapped) if settings.send_back and _kind(runner.agent) == "LlmAgent" else wrapped
    return hooks.async_generator(_new_run, _AdkRun.read)(events, runner, args, kwargs)


def _new_run(runner: Any, _: Arguments, kwargs: Keywords) -> _AdkRun:
    message = kwargs.get("new_message")
    resumes = message is None or any(part.function_response for part in message.parts or ())
    run = _AdkRun(runner.agent, outside=True)
    run.reads_session = True
    if session := kwargs.get("session_id"):
        run.in_conversation((runner.app_name, kwargs.get("user_id"), session), message)
    if resumes and not hasattr(runner.agent, "sub_agents"):
        run.resumed()  # A workflow's steps leave no record of what they did.
    return run


async def _until_done(run_async: Callable[..., Any], **kwargs: Any) -> AsyncGenerator[Any, None]:
    """Holds each final message until it is known to stand, since most callers stop at the first."""
    run = None
    with agent_runs.guarded("finding an ADK run"):
        run = current_run(_NAME)
    events = run_async(**kwargs)
    while True:
        held: list[Any] = []
        try:
            async with aclosing(events):
                async for event in events:
                    if held:
                        yield held.pop()
                    if _may_go_back(run, event):
                        held.append(event)
                    else:
                        yield event
        except Exception:
            if held:
                yield held.pop()
            raise
        events = await _sent_back(run, held[0], partial(run_async, **kwargs)) if run and held else None
        if events is None:
            break
    if held:
        yield held.pop()


async def _sent_back(run: TeamRun, final: Any, run_async: Callable[..., Any]) -> Any:
    """The events of another attempt, or None if this one stands."""
    with agent_runs.guarded("sending an ADK run back", run.recorder):
        if why := await run.send_back_async(_text(final)):
            message = import_module("google.genai.types").UserContent(why)
            in_scope = hook_points.find("google.adk.telemetry._instrumentation:stream_in_scope")
            again = run_async(new_message=message, invocation_id=None, state_delta=None)
            scope = trace.set_span_in_context(run.recorder.handle.span or trace.INVALID_SPAN)
            return in_scope(scope, again) if in_scope else again
    return None


def _may_go_back(run: TeamRun | None, event: Any) -> bool:
    with agent_runs.guarded("reading an ADK event"):
        if isinstance(run, _AdkRun) and run.may_send_back and not (run.is_waiting or event.long_running_tool_ids):
            is_final = event.author != "user" and event.is_final_response() and not event.get_function_responses()
            return bool(is_final and event.content and _ending(event) is FinishReason.SUCCESS)
    return False


def _kind(agent: Any) -> str:
    """The class whose loop the agent runs."""
    return str(getattr(getattr(agent, "_run_async_impl", None), "__qualname__", "")).partition(".")[0]


def _running_agent(wrapped: Any, agent: Any, args: Arguments, kwargs: Keywords) -> Any:
    """The loop of an application's own agent is a step. Only some releases pass it apart from the callbacks."""
    if _kind(agent) not in _PLAIN_AGENTS:
        if len(args) == 2:
            args = (args[0], _as_a_step(args[1], agent))
        else:
            wrapped = _as_a_step(wrapped, agent)
    return hooks.async_generator(_new_member, _AdkRun.read)(wrapped, agent, args, kwargs)


def _as_a_step(wrapped: Any, agent: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: _running_step(wrapped, agent, args, kwargs)


def _new_member(agent: Any, args: Arguments, kwargs: Keywords) -> _AdkRun | None:
    run = current_run(_NAME)
    if run is None and not isinstance(tool_calls.calling(), _AdkCall):
        return None
    if isinstance(run, _AdkRun) and run.reads_session:
        run.reads_session = False
        run.resumed(_earlier_tools(hooks.argument(args, kwargs, 0, "parent_context")))
    member = None
    if run is None or agent.name != run.subject.name:
        span = trace.get_current_span()
        is_theirs = getattr(span, "name", None) == f"agent_run [{agent.name}]"  # OpenInference's
        run = member = _AdkRun(agent, outside=span if is_theirs else False)
    if getattr(agent, "tools", None) or getattr(agent, "code_executor", None):
        run.has_tools()
    return member


def _earlier_tools(context: Any) -> list[str]:
    """A resumed run keeps its invocation's id."""
    return [
        response.name
        for event in context.session.events
        if event.invocation_id == context.invocation_id
        for response in event.get_function_responses()
        if response.id not in event.actions.requested_tool_confirmations
        and not (response.name.startswith("adk_request_") or response.name in _NOT_WORK)
    ]


class _AdkCall(ToolCall):
    def __init__(self, tool: Any, arguments: dict[str, Any], context: Any) -> None:
        super().__init__(_NAME, tool.name, arguments.values(), read_only=type(tool).__name__ in _READERS, tool=tool)
        self._actions = context.actions
        doubt_if_mcp(self, tool)
        if not hasattr(tool, "agent"):  # An agent's `output_key` is written whatever it did.
            self.is_handed(session=context.session.state)

    def read(self, result: Any) -> None:
        actions, kind = self._actions, type(result).__name__
        if actions.requested_tool_confirmations or actions.requested_auth_configs or kind in _NODE_PAUSES:
            self.ended(FinishReason.PAUSED)
        if actions.artifact_delta:
            self.recorder.operation.add_gap(GapCause.OPAQUE_WRITE, "saved an artifact, which may be only in memory")


def _new_call(_: None, args: Arguments, kwargs: Keywords) -> _AdkCall | None:
    tool, arguments, context = (
        hooks.argument(args, kwargs, *place) for place in enumerate(("tool", "args", "tool_context"))
    )
    return None if tool.name in _NOT_WORK else _AdkCall(tool, arguments, context)


def _new_node_call(node: Any, _: Arguments, kwargs: Keywords) -> _AdkCall:
    return _AdkCall(node.tool, kwargs["args"], kwargs["ctx"])


_running_step = hooks.async_generator(lambda node, *_: step(_NAME, node.name))
