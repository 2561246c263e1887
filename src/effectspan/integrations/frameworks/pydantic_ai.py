"""Pydantic AI."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager
from functools import partial
from importlib import import_module
from typing import Any

import orjson
from opentelemetry import trace

from effectspan.claims.finish_reasons import read_finish_reason
from effectspan.claims.structured import as_json
from effectspan.context.patching import Patches
from effectspan.detectors.results import reports_failure
from effectspan.integrations import agent_runs, endings, hook_points, hooks, tool_calls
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
    wrap, wrap_if_there = partial(hook_points.wrap, patches), partial(hook_points.wrap_if_there, patches)
    # The releases that have the first take an agent's name from the frame that calls `Agent.iter`.
    if not wrap_if_there(partial(_opening, _prepared_run), "pydantic_ai.agent:_PreparedAgentRun.open"):
        wrap(partial(_opening, _iterated_run), "pydantic_ai:Agent.iter")
    wrap(hooks.after_coroutine(_began_step), *_of_the_manager("for_run_step"))
    if not wrap_if_there(hooks.coroutine(_new_tool_call), *_of_the_manager("_raw_execute")):
        wrap(hooks.coroutine(_new_toolset_call), "pydantic_ai.toolsets:CombinedToolset.call_tool")
    wrap_if_there(hooks.coroutine(_new_output_call), *_of_the_manager("execute_output_tool_call"))
    answering = ("_process_text_response", "_handle_text_response")
    wrap(_answering, *(f"pydantic_ai._agent_graph:CallToolsNode.{name}" for name in answering))


def _of_the_manager(method: str) -> list[str]:
    return [f"pydantic_ai.{module}:ToolManager.{method}" for module in ("tool_manager", "_tool_manager")]


class _PydanticAiRun(AgentRun):
    def __init__(self, name: str | None, tracers: Iterable[Any], deferred: Any) -> None:
        """`deferred` is the answers with which a paused run is resumed, if it is."""
        super().__init__(_NAME, name, native=any(map(framework_spans.gets_verdicts, tracers)), outside=False)
        self._deferred, self._remote_calls = deferred, set[str]()
        self._state: Any = None

    def began(self, context: Any) -> None:
        self._state = context.state
        self.in_conversation(getattr(self._state, "conversation_id", None), getattr(context.deps, "prompt", None))
        remote = context.deps.native_tools if hasattr(context.deps, "native_tools") else context.deps.builtin_tools
        self.offered_tools(any(getattr(tool, "kind", "") != "tool_search" for tool in remote))
        if self._deferred:
            # The results in `calls` are of tools that the application ran while the agent was paused.
            self.resumed(_tools_that_ran(self._state.message_history, self._deferred.calls))

    def read(self, result: Any) -> None:
        """There is no result when the caller left a stream or a loop early."""
        self.note_remote_calls()
        self.recorder.result = result
        if result is None:
            self.ended(FinishReason.CANCELLED)
        elif type(result.output).__name__ in _PAUSES:
            self.ended(FinishReason.PAUSED)
        else:
            answer = _last_response(result.all_messages())
            self.model_ended(answer and read_finish_reason(answer.finish_reason), _own_words(answer, result.output))
            if not self._deferred:
                self.answered(_answered_tools(result.new_messages()))

    def before_end(self, error: BaseException | None) -> None:
        """Older releases raise the same error for an empty answer, whatever cut it short."""
        if type(error).__name__ == "UnexpectedModelBehavior" and self._state:
            answer = _last_response(self._state.message_history)
            if (reason := answer and read_finish_reason(answer.finish_reason)) in endings.CUT_SHORT:
                self.reason = reason

    def note_remote_calls(self) -> None:
        remote = hook_points.find("pydantic_ai.messages:NativeToolCallPart", "pydantic_ai.messages:BuiltinToolCallPart")
        own = (message for message in self._state.message_history if message.run_id == self._state.run_id)
        for part in (part for message in own for part in message.parts):
            if isinstance(part, remote) and part.tool_call_id not in self._remote_calls:
                self._remote_calls.add(part.tool_call_id)
                self.used_remote_tool(part.tool_name, read_only=part.tool_name in tool_calls.REMOTE_READERS)


def _last_response(messages: list[Any]) -> Any:
    return next((message for message in reversed(messages) if message.kind == "response"), None)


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


def _answered_tools(messages: list[Any]) -> Iterator[str]:
    for part in (part for message in messages for part in message.parts if part.part_kind == "tool-return"):
        if getattr(part, "outcome", "success") == "success" and not reports_failure(part.content):
            yield part.tool_name


def _tools_that_ran(history: list[Any], elsewhere: dict[str, Any]) -> Iterator[str]:
    messages = import_module("pydantic_ai.messages")
    for part in (part for message in reversed(history) for part in reversed(message.parts)):
        if isinstance(part, messages.UserPromptPart) and isinstance(part.content, str):
            return
        answered = isinstance(part, messages.BaseToolReturnPart | messages.RetryPromptPart)
        if answered or getattr(part, "tool_call_id", None) in elsewhere:
            yield part.tool_name or ""


def _prepared_run(prepared: Any, _: Keywords) -> _PydanticAiRun:
    deferred = prepared.user_prompt_node.deferred_tool_results
    return _PydanticAiRun(prepared.agent_name, _tracers(prepared.run_capability), deferred)


def _iterated_run(agent: Any, kwargs: Keywords) -> _PydanticAiRun:
    chosen = getattr(agent, "_instrument" if hasattr(agent, "_instrument") else "instrument", None)
    chosen = agent._instrument_default if chosen is None else chosen
    chosen = getattr(kwargs.get("model") or agent.model, "instrumentation_settings", chosen)
    tracers = [getattr(chosen, "tracer", None) or trace.get_tracer(_NAME)] if chosen else []
    for capability in (getattr(agent, "root_capability", None), *(kwargs.get("capabilities") or ())):
        tracers += _tracers(capability)
    return _PydanticAiRun(agent.name, tracers, kwargs.get("deferred_tool_results"))


def _tracers(capability: Any) -> list[Any]:
    leaves: list[Any] = []
    if hasattr(capability, "apply"):
        capability.apply(leaves.append)
    tracing = hook_points.find("pydantic_ai.capabilities:Instrumentation") if leaves else None
    return [leaf.settings.tracer for leaf in leaves if isinstance(leaf, tracing or ())]


@asynccontextmanager
async def _opening(
    new_run: Callable[[Any, Keywords], _PydanticAiRun], wrapped: Any, subject: Any, args: Arguments, kwargs: Keywords
) -> AsyncIterator[Any]:
    run = None
    with guarded("reading a framework's call"):
        run = new_run(subject, kwargs)
    if run is None:
        async with wrapped(*args, **kwargs) as agent_run:
            yield agent_run
        return
    await run.start_async()
    try:
        with within(run):
            async with wrapped(*args, **kwargs) as agent_run:
                with guarded("reading a run's start", run.recorder):
                    run.began(agent_run.ctx)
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


def _new_tool_call(manager: Any, args: Arguments, kwargs: Keywords) -> ToolCall | None:
    validated = hooks.argument(args, kwargs, 0, "validated")
    if validated.tool.tool_def.kind == "output":
        return None
    return _tool_call(validated.call.tool_name, validated.validated_args, manager.ctx, validated.tool)


def _new_toolset_call(_: Any, args: Arguments, kwargs: Keywords) -> Invocation | None:
    """Toolsets nest, and the outermost has the call."""
    name, given, context, tool = (
        hooks.argument(args, kwargs, *place) for place in enumerate(("name", "tool_args", "ctx", "tool"))
    )
    if not agent_runs.running(_NAME):
        return None
    return _new_output_call() if tool.tool_def.kind == "output" else _tool_call(name, given, context, tool)


def _tool_call(name: str, given: dict[str, Any], context: Any, tool: Any) -> ToolCall:
    read_only = bool(getattr(getattr(tool.tool_def, "annotations", None), "read_only", False))
    while hasattr(tool, "source_tool"):  # A combined toolset wraps each of its tools.
        tool = tool.source_tool
    return ToolCall(_NAME, name, given.values(), read_only=read_only, tool=tool).is_handed(deps=context.deps)


def _new_output_call(*_: object) -> Invocation:
    """Giving the answer is no tool call, but an output function may be what does the work."""
    return Invocation(ToolRecorder("the output function", listed=False))


async def _answering(wrapped: Any, node: Any, args: Arguments, kwargs: Keywords) -> Any:
    final = await hooks.coroutine(_new_output_call)(wrapped, node, args, kwargs)
    run, retry = agent_runs.running(_NAME), None
    if isinstance(run, _PydanticAiRun) and run.may_send_back:
        with guarded("sending a run back"):
            output = getattr(final, "data", final).output  # Older releases give the graph's end node.
            retry = await _retry(run, hooks.argument(args, kwargs, 0, "ctx"), node.model_response, output)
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
    budget = "max_output_retries" if hasattr(context.deps, "max_output_retries") else "max_result_retries"
    setattr(context.deps, budget, getattr(context.deps, budget) + 1)  # Ours must not use up the application's.
    if make_signal := hook_points.find("pydantic_ai._output:make_retry_signal"):
        run_context = import_module("pydantic_ai._agent_graph").build_run_context(context)
        return make_signal(import_module("pydantic_ai").ModelRetry(complaint), run_context)
    prompt = import_module("pydantic_ai.messages").RetryPromptPart(complaint)
    return import_module("pydantic_ai.exceptions").ToolRetryError(prompt)
