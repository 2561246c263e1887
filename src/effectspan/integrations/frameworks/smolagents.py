"""smolagents.

OpenInference never ends the span of a run that raises. We end it, so that the verdict is exported. A remote executor is
tested only with a stand-in.
"""

from importlib import import_module
from typing import Any

from opentelemetry import trace

from effectspan.claims.finish_reasons import read_finish_reason
from effectspan.claims.structured import as_json
from effectspan.context.patching import Patches
from effectspan.integrations import agent_runs, hooks
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.tool_calls import ToolCall, calling
from effectspan.model.values import FinishReason, GapCause
from effectspan.runs.invocation import Invocation
from effectspan.runs.recorder import current_recorder
from effectspan.runs.tool_recorder import ToolRecorder
from effectspan.telemetry.span_handle import is_adopted

_NAME = "smolagents"
_FINAL_ANSWER = "final_answer"
_OPENINFERENCE = "openinference.instrumentation.smolagents._wrappers"


def install(patches: Patches) -> None:
    library = import_module(_NAME)
    patches.wrap(library.MultiStepAgent, "_run_stream", hooks.generator(_SmolagentsRun, _read))
    patches.wrap(library.Tool, "__call__", hooks.function(_new_tool_call))
    patches.wrap(library.ToolCallingAgent, "execute_tool_call", hooks.function(_new_unusual_tool_call))
    patches.wrap(library.LocalPythonExecutor, "__call__", hooks.function(_new_execution))
    patches.when_imported(_OPENINFERENCE, lambda: _mend_openinference(patches))


def _mend_openinference(patches: Patches) -> None:
    """It never ends the span of a run that raises, and our verdict is on that span."""

    def running(wrapped: Any, _: Any, args: Arguments, kwargs: Keywords) -> Any:
        outer = trace.get_current_span()
        try:
            return wrapped(*args, **kwargs)
        except BaseException:
            if (left := trace.get_current_span()) is not outer and left.is_recording() and is_adopted(left):
                left.end()
            raise

    if run_wrapper := getattr(import_module(_OPENINFERENCE), "_RunWrapper", None):
        patches.wrap(run_wrapper, "__call__", running)


class _SmolagentsRun(agent_runs.AgentRun):
    def __init__(self, agent: Any, args: Arguments, kwargs: Keywords) -> None:
        library = import_module(_NAME)
        executor = getattr(agent, "python_executor", None)
        is_remote = executor is not None and not isinstance(executor, library.LocalPythonExecutor)
        has_means = is_remote or agent.managed_agents or getattr(executor, "additional_authorized_imports", None)
        has_tools = (
            set(agent.tools) != {_FINAL_ANSWER} or type(agent.tools[_FINAL_ANSWER]) is not library.FinalAnswerTool
        )
        super().__init__(_NAME, agent.name)
        self.agent = agent
        self._their_checks = agent.final_answer_checks
        self._max_steps = hooks.argument(args, kwargs, 1, "max_steps")
        self.offered_tools(bool(has_means or has_tools))
        if is_remote:
            self.recorder.operation.add_gap(
                GapCause.REMOTE_WORK, f"runs its code and tools elsewhere, in {type(executor).__name__}"
            )

    def after_start(self) -> None:
        if self.may_send_back:
            self.agent.final_answer_checks = [*(self._their_checks or ()), self.work_was_done]

    def work_was_done(self, answer: object, *_: object, **__: object) -> bool:
        """One of `final_answer_checks`, whose exceptions the model is shown. At the last step it could only fail."""
        explanation = None
        with agent_runs.guarded("sending a smolagents run back", self.recorder):
            explanation = self.send_back(_text(answer)) if self.agent.step_number < self._max_steps else None
        if explanation:
            raise ValueError(explanation)
        return True

    def before_end(self, error: BaseException | None) -> None:
        if self.work_was_done in (self.agent.final_answer_checks or ()):
            self.agent.final_answer_checks = self._their_checks
        # Its loop yields in a `finally`, so closing a stream early raises RuntimeError.
        was_closed = isinstance(error, RuntimeError) and isinstance(error.__context__, GeneratorExit)
        if error and (was_closed or self.agent.interrupt_switch):
            self.reason = self.reason or FinishReason.CANCELLED


def _read(run: _SmolagentsRun, step: Any) -> None:
    library = import_module(_NAME)
    if isinstance(step, library.FinalAnswerStep):
        steps, run.recorder.result = run.agent.memory.steps, step.output
        if isinstance(getattr(steps[-1], "error", None), library.AgentMaxStepsError):
            # It asks again after a refusal, so a model that keeps refusing uses up the steps.
            refused = any(_model_ending(last) is FinishReason.REFUSED for last in steps[-2:])
            run.ended(FinishReason.REFUSED if refused else FinishReason.LIMIT)
        else:
            run.ended(FinishReason.SUCCESS, _text(step.output))


def _model_ending(step: Any) -> FinishReason | None:
    """Only a whole response in the form of Chat Completions keeps it."""
    response = getattr(getattr(step, "model_output_message", None), "raw", None)
    for choice in getattr(response, "choices", None) or ():
        return (
            FinishReason.REFUSED
            if getattr(choice.message, "refusal", None)
            else read_finish_reason(choice.finish_reason)
        )
    return None


def _text(answer: object) -> str | None:
    if isinstance(answer, str):
        return None if type(answer).__name__ == "AgentAudio" else str(answer)
    return as_json(answer)


def _new_tool_call(tool: Any, args: Arguments, kwargs: Keywords) -> Invocation | None:
    if tool.name == _FINAL_ANSWER:
        return _unlisted(_FINAL_ANSWER)  # An application's own version of it may well do the work.
    if isinstance(calling(tool.name), _UnusualCall):
        return None
    return ToolCall(_NAME, tool.name, (*args, *kwargs.values()), tool=getattr(tool, "forward", None))


class _UnusualCall(ToolCall):
    """Of a tool with a `__call__` of its own, which may never reach `Tool.__call__`."""


def _new_unusual_tool_call(agent: Any, args: Arguments, kwargs: Keywords) -> Invocation | None:
    name = hooks.argument(args, kwargs, 0, "tool_name")
    if name == _FINAL_ANSWER or name not in agent.tools:
        return None
    caller = next(kind for kind in type(agent.tools[name]).__mro__ if "__call__" in vars(kind))
    return None if caller is import_module(_NAME).Tool else _UnusualCall(_NAME, name)


def _new_execution(executor: Any, args: Arguments, kwargs: Keywords) -> Invocation | None:
    return _unlisted("the agent's code")


def _unlisted(name: str) -> Invocation | None:
    if current_recorder() is None:
        return None
    work = ToolRecorder(name, listed=False)
    work.handle.span = (
        trace.get_current_span()
    )  # The code's thread loses it, and the tools that it calls need a parent.
    return Invocation(work)
