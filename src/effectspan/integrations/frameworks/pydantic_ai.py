"""Pydantic AI."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Any

import orjson

from effectspan.claims.finish_reasons import read_finish_reason
from effectspan.claims.structured import as_json
from effectspan.context.patching import Patches
from effectspan.integrations import agent_runs, hooks, tool_calls
from effectspan.integrations.agent_runs import AgentRun, guarded
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.tool_calls import ToolCall
from effectspan.model.values import FinishReason
from effectspan.runs.invocation import Invocation
from effectspan.runs.tool_recorder import ToolRecorder
from effectspan.runs.wrapping import within
from effectspan.telemetry import framework_spans

_NAME = "pydantic_ai"
_PAUSES = ("DeferredToolRequests", "PendingModelResponse")


def install(patches: Patches) -> None:
    manager = import_module("pydantic_ai.tool_manager").ToolManager
    # `Agent.iter` can't be wrapped: it takes an agent's name from its caller's frame.
    patches.wrap(import_module("pydantic_ai.agent")._PreparedAgentRun, "open", _opening)
    patches.wrap(manager, "for_run_step", hooks.after_coroutine(_began_step))
    patches.wrap(manager, "_raw_execute", hooks.coroutine(_new_tool_call))
    patches.wrap(manager, "execute_output_tool_call", hooks.coroutine(_new_output_call))
    patches.wrap(import_module("pydantic_ai._agent_graph").CallToolsNode, "_process_text_response", _answering)


class _PydanticAiRun(AgentRun):
    def __init__(self, prepared: Any) -> None:
        capabilities = import_module("pydantic_ai.capabilities")
        leaves = capabilities.abstract.leaf_capabilities(prepared.run_capability)
        tracers = (leaf.settings.tracer for leaf in leaves if isinstance(leaf, capabilities.Instrumentation))
        native = any(map(framework_spans.gets_verdicts, tracers))
        super().__init__(_NAME, prepared.agent_name, native=native, outside=False)
        self._state, self._remote_calls = prepared.state, set[str]()
        with guarded("reading a run's start", self.recorder):
            self.offered_tools(
                any(getattr(tool, "kind", "") != "tool_search" for tool in prepared.graph_deps.native_tools)
            )
            if deferred := prepared.user_prompt_node.deferred_tool_results:
                # The results in `calls` are of tools that the application ran while the agent was paused.
                self.resumed(_tools_that_ran(self._state.message_history, deferred.calls))

    def read(self, result: Any) -> None:
        """There is no result when the caller left a stream or a loop early."""
        self.note_remote_calls()
        if result is None:
            self.ended(FinishReason.CANCELLED)
        elif type(result.output).__name__ in _PAUSES:
            self.ended(FinishReason.PAUSED)
        else:
            answer = next((message for message in reversed(result.all_messages()) if message.kind == "response"), None)
            self.ended(answer and read_finish_reason(answer.finish_reason), _own_words(answer, result.output))

    def note_remote_calls(self) -> None:
        remote = import_module("pydantic_ai.messages").NativeToolCallPart
        own = (message for message in self._state.message_history if message.run_id == self._state.run_id)
        for part in (part for message in own for part in message.parts):
            if isinstance(part, remote) and part.tool_call_id not in self._remote_calls:
                self._remote_calls.add(part.tool_call_id)
                self.used_remote_tool(part.tool_name, read_only=part.tool_name in tool_calls.REMOTE_READERS)


def _own_words(response: Any, output: object) -> object:
    """What an output function returns is the application's word, not the agent's."""
    if not (response and response.tool_calls):
        return output
    said = response.tool_calls[-1].args_as_dict()
    if isinstance(output, str):
        return output if output in said.values() else None
    data = orjson.loads(as_json(output) or "null")
    is_what_it_said = data in said.values() or (isinstance(data, dict) and said.keys() <= data.keys())
    return output if is_what_it_said else None


def _tools_that_ran(history: list[Any], elsewhere: dict[str, Any]) -> Iterator[str]:
    messages = import_module("pydantic_ai.messages")
    for part in (part for message in reversed(history) for part in reversed(message.parts)):
        if isinstance(part, messages.UserPromptPart) and isinstance(part.content, str):
            return
        answered = isinstance(part, messages.BaseToolReturnPart | messages.RetryPromptPart)
        if answered or getattr(part, "tool_call_id", None) in elsewhere:
            yield part.tool_name or ""


@asynccontextmanager
async def _opening(wrapped: Any, prepared: Any, args: Arguments, kwargs: Keywords) -> AsyncIterator[Any]:
    run = None
    with guarded("reading a framework's call"):
        run = _PydanticAiRun(prepared)
    if run is None:
        async with wrapped(*args, **kwargs) as agent_run:
            yield agent_run
        return
    await run.start_async()
    try:
        with within(run):
            async with wrapped(*args, **kwargs) as agent_run:
                yield agent_run
    except BaseException as error:
        await run.end_async(error)
        raise
    with guarded("reading a framework's result", run.recorder):
        run.read(agent_run.result)
    await run.end_async(None)


def _began_step(_: Any, manager: Any) -> None:
    if (run := agent_runs.running(_NAME)) and any(
        tool.tool_def.kind != "output" for tool in (manager.tools or {}).values()
    ):
        run.offered_tools(True)


def _new_tool_call(_: Any, args: Arguments, kwargs: Keywords) -> ToolCall | None:
    validated = hooks.argument(args, kwargs, 0, "validated")
    tool = validated.tool.tool_def
    if tool.kind == "output":
        return None
    read_only = bool(tool.annotations and tool.annotations.read_only)
    return ToolCall(_NAME, validated.call.tool_name, validated.validated_args.values(), read_only=read_only)


def _new_output_call(*_: object) -> Invocation:
    """Giving the answer is no tool call, but an output function may be what does the work."""
    return Invocation(ToolRecorder("the output function", listed=False))


async def _answering(wrapped: Any, node: Any, args: Arguments, kwargs: Keywords) -> Any:
    final = await hooks.coroutine(_new_output_call)(wrapped, node, args, kwargs)
    run, retry = agent_runs.running(_NAME), None
    if isinstance(run, _PydanticAiRun) and run.may_send_back:
        with guarded("sending a run back"):
            retry = await _retry(run, hooks.argument(args, kwargs, 0, "ctx"), node.model_response, final.output)
    if retry:
        raise retry
    return final


async def _retry(run: _PydanticAiRun, context: Any, response: Any, output: object) -> Any:
    most = context.deps.usage_limits.request_limit
    spent = most is not None and context.state.usage.requests >= most
    if spent or response.tool_calls or read_finish_reason(response.finish_reason) not in (None, FinishReason.SUCCESS):
        return None
    run.note_remote_calls()
    if not (complaint := await run.send_back_async(output)):
        return None
    context.deps.max_output_retries += 1  # Ours must not use up the application's.
    run_context = import_module("pydantic_ai._agent_graph").build_run_context(context)
    retry = import_module("pydantic_ai").ModelRetry(complaint)
    return import_module("pydantic_ai._output").make_retry_signal(retry, run_context)
