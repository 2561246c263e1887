"""LangChain and LangGraph. A graph is a run, and a LangChain agent is a graph. A chain or a model call is not."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from functools import partial
from importlib import import_module
from typing import Any

from effectspan.context.patching import Patches
from effectspan.integrations import agent_runs, asides, hooks, tool_calls
from effectspan.integrations.agent_runs import AgentRun, guarded
from effectspan.integrations.frameworks.langchain import messages, state
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.tool_calls import ToolCall
from effectspan.model.values import FinishReason
from effectspan.runs.invocation import Invocation
from effectspan.settings import settings

_NAME = "langchain"
_UNNAMED = "LangGraph"


def install(patches: Patches) -> None:
    graph, loops = import_module("langgraph.pregel").Pregel, import_module("langgraph.pregel._loop")
    patches.wrap(graph, "stream", partial(_streaming, hooks.generator(_new_run), _passes))
    patches.wrap(graph, "astream", partial(_streaming, hooks.async_generator(_new_run), _async_passes))
    patches.wrap(loops.PregelLoop, "_first", hooks.after(_began_loop))
    patches.wrap(loops.SyncPregelLoop, "__exit__", _leaving_loop)
    patches.wrap(loops.AsyncPregelLoop, "__aexit__", _leaving_loop)
    patches.wrap(import_module("langgraph.pregel._runner"), "run_with_retry", hooks.function(_new_node))
    patches.wrap(import_module("langgraph.pregel._runner"), "arun_with_retry", hooks.coroutine(_new_node))

    tool = import_module("langchain_core.tools").BaseTool
    patches.wrap(tool, "run", hooks.function(_new_tool_call, _read_output))
    patches.wrap(tool, "arun", hooks.coroutine(_new_tool_call, _read_output))

    model = import_module("langchain_core.language_models").BaseChatModel
    managers = import_module("langchain_core.callbacks.manager")
    patches.wrap(model, "_generate_with_cache", hooks.function(_new_model_call))
    patches.wrap(model, "_agenerate_with_cache", hooks.coroutine(_new_model_call))
    patches.wrap(model, "stream", hooks.generator(_new_model_call))
    patches.wrap(model, "astream", hooks.async_generator(_new_model_call))
    patches.wrap(managers.CallbackManagerForLLMRun, "on_llm_end", _model_answered)
    patches.wrap(managers.AsyncCallbackManagerForLLMRun, "on_llm_end", _model_answered)
    state.install(patches)


class _GraphRun(AgentRun):
    _messages_at_the_start = 0

    def __init__(self, graph: Any, config: Any, context: object) -> None:
        self.outer = _running()
        name = (config or {}).get("run_name") or (graph.config or {}).get("run_name")
        super().__init__(_NAME, name if name and graph.name == _UNNAMED else graph.name)
        self.last_answer: Any = None
        self.is_agent = False
        """Whether `create_agent` built it, so that it does nothing but call a model and tools."""
        self._next_input: dict[str, Any] | None = None
        self._message: object = None
        self.context: object = self.outer.context if context is None and self.outer else context
        self.state = state.GraphState(self.recorder.operation)
        self.tool_nodes: set[str] = set()
        self.offered_tools(False)
        with guarded("reading a graph", self.recorder):
            calls_the_model = getattr(getattr(graph.nodes.get("model"), "bound", None), "func", None)
            self.is_agent = getattr(calls_the_model, "__module__", None) == "langchain.agents.factory" or (
                "langchain_create_agent" in (graph.config or {}).get("metadata", {}).values()
            )
            self.tool_nodes = {name for name, node in graph.nodes.items() if getattr(node.bound, "tools_by_name", None)}
            if self.tool_nodes:
                self.has_tools()

    def has_tools(self) -> None:
        self.offered_tools(True)
        if self.outer:
            self.outer.has_tools()

    def began_loop(self, loop: Any) -> None:
        self.state.loop = loop
        given = loop.input.get("messages") if isinstance(loop.input, dict) else None
        self._messages_at_the_start = max(
            len(state.value_of(loop, "messages") or ()), len(given) if isinstance(given, list) else 0
        )
        goes_on = loop.input is None or type(loop.input).__name__ == "Command"
        if loop.checkpointer and (goes_on or loop.config["configurable"].get("__pregel_resuming")):
            pending = [each for _, key, value in loop.checkpoint_pending_writes if key == "messages" for each in value]
            history = [*(state.value_of(loop, "messages") or ()), *pending] if self.is_agent else None
            self.resumed(history and messages.tools_since_the_request(history))

    def leaving_loop(self, loop: Any, error: BaseException | None) -> None:
        """Streams show only what was asked for, so the ending is read from the loop."""
        self._next_input = None
        self.state.settle()
        raised = {kind.__name__ for kind in type(error).__mro__}
        # A caller may well stop reading at the interrupt.
        interrupted = any(key == "__interrupt__" for _, key, _ in loop.checkpoint_pending_writes)
        if "GraphInterrupt" in raised or (interrupted and "GeneratorExit" in raised):
            self.ended(FinishReason.PAUSED)
        elif error is None and loop.status == "done":
            history = state.value_of(loop, "messages")
            ending = messages.ending_of(history[-1] if history and isinstance(history, list) else self.last_answer)
            structured = state.value_of(loop, "structured_response")
            message = ending.message if structured is None else structured
            self.recorder.result = state.whole(loop)
            self.model_ended(ending.finish_reason, message)
            if self.is_agent and isinstance(history, list):
                self.answered(messages.answered_tools(history[self._messages_at_the_start :]))
            if self.may_send_back and self.is_agent and self.reason is FinishReason.SUCCESS and not loop.is_nested:
                given = loop.input if isinstance(loop.input, dict) else {}
                self._next_input = {"messages": []} if loop.checkpointer else given | {"messages": history}
                self._message = message

    def next_pass(self, complaint: str | None, args: Arguments, kwargs: Keywords) -> tuple[Arguments, Keywords] | None:
        """Sending back is one more turn of the conversation, from the latest checkpoint if there is one."""
        if not complaint or self._next_input is None:
            return None
        with guarded("sending a run back", self.recorder):
            config = _without(hooks.argument(args, kwargs, 1, "config") or {}, "run_id")
            config["configurable"] = _without(config.get("configurable", {}), "checkpoint_id")
            history = [*self._next_input["messages"], {"role": "user", "content": complaint}]
            return (self._next_input | {"messages": history}, config), _without(kwargs, "input", "config")
        return None

    def complaint(self) -> str | None:
        return self.send_back(self._message) if self._next_input else None

    async def complaint_async(self) -> str | None:
        return await self.send_back_async(self._message) if self._next_input else None


def _running() -> _GraphRun | None:
    run = agent_runs.running(_NAME)
    return run if isinstance(run, _GraphRun) else None


def _without(mapping: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key not in keys}


def _new_run(graph: Any, args: Arguments, kwargs: Keywords) -> _GraphRun:
    config = hooks.argument(args, kwargs, 1, "config")
    run = _GraphRun(graph, config, kwargs.get("context"))
    with guarded("reading a thread's id", run.recorder):
        settings_given = (graph.config or {}).get("configurable", {}) | ((config or {}).get("configurable") or {})
        run.in_conversation(settings_given.get("thread_id"), hooks.argument(args, kwargs, 0, "input"))
    return run


def _streaming(hook: Any, passes: Any, wrapped: Any, graph: Any, args: Arguments, kwargs: Keywords) -> Any:
    return hook(partial(passes, wrapped) if settings.send_back else wrapped, graph, args, kwargs)


def _passes(stream: Any, /, *args: Any, **kwargs: Any) -> Iterator[Any]:
    run = _running()
    yield from stream(*args, **kwargs)
    while run and (again := run.next_pass(run.complaint(), args, kwargs)):
        with run.recorder.handle.prolonged():
            yield from stream(*again[0], **again[1])


async def _async_passes(stream: Any, /, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
    run = _running()
    async with aclosing(stream(*args, **kwargs)) as chunks:
        async for chunk in chunks:
            yield chunk
    while run and (again := run.next_pass(await run.complaint_async(), args, kwargs)):
        with run.recorder.handle.prolonged():
            async with aclosing(stream(*again[0], **again[1])) as chunks:
                async for chunk in chunks:
                    yield chunk


def _began_loop(loop: Any, _: object) -> None:
    if run := _running():
        run.began_loop(loop)


def _leaving_loop(wrapped: Any, loop: Any, args: Arguments, kwargs: Keywords) -> Any:
    if run := _running():
        with guarded("reading a graph's state"):
            run.leaving_loop(loop, args[1])
    return wrapped(*args, **kwargs)


def _new_node(_: Any, args: Arguments, kwargs: Keywords) -> Invocation | None:
    """A node of the application's can do the job itself."""
    run, name = _running(), args[0].name
    if run and name in run.tool_nodes:
        run.state.tools_will_write(args[0].writes)
    return asides.step(name, run.recorder.declaration) if run and not run.is_agent else None


