"""Microsoft Agent Framework. The `run` of an agent or a workflow gives a coroutine, or a `ResponseStream`.

With `send_back`, the verdict is on a span of ours around the attempts' native spans. When the application's own
middleware calls the agent twice, it is on the first attempt's span.
"""

import warnings
from functools import partial
from importlib import import_module
from typing import Any

from effectspan.claims.finish_reasons import asks_for_tool, read_finish_reason
from effectspan.context.operations import muted
from effectspan.context.patching import Patches
from effectspan.integrations import agent_runs, hook_points, hooks
from effectspan.integrations.frameworks.agent_framework import response_stream
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.teams import TeamRun, current_run, note_session_files, step
from effectspan.integrations.tool_calls import ToolCall
from effectspan.model.values import FinishReason
from effectspan.runs.invocation import off_the_loop
from effectspan.settings import settings

_NAME = "agent_framework"
_OWN_TOOLS = tuple(f"agent_framework._harness.{name}" for name in ("_todo", "_memory", "_file_memory", "_mode"))
_STATES = {
    "IDLE": FinishReason.SUCCESS,
    "IDLE_WITH_PENDING_REQUESTS": FinishReason.PAUSED,
    "FAILED": FinishReason.ERROR,
    "CANCELLED": FinishReason.CANCELLED,
}


def install(patches: Patches) -> None:
    agents, tools = import_module("agent_framework._agents"), import_module("agent_framework._tools")
    layer = import_module("agent_framework._middleware").AgentMiddlewareLayer

    def running_raw_agent(wrapped: Any, agent: Any, args: Arguments, kwargs: Keywords) -> Any:
        if isinstance(agent, layer):
            return wrapped(*args, **kwargs)
        return _running(_AgentFrameworkAgentRun, wrapped, agent, args, kwargs)

    patches.wrap(layer, "run", _running_agent)
    patches.wrap(agents.RawAgent, "run", running_raw_agent)
    patches.wrap(agents.BaseAgent, "_run_after_providers", _saving_history)
    patches.wrap(tools.FunctionInvocationLayer, "get_response", _looping)
    at_a_limit = "agent_framework._tools:_ensure_function_invocation_limit_fallback_response"
    if not hook_points.wrap_if_there(patches, hooks.after(_note_limit), at_a_limit):
        hook_points.wrap(patches, _asking, "agent_framework:BaseChatClient.get_response")
    invoking = (f"agent_framework:FunctionTool.{name}" for name in ("_invoke_function", "invoke"))
    hook_points.wrap(patches, hooks.coroutine(_new_call), *invoking)
    response_stream.install(patches)
    note_session_files(
        patches,
        "agent_framework:FileCheckpointStorage._validate_file_path",
        "agent_framework._sessions:FileHistoryProvider._session_file_path",
        "agent_framework._sessions:FileSessionStore._session_file_path",
    )
    patches.wrap(import_module("agent_framework._workflows._workflow").Workflow, "run", partial(_running, _WorkflowRun))
    executor = import_module("agent_framework._workflows._executor").Executor
    patches.wrap(executor, "execute", hooks.coroutine(lambda executor, *_: step(_NAME, executor.id)))
    if functional := hook_points.find("agent_framework._workflows._functional:FunctionalWorkflow"):
        patches.wrap(functional, "run", partial(_running, _WorkflowRun))
        patches.wrap(functional, "_execute", hooks.coroutine(lambda workflow, *_: step(_NAME, workflow.name)))


def _is_traced() -> bool:
    return bool(import_module("agent_framework.observability").OBSERVABILITY_SETTINGS.ENABLED)


