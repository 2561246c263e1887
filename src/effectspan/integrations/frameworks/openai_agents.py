"""OpenAI Agents SDK."""

import json
from collections.abc import AsyncIterator, Iterator
from functools import partial
from importlib import import_module
from typing import Any

import wrapt

from effectspan.claims.finish_reasons import read_finish_reason
from effectspan.context.patching import Patches
from effectspan.integrations import agent_runs, endings, hook_points, hooks, tool_calls
from effectspan.integrations.agent_runs import AgentRun, guarded
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.tool_calls import ToolCall
from effectspan.interruptions import suppress
from effectspan.model.values import FinishReason
from effectspan.recorded import tables

_NAME = "openai_agents"
# Each class that runs a built-in tool in this process: the tool's class, and where the request keeps the tool.
_ACTIONS = {
    "ApplyPatchAction": ("ApplyPatchTool", "apply_patch_tool"),
    "ComputerAction": ("ComputerTool", "computer_tool"),
    "CustomToolAction": ("CustomTool", "custom_tool"),
    "LocalShellAction": ("LocalShellTool", "local_shell_tool"),
    "ShellAction": ("ShellTool", "shell_tool"),
}
# The items of a response that show a hosted tool at work: its name, and whether it only reads.
_HOSTED = {
    "code_interpreter_call": ("code_interpreter", False),
    "file_search_call": ("file_search", True),
    "image_generation_call": ("image_generation", False),
    "mcp_call": ("hosted_mcp", False),
    "shell_call_output": ("shell", False),
    "web_search_call": ("web_search", True),
}


def install(patches: Patches) -> None:
    agents = import_module("agents")
    wrap, wrap_if_there = partial(hook_points.wrap, patches), partial(hook_points.wrap_if_there, patches)
    wrap(hooks.coroutine(_new_run, _OpenAiRun.read), "agents.run:AgentRunner.run")
    streaming = hooks.coroutine(_new_streamed_run, _OpenAiRun.read_stream)
    wrap(streaming, "agents.run:start_streaming", "agents.run:AgentRunner._start_streaming")
    wrap(hooks.after_coroutine(_began_turn), "agents:AgentBase.get_all_tools")
    wrap_if_there(hooks.after(_handling_error), "agents:RunErrorHandlerInput.__init__")
    wrap(hooks.after_coroutine(_fetched), "agents:OpenAIChatCompletionsModel._fetch_response")
    wrap_if_there(hooks.after_coroutine(_responded), "agents:OpenAIResponsesModel._fetch_response")
    wrap(_tap, "agents.models.chatcmpl_stream_handler:ChatCmplStreamHandler.handle_stream")

    invoking = ("_invoke_function_tool_with_metadata", "invoke_function_tool")
    addresses = (f"agents.run_internal.tool_execution:{name}" for name in invoking)
    if not wrap_if_there(hooks.coroutine(_new_function_call, _read_output), *addresses):
        patches.replace(agents.FunctionTool, "on_invoke_tool", _InvokerField())
    wrap_if_there(
        hooks.after(_tool_raised),
        "agents.tool:maybe_invoke_function_tool_failure_error_function",
        "agents.util._error_tracing:attach_error_to_current_span",
    )
    is_marked = wrap_if_there(hooks.after(_action_began), "agents:RunContextWrapper._mark_tool_invocation_executed")
    for action, (tool_class, _) in _ACTIONS.items():
        if hasattr(agents, tool_class):
            addresses = (f"agents.{module}:{action}.execute" for module in ("run_internal.tool_actions", "_run_impl"))
            wrap(hooks.coroutine(partial(_new_action, is_marked), _read_action), *addresses)


class _InvokerField:
    """Stands for `FunctionTool.on_invoke_tool`, in releases whose runner calls that field with nothing between."""

    def __get__(self, tool: Any, owner: object = None) -> Any:
        if tool is None:
            return self
        invoke = vars(tool)["on_invoke_tool"]
        with guarded("reading a tool"):
            if _running():
                return wrapt.FunctionWrapper(invoke, hooks.coroutine(partial(_new_field_call, tool)))
        return invoke

    def __set__(self, tool: Any, invoke: Any) -> None:
        vars(tool)["on_invoke_tool"] = invoke


