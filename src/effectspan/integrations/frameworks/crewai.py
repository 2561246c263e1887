"""CrewAI. A flow, a crew or a lone agent is a run, and each task is a part of its crew's.

Neither instrumentation has a span for `akickoff`, and OpenLLMetry has none for tools, so we make those.
"""

import asyncio
import inspect
from functools import partial
from importlib import import_module
from typing import Any

from effectspan.claims.finish_reasons import read_finish_reason
from effectspan.context.patching import Patches
from effectspan.integrations import agent_runs, endings, hook_points, hooks, tool_calls
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.teams import TeamRun, bookkeeping, doubt_if_mcp, step
from effectspan.integrations.tool_calls import ToolCall
from effectspan.model.values import FinishReason, GapCause
from effectspan.runs import wrapping
from effectspan.runs.invocation import off_the_loop
from effectspan.settings import settings

_NAME = "crewai"
# An agent's loop and its memory are flows too, and its memory has tools.
_INTERNAL = ("crewai.agents.", "crewai.experimental.agent_executor", "crewai.memory.", "crewai.tools.memory_tools")
_EXECUTOR_HOMES = ("agents", "experimental")
_AT_THE_LIMIT = "handle_max_iterations_exceeded"


def install(patches: Patches) -> None:
    crewai = import_module("crewai")
    lite, base_tool = import_module("crewai.lite_agent"), import_module("crewai.tools.base_tool")
    structured_tool = import_module("crewai.tools.structured_tool").CrewStructuredTool
    for owner, plain, awaited, new_call, read in (
        (crewai.Crew, ("kickoff", "replay"), ("akickoff",), _new_crew, _read_crew),
        (crewai.Flow, (), ("kickoff_async", "resume_async"), _new_flow, _read_flow),
        (crewai.Task, ("_execute_core",), ("_aexecute_core",), _new_task, _read_agent),
        (crewai.Agent, ("kickoff", "execute_task"), ("kickoff_async", "aexecute_task"), _new_agent, _read_agent),
        (lite.LiteAgent, ("kickoff",), (), _new_agent, _read_agent),
        (base_tool.BaseTool, ("run",), ("arun",), _new_call, _read_call),
        (base_tool.Tool, ("run",), ("arun",), _new_call, _read_call),
        (structured_tool, ("invoke",), ("ainvoke",), _new_call, _read_call),
    ):
        for names, hook in ((plain, hooks.function), (awaited, hooks.coroutine)):
            for name in names:
                patches.wrap(owner, name, hook(new_call, read))
    patches.wrap(crewai.Flow, "_execute_method", _running_step)
    saving = hooks.function(lambda *_: step(_NAME, "the task's output"))
    patches.wrap(crewai.Task, "_save_file", saving)
    hook_points.wrap_if_there(patches, saving, "crewai:Task._save_artifact")
    for name, wrapper in (
        ("AgentExecutor.invoke", _looping),
        ("AgentExecutor.invoke_async", _looping_async),
        (_AT_THE_LIMIT, hooks.after(_note_limit)),
    ):
        hook_points.wrap(patches, wrapper, *(f"crewai.{home}.agent_executor:{name}" for home in _EXECUTOR_HOMES))
    patches.wrap(lite, _AT_THE_LIMIT, hooks.after(_note_limit))
    hook_points.wrap_if_there(patches, hooks.after(_note_limit), f"crewai.agents.crew_agent_executor:{_AT_THE_LIMIT}")
    patches.wrap(import_module("crewai.events.event_bus").CrewAIEventsBus, "emit", _emitting)
    patches.wrap(import_module("crewai.agents.cache.cache_handler").CacheHandler, "read", _reading_the_cache)
    store = import_module("crewai.memory.storage.kickoff_task_outputs_storage").KickoffTaskOutputsSQLiteStorage
    for name in ("__init__", "delete_all"):  # A flow's step builds its crew.
        patches.wrap(store, name, bookkeeping)
    hook_points.wrap_if_there(patches, bookkeeping, "crewai.memory.unified_memory:Memory.model_post_init")