class _AgentFrameworkAgentRun(TeamRun):
    def __init__(self, agent: Any, args: Arguments, kwargs: Keywords) -> None:
        # Each attempt has a span of its own, so a run that may be sent back needs ours around them.
        native = _is_traced() and not (settings.send_back and current_run(_NAME) is None)
        super().__init__(_NAME, agent.name, agent, duty=id(agent), native=native, outside=False)
        self.has_read_history = self.may_call_tools = False
        session = getattr(kwargs.get("session"), "session_id", None)
        self.in_conversation(session, hooks.argument(args, kwargs, 0, "messages"))

    def read(self, response: Any) -> None:
        if response is not None:
            self.recorder.result = response
            self._read(response.messages, _finish_reason(response))

    def read_stream(self, updates: list[Any], is_whole: bool) -> None:
        self.recorder.result = updates
        finish = next(filter(None, map(_finish_reason, reversed(updates))), None)
        if is_whole or (updates and _finish_reason(updates[-1]) and not asks_for_tool(finish)):
            self._read(updates, finish)

    def _read(self, messages: list[Any], finish: object) -> None:
        contents = [(message.role, content) for message in messages for content in message.contents]
        for name in {_remote_tool(content) for _, content in contents} - {""}:
            self.used_remote_tool(name, read_only=name == "search")
        said = _last_words(messages)
        if any(content.user_input_request for _, content in contents):
            self.ended(FinishReason.PAUSED)
        elif any((content.additional_properties or {}).get("model_output_kind") == "refusal" for content in said):
            self.ended(FinishReason.REFUSED)
        else:
            self.model_ended(read_finish_reason(finish), "".join(content.text for content in said))

    def ask_again(self, *, last_result: Any, **_: Any) -> tuple[bool, str | None]:
        with agent_runs.guarded("sending an Agent Framework run back", self.recorder):
            self.read(last_result)
            if self.reason is FinishReason.SUCCESS:
                why = self.send_back("".join(content.text for content in _last_words(last_result.messages)))
                return why is not None, why
        return False, None


def _finish_reason(response: Any) -> object:
    """Older releases keep it only on the model's own response."""
    return getattr(response, "finish_reason", None) or getattr(response.raw_representation, "finish_reason", None)


def _last_words(messages: list[Any]) -> list[Any]:
    """The text after the last tool call. A response's own `text` joins that of every turn."""
    said: list[Any] = []
    for message in messages:
        for content in message.contents:
            if message.role == "user" or content.type.endswith(("_call", "_result")):
                said = []
            elif content.type == "text":
                said.append(content)
    return said


def _remote_tool(content: Any) -> str:
    if content.type == "function_call":
        return str(content.name) if getattr(content, "hosted", False) else ""
    return str(content.type.removesuffix("_tool_call")) if content.type.endswith("_tool_call") else ""


class _WorkflowRun(TeamRun):
    def __init__(self, workflow: Any, _: Arguments, kwargs: Keywords) -> None:
        is_named = workflow.name != getattr(workflow, "_generated_name", None)
        name = workflow.name if is_named else "workflow"
        super().__init__(_NAME, name, workflow, duty=id(workflow), native=_is_traced(), outside=False)
        if kwargs.get("responses") or kwargs.get("checkpoint_id"):
            self.resumed()

    def read(self, result: Any) -> None:
        self.read_stream(result.status_timeline(), is_whole=True)
        self.recorder.result = result

    def read_stream(self, events: list[Any], is_whole: bool) -> None:
        self.recorder.result = events
        states = [event.state.value for event in events if event.type == "status"]
        if reason := _STATES.get(states[-1] if states else ""):
            self.ended_as_team(reason)


_Kind = type[_AgentFrameworkAgentRun] | type[_WorkflowRun]


def _running_agent(wrapped: Any, agent: Any, args: Arguments, kwargs: Keywords) -> Any:
    if settings.send_back and hook_points.find("agent_framework:AgentLoopMiddleware"):
        with agent_runs.guarded("preparing to send an Agent Framework run back"):
            kwargs = kwargs | {"middleware": [*(kwargs.get("middleware") or ()), _send_back_middleware()]}
    return _running(_AgentFrameworkAgentRun, wrapped, agent, args, kwargs)


