"""OpenAI Agents SDK."""

import json
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from effectspan.claims.finish_reasons import read_finish_reason
from effectspan.context.patching import Patches
from effectspan.integrations import agent_runs, endings, hooks, tool_calls
from effectspan.integrations.agent_runs import AgentRun, guarded
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.tool_calls import ToolCall
from effectspan.model.values import FinishReason
from effectspan.recorded import tables

_NAME = "openai_agents"
# Each class that runs a built-in tool in this process, and where its request keeps the tool.
_ACTIONS = {
    "ApplyPatchAction": "apply_patch_tool",
    "ComputerAction": "computer_tool",
    "CustomToolAction": "custom_tool",
    "LocalShellAction": "local_shell_tool",
    "ShellAction": "shell_tool",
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
_CUT_SHORT = (FinishReason.LIMIT, FinishReason.REFUSED)


def install(patches: Patches) -> None:
    agents, runner = import_module("agents"), import_module("agents.run")
    patches.wrap(runner.AgentRunner, "run", hooks.coroutine(_new_run, _OpenAiRun.read))
    patches.wrap(runner, "start_streaming", hooks.coroutine(_new_streamed_run, _OpenAiRun.read_stream))
    patches.wrap(agents.AgentBase, "get_all_tools", hooks.after_coroutine(_began_turn))
    patches.wrap(agents.RunErrorHandlerInput, "__init__", hooks.after(_handling_error))
    patches.wrap(agents.OpenAIChatCompletionsModel, "_fetch_response", hooks.after_coroutine(_fetched))
    patches.wrap(import_module("agents.models.chatcmpl_stream_handler").ChatCmplStreamHandler, "handle_stream", _tap)

    execution, actions = (import_module(f"agents.run_internal.tool_{name}") for name in ("execution", "actions"))
    patches.wrap(execution, "_invoke_function_tool_with_metadata", hooks.coroutine(_new_function_call, _read_output))
    patches.wrap(agents.tool, "maybe_invoke_function_tool_failure_error_function", hooks.after(_tool_raised))
    for action in _ACTIONS:
        patches.wrap(getattr(actions, action), "execute", hooks.coroutine(_new_action, _read_action))
    patches.wrap(agents.RunContextWrapper, "_mark_tool_invocation_executed", hooks.after(_action_began))


class _OpenAiRun(AgentRun):
    def __init__(self, agent: Any, state: Any, streamed: Any = None) -> None:
        # Instrumentations start their spans inside the runner. One that is already open is for several runs.
        super().__init__(_NAME, agent.name, outside=False)
        self.offered_tools(False)
        self.cut_short: FinishReason | None = None
        """An ending that the result doesn't show."""
        self.delegate: AgentRun | None = None
        """The agent that was handed the run, if that is a job of its own."""
        self._agent_name, self._streamed, self._earlier_responses = agent.name, streamed, 0
        if state is not None:
            with guarded("reading a paused run", self.recorder):
                self._earlier_responses = len(state._model_responses)
                self.resumed(list(_tools_that_ran(state)))

    def began_turn(self, agent: Any, offered: list[Any]) -> None:
        self.cut_short = None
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
        reason = FinishReason.PAUSED if result.interruptions else self.cut_short or reason
        # With `tool_use_behavior`, the final output can be what a tool returned.
        spoke_last = result.new_items and result.new_items[-1].type != "tool_call_output_item"
        for name, reads in _hosted_calls(result.raw_responses[self._earlier_responses :]):
            (self.delegate or self).used_remote_tool(name, read_only=reads)
        for run in filter(None, (self.delegate, self)):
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
    state = given if isinstance(given, import_module("agents").RunState) else None
    return _OpenAiRun(hooks.argument(args, kwargs, 0, "starting_agent"), state)


def _new_streamed_run(_: Any, args: Arguments, kwargs: Keywords) -> _OpenAiRun:
    state = kwargs["run_state"] if kwargs["is_resumed_state"] else None
    return _OpenAiRun(kwargs["starting_agent"], state, kwargs["streamed_result"])


def _hosted_calls(responses: list[Any]) -> Iterator[tuple[str, bool]]:
    for item in (item for response in responses for item in response.output):
        if hosted := _HOSTED.get(getattr(item, "type", "")):
            yield getattr(item, "name", hosted[0]), hosted[1]


def _tools_that_ran(state: Any) -> Iterator[str]:
    items = [*state._session_items, *state._generated_items]
    answered = {item.call_id for item in items if item.type == "tool_call_output_item"}
    yield from (item.tool_name or "" for item in items if item.type == "tool_call_item" and item.call_id in answered)
    yield from (name for name, reads in _hosted_calls(state._model_responses) if not reads)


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
        run.cut_short = reason if reason in _CUT_SHORT else run.cut_short


def _tap(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    async def chunks() -> AsyncIterator[Any]:
        async for chunk in args[1]:
            with guarded("reading a model's stream"):
                _fetched(None, chunk)
            yield chunk

    return wrapped(args[0], chunks(), *args[2:], **kwargs) if len(args) > 1 else wrapped(*args, **kwargs)


def _tool_call(name: str, arguments: list[object], *, read_only: bool = False) -> ToolCall:
    run = _running()
    parent = run.delegate.recorder if run and run.delegate else None
    return ToolCall(_NAME, name, arguments, read_only=read_only, parent=parent)


def _new_function_call(_: Any, args: Arguments, kwargs: Keywords) -> ToolCall:
    tool, arguments = kwargs["function_tool"], []
    with suppress(ValueError, AttributeError, RecursionError):
        arguments = list(json.loads(kwargs["arguments"]).values())
    return _tool_call(tool.name, arguments, read_only=bool(getattr(tool._mcp_annotations, "read_only_hint", False)))


def _read_output(call: ToolCall, result: Any) -> None:
    if result.is_sdk_generated_error:
        call.ended(FinishReason.ERROR)


def _tool_raised(*_: object) -> None:
    if call := tool_calls.calling():
        call.ended(FinishReason.ERROR)


def _new_action(action: type, args: Arguments, kwargs: Keywords) -> ToolCall:
    call = _tool_call(getattr(kwargs.get("call") or kwargs["action"], _ACTIONS[action.__name__]).name, [])
    call.really_ran = False  # Approval is asked for inside.
    if action.__name__ == "ComputerAction":
        call.ran_remotely()
    return call


def _action_began(*_: object) -> None:
    if call := tool_calls.calling():
        call.really_ran = True


def _read_action(call: ToolCall, item: Any) -> None:
    if item.type == "tool_approval_item":
        call.ended(FinishReason.PAUSED)
