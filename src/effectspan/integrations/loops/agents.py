"""Frameworks whose loops can't be followed from their requests: they run each step in a new task or context, or ask
for tools in plain text. For these, two places are hooked: where a run starts, and where a tool is called.

Tools are hooked first, so that a release without that place is left to be followed as any other loop is.
"""

import asyncio
import sys
from collections.abc import Iterable
from functools import partial
from typing import Any

from effectspan.context.patching import Patches
from effectspan.integrations import agent_runs, hooks, tool_calls
from effectspan.integrations.agent_runs import guarded
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.loops.fields import field, word
from effectspan.integrations.loops.listener import NAME, Listener
from effectspan.integrations.tool_calls import ToolCall
from effectspan.model.values import FinishReason, GapCause
from effectspan.parsing.json_text import parsed
from effectspan.runs import wrapping

_UNRAISED = (FinishReason.LIMIT, FinishReason.REFUSED, FinishReason.ERROR)


class _HookedRun(Listener):
    def __init__(self, agent: object, name: str | None, *, has_tools: bool = True) -> None:
        super().__init__(name)
        self.agent_id = id(agent)
        self.has_members = False
        self.offered_tools(has_tools)

    def concluded(self, message: object) -> None:
        """These frameworks pass on a truncated answer or a refusal as they do any other."""
        stop = self.reason or self.reply.ending
        self.model_ended(stop if stop in _UNRAISED else FinishReason.SUCCESS, message)

    def returned_a_result(self) -> None:
        """The model had no last word, so nothing says that more was owed than what the tool did."""
        self.ended(FinishReason.SUCCESS)
        self.missed_work(GapCause.MISSING_CLAIM, "it ended on a tool's result, with no answer from the model")


def _running() -> _HookedRun | None:
    run = agent_runs.running(NAME)
    return run if isinstance(run, _HookedRun) else None


def _new_run(agent: object, name: str | None, *, has_tools: bool = True) -> _HookedRun | None:
    """None where one hooked method calls another."""
    outer = _running()
    if outer and outer.agent_id == id(agent):
        return None
    if outer:
        outer.has_members = True
    return _HookedRun(agent, name, has_tools=has_tools)


def _new_call(name: str, arguments: object, tool: object = None) -> ToolCall | None:
    values: Iterable[object] = arguments.values() if isinstance(arguments, dict) else [arguments]
    is_new = _running() and not tool_calls.calling(name)
    return ToolCall(NAME, name, values, outside=False, tool=tool) if is_new else None


# LlamaIndex


def install_llama_index(patches: Patches) -> None:
    module = sys.modules["llama_index.core.agent.workflow"]
    for kind in (module.BaseWorkflowAgent, module.AgentWorkflow):
        patches.wrap(kind, "_call_tool", hooks.coroutine(_new_llama_call, _read_tool_result))
        patches.wrap(kind, "run", _running_workflow)


def _new_llama_call(_: Any, args: Arguments, kwargs: Keywords) -> ToolCall | None:
    tool = hooks.argument(args, kwargs, 1, "tool")
    name = tool.metadata.name
    return None if name == "handoff" else _new_call(name, hooks.argument(args, kwargs, 2, "tool_input"), tool)


def _read_tool_result(call: ToolCall, result: Any) -> None:
    if field(result[-1] if isinstance(result, tuple) else result, "is_error"):
        call.ended(FinishReason.ERROR)


def _running_workflow(wrapped: Any, agent: Any, args: Arguments, kwargs: Keywords) -> Any:
    """`run` starts a task, and gives a handler for it."""
    run = None
    with guarded("reading a framework's call"):
        members = field(agent, "agents") or {"": agent}
        has_tools = any(field(each, "tools") or field(each, "tool_retriever") for each in members.values())
        run = _new_run(agent, word(agent, "name") or word(agent, "root_agent"), has_tools=has_tools)
        if run and field(kwargs.get("ctx"), "is_running"):
            run.resumed()
    if run is None:
        return wrapped(*args, **kwargs)
    run.start()
    try:
        with wrapping.within(run):
            handler = wrapped(*args, **kwargs)
    except BaseException as error:
        run.end(error)
        raise
    task = getattr(handler, "_result_task", handler)
    if isinstance(task, asyncio.Future):
        task.add_done_callback(partial(_workflow_ended, run))
    else:
        run.recorder.finish(None)
    return handler


def _workflow_ended(run: _HookedRun, task: "asyncio.Future[Any]") -> None:
    error = asyncio.CancelledError() if task.cancelled() else task.exception()
    with guarded("reading a framework's result", run.recorder):
        if error is None:
            output = field(task.result(), "result") or task.result()
            run.concluded(field(output, "structured_response") or field(output, "response", "content"))
        elif type(error).__name__ == "WorkflowCancelledByUser":
            run.ended(FinishReason.CANCELLED)
        elif str(error).startswith("Max iterations"):
            run.ended(FinishReason.LIMIT)
    run.end(error)


# AutoGen


def install_autogen(patches: Patches) -> None:
    agent = sys.modules["autogen_agentchat.agents"].AssistantAgent
    patches.wrap(agent, "_execute_tool_call", hooks.coroutine(_new_autogen_call, _read_tool_result))
    patches.wrap(agent, "on_messages", hooks.coroutine(_new_assistant_run, _read_response))
    patches.wrap(agent, "on_messages_stream", hooks.async_generator(_new_assistant_run, _read_response))