def _send_back_middleware() -> Any:
    async def should_continue(**state: Any) -> tuple[bool, str | None]:
        with agent_runs.guarded("sending an Agent Framework run back"):
            run = current_run(_NAME)
            if isinstance(run, _AgentFrameworkAgentRun) and run.may_send_back:
                return await off_the_loop(partial(run.ask_again, **state))
        return False, None

    def next_message(*, feedback: str, messages: Any, last_result: Any, session: Any, **_: Any) -> Any:
        return feedback if session else [*messages, *last_result.messages, feedback]

    with warnings.catch_warnings(action="ignore"):  # that it is experimental
        return import_module("agent_framework").AgentLoopMiddleware(
            should_continue,
            max_iterations=None,
            next_message=next_message,
            inject_progress=False,
            return_final_only=True,
        )


def _running(kind: _Kind, wrapped: Any, subject: Any, args: Arguments, kwargs: Keywords) -> Any:
    if not kwargs.get("stream"):
        result = wrapped(*args, **kwargs)  # Now, so that it refuses bad arguments as early as it would have.
        return hooks.coroutine(kind, kind.read)(lambda *_, **__: result, subject, args, kwargs)
    with agent_runs.guarded("reading a framework's call") as guard:
        run = kind(subject, args, kwargs)
    make = partial(wrapped, *args, **kwargs)
    return make() if guard.fault else response_stream.follow(run, make, run.read_stream)


async def _saving_history(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    """For a stream this runs in the consumer's context, which may be a tool call or a step."""
    with muted():
        return await wrapped(*args, **kwargs)


def _looping(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    """The first place where the session's messages, and the tools of every source, are all together."""
    with agent_runs.guarded("reading an Agent Framework request"):
        run, options = current_run(_NAME), kwargs.get("options") or {}
        if isinstance(run, _AgentFrameworkAgentRun) and options.get("tools"):
            run.cut, run.may_call_tools = None, options.get("tool_choice") != "none"
            run.has_tools()
            if not run.has_read_history:
                run.has_read_history = True
                _note_earlier_work(run, hooks.argument(args, kwargs, 0, "messages"), options.get("conversation_id"))
    return wrapped(*args, **kwargs)


def _note_earlier_work(run: _AgentFrameworkAgentRun, messages: list[Any], remote_history: object) -> None:
    if not any(
        content.type == "function_approval_response" for message in messages[-1:] for content in message.contents
    ):
        return
    names: dict[str, str] = {}
    ran: list[str] = []
    for message in messages:
        if message.role == "user" and message.text and message is not messages[-1]:
            ran = []
        for content in message.contents:
            if content.type == "function_call":
                names[content.call_id] = content.name
            elif content.type == "function_result":
                ran.append(names.get(content.call_id, ""))
    run.resumed(None if remote_history else ran)


def _note_limit(*_: object) -> None:
    """At any limit the framework asks for a last answer, passes it through here, and ends green."""
    if run := current_run(_NAME):
        run.cut = FinishReason.LIMIT


def _asking(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    """In older releases, a limit shows only in that the last request forbids the tools."""
    with agent_runs.guarded("reading an Agent Framework request"):
        run, options = current_run(_NAME), kwargs.get("options") or {}
        if isinstance(run, _AgentFrameworkAgentRun) and run.may_call_tools and options.get("tool_choice") == "none":
            run.cut = FinishReason.LIMIT
    return wrapped(*args, **kwargs)


def _new_call(tool: Any, args: Arguments, kwargs: Keywords) -> ToolCall | None:
    if str(getattr(tool.func, "__module__", "")).startswith(_OWN_TOOLS):
        return None
    given = hooks.argument(args, kwargs, 0, "call_kwargs") or kwargs.get("arguments") or {}
    call = ToolCall(_NAME, tool.name, dict(given).values(), tool=tool)
    if parameter := tool._context_parameter_name:
        context = dict(given).get(parameter) or kwargs.get("context")
        session = getattr(context, "session", None)
        call.is_handed(session=session and session.state, kwargs=dict(getattr(context, "kwargs", {})) or None)
    return call