class _OpenAiRun(AgentRun):
    def __init__(self, agent: Any, state: Any, streamed: Any = None) -> None:
        # Instrumentations start their spans inside the runner. One that is already open is for several runs.
        super().__init__(_NAME, agent.name, outside=False)
        self.offered_tools(False)
        self.cut_short: FinishReason | None = None
        """An ending that the result doesn't show."""
        self.model_failed = False
        self.delegate: AgentRun | None = None
        """The agent that was handed the run, if that is a job of its own."""
        self._agent_name, self._streamed, self._earlier_responses = agent.name, streamed, 0
        if state is not None:
            with guarded("reading a paused run", self.recorder):
                self._earlier_responses = len(state._model_responses)
                self.resumed(list(_tools_that_ran(state)))

    def began_turn(self, agent: Any, offered: list[Any]) -> None:
        self.cut_short, self.model_failed = None, False
        if offered:
            self.offered_tools(True)
        if agent.name != self._agent_name:
            self._agent_name = agent.name
            if self.delegate:
                self.delegate.end(None)
            is_job = agent.name != self.recorder.name and agent_runs.is_job(agent.name)
            self.delegate = AgentRun(_NAME, agent.name, parent=self.recorder) if is_job else None
            if self.delegate:
                self.delegate.start()

    def read(self, result: Any, reason: FinishReason | None = None) -> None:
        reason = FinishReason.PAUSED if getattr(result, "interruptions", None) else self.cut_short or reason
        # With `tool_use_behavior`, the final output can be what a tool returned.
        spoke_last = result.new_items and result.new_items[-1].type != "tool_call_output_item"
        for name, reads in _hosted_calls(result.raw_responses[self._earlier_responses :]):
            (self.delegate or self).used_remote_tool(name, read_only=reads)
        for run in filter(None, (self.delegate, self)):
            run.recorder.result = result
            if reason is None and self.model_failed:
                run.model_ended(FinishReason.ERROR)
            else:
                run.ended(reason, result.final_output if spoke_last else None)

    def read_stream(self, _: None) -> None:
        """The loop returns however it ends, and leaves the raising to whoever reads the stream."""
        result, reason = self._streamed, None
        if result.max_turns is not None and result.current_turn > result.max_turns:
            reason = FinishReason.LIMIT
        elif result.final_output is None:
            reason = FinishReason.ERROR if result._cancel_mode == "none" else FinishReason.CANCELLED
        self.read(result, reason)

    def before_end(self, error: BaseException | None) -> None:
        if type(error).__name__ == "ModelBehaviorError":
            stated = (reason for mark, reason in tables.ERROR_MESSAGES.items() if mark in str(error))
            self.reason = self.cut_short or next(stated, None)
        if self.delegate:
            self.delegate.reason = self.reason
            self.delegate.end(error)


def _running() -> _OpenAiRun | None:
    run = agent_runs.running(_NAME)
    return run if isinstance(run, _OpenAiRun) else None


def _new_run(_: Any, args: Arguments, kwargs: Keywords) -> _OpenAiRun:
    given = hooks.argument(args, kwargs, 1, "input")
    state = given if isinstance(given, getattr(import_module("agents"), "RunState", ())) else None
    run = _OpenAiRun(hooks.argument(args, kwargs, 0, "starting_agent"), state)
    run.in_conversation(_thread(kwargs), given)
    return run


def _new_streamed_run(_: Any, args: Arguments, kwargs: Keywords) -> _OpenAiRun:
    state = kwargs["run_state"] if kwargs.get("is_resumed_state") else None
    run = _OpenAiRun(kwargs["starting_agent"], state, kwargs["streamed_result"])
    run.in_conversation(_thread(kwargs), kwargs.get("starting_input"))
    return run


def _thread(kwargs: Keywords) -> object:
    return getattr(kwargs.get("session"), "session_id", None) or kwargs.get("conversation_id")


def _hosted_calls(responses: list[Any]) -> Iterator[tuple[str, bool]]:
    for item in (item for response in responses for item in response.output):
        if hosted := _HOSTED.get(getattr(item, "type", "")):
            yield getattr(item, "name", hosted[0]), hosted[1]