def _only_delegates(subject: Any, kwargs: Keywords) -> bool:
    """These calls give a stream or restore a checkpoint, and the run itself is a second call."""
    return bool(getattr(subject, "stream", False) or getattr(kwargs.get("from_checkpoint"), "restore_from", None))


def _new_crew(crew: Any, args: Arguments, kwargs: Keywords) -> TeamRun | None:
    replays = isinstance(hooks.argument(args, kwargs, 0, "task_id"), str)
    if _only_delegates(crew, kwargs) and not replays:
        return None
    run = TeamRun(_NAME, crew.name or "crew", crew)
    if replays or getattr(crew, "checkpoint_kickoff_event_id", None):
        run.resumed()
    return run


def _read_crew(run: TeamRun, output: Any) -> None:
    run.recorder.result = output
    run.ended_as_team(None, None if run.recorder.swallowed_error else getattr(output, "raw", None))


def _new_flow(flow: Any, _: Arguments, kwargs: Keywords) -> TeamRun | None:
    resumes = flow.pending_feedback is not None
    if type(flow).__module__.startswith(_INTERNAL) or (_only_delegates(flow, kwargs) and not resumes):
        return None
    run = TeamRun(_NAME, flow.name or type(flow).__name__, flow)
    if resumes or getattr(flow, "checkpoint_completed_methods", None):
        run.resumed()
    return run


def _read_flow(run: TeamRun, output: Any) -> None:
    run.recorder.result = output
    run.ended_as_team(FinishReason.PAUSED if type(output).__name__ == "HumanFeedbackPending" else None)


def _running_step(wrapped: Any, flow: Any, args: Arguments, kwargs: Keywords) -> Any:
    """Only the method itself: the flow saves its state in the same call."""
    if len(args) > 1 and not type(flow).__module__.startswith(_INTERNAL):
        name, method, *rest = args
        kind = wrapping.coroutine_function if asyncio.iscoroutinefunction(method) else wrapping.plain_function
        args = (name, kind(method, lambda *_: step(_NAME, name)), *rest)
    return wrapped(*args, **kwargs)


class _CrewAiAgentRun(TeamRun):
    def __init__(self, agent: Any, task: Any, given_tools: Any) -> None:
        # A role may be a template, and filled in it would be a new name for each input.
        name = str(getattr(agent, "_original_role", None) or agent.role).strip()
        any_tool = any(map(_is_work, given_tools or getattr(task, "tools", None) or agent.tools or ()))
        super().__init__(_NAME, name, agent, duty=id(task or agent))
        self.task, self.model_failed = task, False
        if any_tool or getattr(agent, "mcps", None) or getattr(agent, "apps", None):
            self.has_tools()
        for tool in getattr(agent.llm, "builtin_tools", None) or ():
            self.may_use_remote_tool(tool)
        if type(agent).__module__.startswith("crewai.agents.agent_adapters.") or getattr(agent, "a2a", None):
            self.recorder.operation.add_gap(GapCause.REMOTE_WORK, "may hand its work to an agent outside CrewAI")
        if getattr(agent, "checkpoint_kickoff_event_id", None):
            self.resumed()

    def judge(self) -> TeamRun | None:
        """The run to ask whether this agent may finish. A crew can be judged only at the end of its last task."""
        if self.task and (self.task.output_file or getattr(self.task, "artifact", None)):
            return None
        tasks = getattr(self.team.subject, "tasks", None) if self.team else None
        is_last = bool(tasks) and tasks[-1] is self.task and not self.task.async_execution  # type: ignore[index]
        return next((run for run in (self, self.team if is_last else None) if run and run.may_send_back), None)


def _agent_run() -> _CrewAiAgentRun | None:
    run = agent_runs.running(_NAME)
    return run if isinstance(run, _CrewAiAgentRun) else None