def install_autogen_teams(patches: Patches) -> None:
    team = sys.modules["autogen_agentchat.teams"].BaseGroupChat
    patches.wrap(team, "run_stream", hooks.async_generator(_new_team_run, _read_team_result))


def _new_autogen_call(_: Any, args: Arguments, kwargs: Keywords) -> ToolCall | None:
    asked = hooks.argument(args, kwargs, 0, "tool_call")
    is_a_handoff = any(tool.name == asked.name for tool in hooks.argument(args, kwargs, 2, "handoff_tools") or ())
    return None if is_a_handoff else _new_call(asked.name, parsed(asked.arguments))


def _new_assistant_run(agent: Any, args: Arguments, kwargs: Keywords) -> _HookedRun | None:
    benches = field(agent, "_workbench") or [None]
    return _new_run(agent, agent.name, has_tools=any(field(bench, "_tools") != [] for bench in benches))


def _read_response(run: _HookedRun, response: Any) -> None:
    if (message := field(response, "chat_message")) is None:
        return
    if word(message, "type") == "HandoffMessage":
        run.ended(FinishReason.PAUSED)
    elif word(message, "type") == "ToolCallSummaryMessage":
        run.returned_a_result()
    else:
        run.concluded(message.content)


def _new_team_run(team: Any, args: Arguments, kwargs: Keywords) -> _HookedRun | None:
    run = _new_run(team, word(team, "name") or type(team).__name__)
    for member in team._participants if run else ():
        kinds = {kind.__name__ for kind in type(member).__mro__}
        if run and not kinds & {"AssistantAgent", "UserProxyAgent", "BaseGroupChat"}:
            run.recorder.operation.add_gap(GapCause.NOT_OBSERVED, f"has a member, {member.name}, that is not observed")
    return run


def _read_team_result(run: _HookedRun, result: Any) -> None:
    if type(result).__name__ == "TaskResult" and not run.has_members:
        run.missed_work(GapCause.NOT_OBSERVED, "its members ran on a runtime that could not be followed")


# DSPy


def install_dspy(patches: Patches) -> None:
    dspy = sys.modules["dspy"]
    patches.wrap(dspy.Tool, "__call__", hooks.function(_new_dspy_call))
    patches.wrap(dspy.Tool, "acall", hooks.coroutine(_new_dspy_call))
    patches.wrap(dspy.ReAct, "forward", hooks.function(_new_react_run, _read_prediction))
    patches.wrap(dspy.ReAct, "aforward", hooks.coroutine(_new_react_run, _read_prediction))


def _new_dspy_call(tool: Any, args: Arguments, kwargs: Keywords) -> ToolCall | None:
    is_the_answer = str(getattr(tool.func, "__module__", "")).startswith("dspy.predict.react")
    return None if is_the_answer else _new_call(tool.name, kwargs, tool)


def _new_react_run(agent: Any, args: Arguments, kwargs: Keywords) -> _HookedRun | None:
    return _new_run(agent, type(agent).__name__, has_tools=len(agent.tools) > 1)


def _read_prediction(run: _HookedRun, prediction: Any) -> None:
    outputs = {
        key: value
        for key, value in prediction.items()
        if key not in ("history", "trajectory", "reasoning", "termination_reason")
    }
    if field(prediction, "termination_reason") == "forced_submit":
        run.ended(FinishReason.LIMIT)
    else:
        run.concluded(next(iter(outputs.values())) if len(outputs) == 1 else outputs)


# LangChain's AgentExecutor


def install_agent_executor(package: str, patches: Patches) -> None:
    module = sys.modules[f"{package}.agents.agent"]
    executor, iterator = module.AgentExecutor, module.AgentExecutorIterator
    patches.wrap(executor, "_perform_agent_action", hooks.function(_new_action))
    patches.wrap(executor, "_aperform_agent_action", hooks.coroutine(_new_action))
    patches.wrap(executor, "_should_continue", hooks.after(_asked_to_continue))
    patches.wrap(executor, "_call", hooks.function(_new_executor_run, _read_outputs))
    patches.wrap(executor, "_acall", hooks.coroutine(_new_executor_run, _read_outputs))
    patches.wrap(iterator, "__iter__", hooks.generator(_new_executor_run, _read_outputs))
    patches.wrap(iterator, "__aiter__", hooks.async_generator(_new_executor_run, _read_outputs))


def _new_action(_: Any, args: Arguments, kwargs: Keywords) -> ToolCall | None:
    action = hooks.argument(args, kwargs, 2, "agent_action")
    return _new_call(action.tool, action.tool_input, args[0][action.tool]) if action.tool in args[0] else None


def _new_executor_run(caller: Any, args: Arguments, kwargs: Keywords) -> _HookedRun | None:
    executor = getattr(caller, "agent_executor", caller)
    return _new_run(executor, executor.name or "AgentExecutor", has_tools=bool(executor.tools))


def _asked_to_continue(_: Any, goes_on: bool) -> None:
    if not goes_on and (run := _running()):
        run.ended(FinishReason.LIMIT)


def _read_outputs(run: _HookedRun, outputs: Any) -> None:
    if "output" in outputs:
        output = outputs["output"]
        is_in_blocks = isinstance(output, list) and all(word(block, "type") for block in output)
        run.concluded("".join(word(block, "text") for block in output) if is_in_blocks else output)