def _tools_that_ran(state: Any) -> Iterator[str]:
    items = [*state._session_items, *state._generated_items]
    answered = {_field(item, "call_id") for item in items if item.type == "tool_call_output_item"}
    calls = (item for item in items if item.type == "tool_call_item" and _field(item, "call_id") in answered)
    yield from (getattr(call, "tool_name", None) or _field(call, "name") or "" for call in calls)
    yield from (name for name, reads in _hosted_calls(state._model_responses) if not reads)


def _field(item: Any, name: str) -> Any:
    raw = item.raw_item
    return getattr(item, name, None) or (raw.get(name) if isinstance(raw, dict) else getattr(raw, name, None))


def _began_turn(agent: Any, offered: list[Any]) -> None:
    if run := _running():
        run.began_turn(agent, offered)


def _handling_error(handled: Any, _: None) -> None:
    """An error handler turns a limit or a refusal into an ordinary result."""
    if run := _running():
        run.cut_short = endings.ending(run.cut_short, handled.error)


def _fetched(_: Any, completion: Any) -> None:
    """With Chat Completions, the SDK passes a truncated answer on as a whole one."""
    if (run := _running()) and (choices := getattr(completion, "choices", None)):
        reason = read_finish_reason(choices[0].finish_reason)
        run.cut_short = reason if reason in endings.CUT_SHORT else run.cut_short
        run.model_failed |= reason is FinishReason.ERROR


def _responded(_: Any, response: Any) -> None:
    """Older releases do the same with the Responses API."""
    if (run := _running()) and (details := getattr(response, "incomplete_details", None)):
        reason = read_finish_reason(details.reason)
        run.cut_short = reason if reason in endings.CUT_SHORT else run.cut_short


def _tap(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    async def chunks() -> AsyncIterator[Any]:
        async for chunk in args[1]:
            with guarded("reading a model's stream"):
                _fetched(None, chunk)
            yield chunk

    return wrapped(args[0], chunks(), *args[2:], **kwargs) if len(args) > 1 else wrapped(*args, **kwargs)


def _tool_call(name: str, arguments: list[object], *, read_only: bool = False, tool: object = None) -> ToolCall:
    run = _running()
    parent = run.delegate.recorder if run and run.delegate else None
    return ToolCall(_NAME, name, arguments, read_only=read_only, parent=parent, tool=tool)


def _new_function_call(_: Any, args: Arguments, kwargs: Keywords) -> ToolCall:
    return _function_call(kwargs["function_tool"], kwargs["context"], kwargs["arguments"])


def _new_field_call(tool: Any, _: Any, args: Arguments, kwargs: Keywords) -> ToolCall | None:
    return None if tool_calls.calling(tool.name) else _function_call(tool, *args)


def _function_call(tool: Any, context: Any, given: str) -> ToolCall:
    arguments = []
    with suppress(ValueError, AttributeError, RecursionError):
        arguments = list(json.loads(given).values())
    read_only = bool(getattr(getattr(tool, "_mcp_annotations", None), "read_only_hint", False))
    return _tool_call(tool.name, arguments, read_only=read_only, tool=tool).is_handed(context=context.context)


def _read_output(call: ToolCall, result: Any) -> None:
    if type(result).__name__ == "_FunctionToolInvocationResult" and result.is_sdk_generated_error:
        call.ended(FinishReason.ERROR)


def _tool_raised(*_: object) -> None:
    if call := tool_calls.calling():
        call.ended(FinishReason.ERROR)


def _new_action(is_marked: bool, action: type, args: Arguments, kwargs: Keywords) -> ToolCall:
    call = _tool_call(getattr(kwargs.get("call") or kwargs["action"], _ACTIONS[action.__name__][1]).name, [])
    call.really_ran = not is_marked  # Approval is asked for inside, and most releases mark where it was given.
    if action.__name__ == "ComputerAction":
        call.ran_remotely()
    return call


def _action_began(*_: object) -> None:
    if call := tool_calls.calling():
        call.really_ran = True


def _read_action(call: ToolCall, item: Any) -> None:
    if item.type == "tool_approval_item":
        call.ended(FinishReason.PAUSED)