def _new_model_call(_: Any, args: Arguments, kwargs: Keywords) -> Invocation | None:
    # A forced tool is how structured output is asked for.
    if kwargs.get("tools") and kwargs.get("tool_choice") in (None, "auto") and (run := _running()):
        run.has_tools()
    return asides.model_call()


def _model_answered(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    with guarded("reading a model's answer"):
        generations = hooks.argument(args, kwargs, 0, "response").generations
        if generations and generations[0] and (answer := getattr(generations[0][0], "message", None)):
            _note_answer(answer)
    return wrapped(*args, **kwargs)


def _note_answer(answer: Any) -> None:
    if run := _running():
        run.last_answer = answer
        for name in messages.remote_tools(answer):
            run.used_remote_tool(name, read_only=name in tool_calls.REMOTE_READERS)
    elif (call := tool_calls.calling()) and not tool_calls.REMOTE_READERS.issuperset(messages.remote_tools(answer)):
        call.ran_remotely()


def _new_tool_call(tool: Any, args: Arguments, kwargs: Keywords) -> ToolCall | None:
    if tool_calls.calling(tool.name):
        return None
    if run := _running():
        run.has_tools()
    given = hooks.argument(args, kwargs, 0, "tool_input")
    read_only = bool((tool.metadata or {}).get("readOnlyHint"))
    values = given.values() if isinstance(given, dict) else [given]
    call = ToolCall(_NAME, tool.name, values, read_only=read_only, tool=tool)
    return call.is_handed(context=run and run.context, configurable=state.configured_objects(kwargs.get("config")))


def _read_output(call: ToolCall, output: Any) -> None:
    kind = type(output).__name__
    if kind == "ToolMessage" and output.status == "error":
        call.ended(FinishReason.ERROR)
    elif kind == "Command" and output.goto:
        call.really_ran = False  # a hand-off
    elif kind == "Command" and isinstance(output.update, dict):
        run = agent_runs.running(_NAME, call.recorder.parent)
        if isinstance(run, _GraphRun):
            run.state.tool_returned(call.recorder.operation, output.update)