def _new_task(task: Any, args: Arguments, kwargs: Keywords) -> _CrewAiAgentRun | None:
    agent = hooks.argument(args, kwargs, 0, "agent") or task.agent
    return _CrewAiAgentRun(agent, task, hooks.argument(args, kwargs, 2, "tools")) if agent else None


def _new_agent(agent: Any, _: Arguments, kwargs: Keywords) -> _CrewAiAgentRun | None:
    run = _agent_run()
    if _only_delegates(agent, kwargs) or (run and run.subject is agent):
        return None
    return _CrewAiAgentRun(agent, None, kwargs.get("tools"))


def _read_agent(run: _CrewAiAgentRun, output: Any) -> None:
    run.recorder.result = output
    run.model_ended(FinishReason.ERROR if run.model_failed else None, getattr(output, "raw", output))


def _looping(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    """Each call is a new attempt, as after a guardrail."""
    run = _new_attempt()
    result = wrapped(*args, **kwargs)
    while run and not inspect.isawaitable(result) and (inputs := _sent_back(run, args, kwargs, result)):
        result = wrapped(inputs)
    return result


async def _looping_async(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    run = _new_attempt()
    result = await wrapped(*args, **kwargs)
    while run and settings.send_back and (inputs := await off_the_loop(partial(_sent_back, run, args, kwargs, result))):
        result = await wrapped(inputs)
    return result


def _new_attempt() -> _CrewAiAgentRun | None:
    if run := _agent_run():
        run.cut = None
    return run


def _sent_back(run: _CrewAiAgentRun, args: Arguments, kwargs: Keywords, result: Any) -> dict[str, Any] | None:
    with agent_runs.guarded("sending a CrewAI run back"):
        judge = run.judge()
        if judge and not run.cut and (why := judge.send_back(result["output"])):
            inputs: dict[str, Any] = hooks.argument(args, kwargs, 0, "inputs")
            return inputs | {"input": f"{inputs['input']}\n\nYou answered: {result['output']}\n\n{why}"}
    return None


def _note_limit(*_: object) -> None:
    """At its limit the framework asks for a last answer, and ends green."""
    if run := _agent_run():
        run.cut = FinishReason.LIMIT


def _emitting(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    """Only here is the model's finish reason to be had. A call with no agent is a converter's, or the memory's."""
    event = hooks.argument(args, kwargs, 1, "event")
    if type(event).__name__ == "LLMCallCompletedEvent" and (run := _agent_run()):
        with agent_runs.guarded("reading a CrewAI event"):
            if event.agent_role:
                reason = read_finish_reason(event.finish_reason)
                run.cut = reason if reason in endings.CUT_SHORT else None
                run.model_failed = reason is FinishReason.ERROR
    return wrapped(*args, **kwargs)


def _reading_the_cache(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
    result = wrapped(*args, **kwargs)
    with agent_runs.guarded("reading CrewAI's tool cache"):
        if result is not None and (run := _agent_run()):
            run.answered_from_a_cache(hooks.argument(args, kwargs, 0, "tool"))
    return result


def _is_work(tool: Any) -> bool:
    return not type(getattr(tool, "_original_tool", None) or tool).__module__.startswith(_INTERNAL)


def _new_call(tool: Any, args: Arguments, kwargs: Keywords) -> ToolCall | None:
    if tool_calls.calling(tool.name) or not _is_work(tool):
        return None
    given = hooks.argument(args, kwargs, 0, "input")
    name_for_the_model = import_module("crewai.utilities.string_utils").sanitize_tool_name(tool.name)
    values = given.values() if isinstance(given, dict) else (*args, *kwargs.values())
    call = ToolCall(_NAME, tool.name, values, tool=tool)
    call.recorder.declare(name_for_the_model, None)
    doubt_if_mcp(call, getattr(tool, "_original_tool", None) or tool)
    return call


def _read_call(call: ToolCall, result: Any) -> None:
    if type(result).__name__ == "ToolFailure":
        call.ended(FinishReason.ERROR)
