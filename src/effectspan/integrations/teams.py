"""For frameworks whose agents run inside a graph, a crew or a workflow, which is one run with the agents as parts."""

from collections.abc import Callable, Iterator
from typing import Any

from opentelemetry import trace

from effectspan.context.operations import muted, open_operations
from effectspan.context.patching import Patches
from effectspan.integrations import endings, hook_points, hooks
from effectspan.integrations.agent_runs import AgentRun, running
from effectspan.integrations.supported import distrusted
from effectspan.integrations.tool_calls import ToolCall
from effectspan.model.values import FinishReason, GapCause
from effectspan.observers.files import noise
from effectspan.observers.places import counters
from effectspan.runs.child_reports import ChildReports
from effectspan.runs.invocation import Invocation
from effectspan.runs.recorder import Recorder, current_recorder
from effectspan.runs.tool_recorder import ToolRecorder
from effectspan.settings import settings


class TeamRun(AgentRun):
    """A team's run, or a member's. An agent that a tool calls is no member: its caller may make up for it."""

    def __init__(
        self,
        framework: str,
        name: str | None,
        subject: Any,
        *,
        duty: object = None,
        native: bool = False,
        outside: trace.Span | bool = True,
    ) -> None:
        """`subject` is the framework's object. `duty`, by default the name, is what a second attempt has in common."""
        self.team = current_run(framework)
        self.subject = subject
        self.cut: FinishReason | None = None
        """A limit or a refusal that the framework's result won't show."""
        self._duty = duty or name
        self._endings: dict[object, FinishReason] = {}
        self._last_word: object = None
        # These frameworks trace to the global provider, which is not always the one that gets the verdicts.
        native = native and settings.tracer_provider in (None, trace.get_tracer_provider())
        super().__init__(framework, name, native=native, outside=outside)
        self.offered_tools(False)
        if self.team:
            self.team.reason = None

    def has_tools(self) -> None:
        for run in self.and_teams():
            run.offered_tools(True)

    def may_use_remote_tool(self, name: str) -> None:
        """For a provider-side tool whose calls the framework doesn't report."""
        self.has_tools()
        if not self.recorder.declaration.only_reads(name, "search" in name or "fetch" in name):
            self.recorder.operation.add_gap(
                GapCause.REMOTE_WORK, f"was offered the remote tool {name}, which sends no report"
            )

    def and_teams(self) -> Iterator["TeamRun"]:
        run: TeamRun | None = self
        while run:
            yield run
            run = run.team

    def ended(self, reason: FinishReason | None = None, message: object = None) -> None:
        reason = reason or FinishReason.SUCCESS
        if self.cut and reason in (FinishReason.SUCCESS, FinishReason.ERROR):
            reason = self.cut
        super().ended(reason, message)
        if self.team:
            self.team._endings[self._duty] = reason
            self.team._last_word = message

    def ended_as_team(self, reason: FinishReason | None = None, message: object = None) -> None:
        """A member that was cut short, and not tried again, cuts the team short. By default the last word is theirs."""
        cut = next((ending for ending in tuple(self._endings.values()) if ending in endings.CUT_SHORT), None)
        swallowed_error = self.recorder.swallowed_error  # The last member's.
        self.ended(reason if reason is FinishReason.PAUSED else cut or reason, message or self._last_word)
        self.recorder.swallowed_error = None if message else swallowed_error

    def before_end(self, error: BaseException | None) -> None:
        if isinstance(error, Exception) and self.reason in (None, FinishReason.SUCCESS):
            self.ended_as_team(FinishReason.ERROR)
        reason = endings.ending(self.reason, error)
        if self.team:
            self.team._endings[self._duty] = reason
        if reason in endings.CUT_SHORT:
            self.recorder.children = ChildReports()  # What another member said must not excuse the run.
        elif reason is FinishReason.SUCCESS:
            for call in tuple(open_operations):
                if call.is_tool and self.recorder.operation in call.ancestors and not _is_step(call.recorder):
                    self.missed_work(GapCause.UNFINISHED_WORK, f"{call.name} was still running")


def _is_step(recorder: Recorder | None) -> bool:
    return isinstance(recorder, ToolRecorder) and not recorder.is_listed


def current_run(framework: str) -> TeamRun | None:
    """The run that this code is part of, directly or as a step."""
    work = current_recorder()
    while work and _is_step(work):
        work = work.parent
    run = running(framework, work) if work else None
    return run if isinstance(run, TeamRun) else None


def step(framework: str, name: object) -> Invocation | None:
    """The application's own code in a workflow. It is observed as a tool is, since it may be what does the work."""
    return Invocation(ToolRecorder(str(name), listed=False)) if current_run(framework) else None


def doubt_if_mcp(call: ToolCall, tool: Any) -> None:
    """These frameworks also accept versions of MCP whose client we can't observe, and a pipe leaves no other trace."""
    if "mcp" in distrusted and any("mcp" in kind.__name__.lower() for kind in type(tool).__mro__):
        call.ran_remotely()


def note_session_files(patches: Patches, *addresses: str) -> None:
    """Each function gives the path of a session or a checkpoint, which then doesn't count as work."""
    for address in addresses:
        hook_points.wrap_if_there(patches, hooks.after(lambda _, path: noise.declare_session(path)), address)


def bookkeeping(wrapped: Callable[..., Any], _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Wraps a function that keeps the framework's own records, which a step or a tool call may reach."""
    with muted(), counters.excused():
        return wrapped(*args, **kwargs)
