"""One run of a framework's agent."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

from opentelemetry import trace

from effectspan.claims.structured import as_json
from effectspan.context.operations import muted
from effectspan.declarations import config
from effectspan.declarations.declaration import Declaration
from effectspan.detectors.calls import CallLog
from effectspan.faults import Guard, warn_once
from effectspan.integrations import endings
from effectspan.integrations.prompts import last_prompt
from effectspan.integrations.supported import distrusted, unproven
from effectspan.model import attributes as attr
from effectspan.model.access import ToolAccess
from effectspan.model.errors import InputError
from effectspan.model.explanation import finding_of
from effectspan.model.gaps import Gap, Reach, fault_gap
from effectspan.model.values import ClaimSource, Expectation, FinishReason, GapCause, Verdict
from effectspan.runs.conversation import ConversationTurn
from effectspan.runs.invocation import Invocation, off_the_loop
from effectspan.runs.recorder import Recorder, current_recorder
from effectspan.runs.run_recorder import RunRecorder, enclosing_runs, observing_run
from effectspan.runs.run_spec import RunSpec
from effectspan.settings import settings
from effectspan.telemetry import attaching, framework_spans, providers

_RESUMED = "it resumed a paused run, whose earlier work was not observed here"
_SWALLOWED = "its last reply was an error or a malformed tool call, and the framework raised nothing"
_BAD_CONFIGURATION = Gap(GapCause.BAD_CONFIGURATION, "effectspan's configuration could not be read")


class _SawAPause:
    """Marks the operation of a run inside which another has paused."""


class AgentRun(Invocation):
    """What only a framework knows of one of its runs: its tools, its ending and its last message.

    Make it where the run begins: the current work becomes its parent, and it counts as open until `end`.
    """

    recorder: RunRecorder

    def __init__(
        self,
        framework: str,
        name: str | None,
        *,
        native: bool = False,
        outside: trace.Span | bool = True,
        parent: Recorder | None = None,
    ) -> None:
        """
        Args:
            framework: Its key in `FRAMEWORKS`.
            name: The agent's, which is also its job's in effectspan.toml.
            native: The framework's own tracing is on. We find out about instrumentations ourselves.
            outside: The framework's span, if it started before our hook. True looks at the current span.
        """
        name = str(name or "agent")
        own, defaults, unreadable = _declared(name)
        settings.sees_tools = True
        attaching.attach(providers.tracer_provider())
        super().__init__(
            RunRecorder(RunSpec(name, own or Declaration(), defaults, stands_alone=own is not None), parent)
        )
        self.recorder.operation.attach(AgentRun, self)
        self.framework = framework
        self.is_traced = native or bool(framework_spans.instrumentations(framework))
        self.reason: FinishReason | None = None
        self._sent_back = 0
        for why in filter(None, (unreadable, distrusted.get(framework))):
            distrust(self.recorder, why)
        framework_spans.find(self.recorder.handle, framework_spans.is_run, expected=self.is_traced, outside=outside)

    def start(self) -> None:
        self.recorder.start()
        with guarded("preparing a framework's run", self.recorder):
            self.after_start()

    def after_start(self) -> None:
        """For subclasses. Unlike an override of `start`, it may raise."""

    def before_end(self, error: BaseException | None) -> None:
        """The same for `end`."""

    def in_conversation(self, thread: object, given: object = None) -> None:
        """The framework's thread or session id, if any, and the run's input. Earlier work excuses a mention of it."""
        if thread is not None and thread != "":
            for run in (self.recorder, *enclosing_runs(self.recorder)):
                run.conversation = run.conversation or ConversationTurn(
                    f"{self.framework} {thread}", last_prompt(given)
                )

    def offered_tools(self, any_tool: bool) -> None:
        """An agent with no tools owes nothing unless it says it's done. Call it again if that changes."""
        if self.recorder.declaration.expectation is None:
            self.recorder.expectation = None if any_tool else Expectation.OPTIONAL

    def ended(self, reason: FinishReason | None = None, message: object = None) -> None:
        """What the framework's result says. The last call counts. `message` is text, or structured output."""
        work = self.recorder
        self.reason, work.swallowed_error = reason or FinishReason.SUCCESS, None
        if work.claim and work.claim.source is ClaimSource.MESSAGE:
            work.claim, work.statements, work.warnings.message = None, (), ""
        work.message = None
        # Data may excuse a run, but is too often about something else to make one owe an effect.
        if not isinstance(message, str) and work.expectation is not Expectation.OPTIONAL:
            message = as_json(message)
        # What precedes a cut or a refusal is no final word, and must not excuse the run.
        if isinstance(message, str) and self.reason is FinishReason.SUCCESS:
            work.read_claim(message)

    def model_ended(self, model_ending: FinishReason | None, message: object = None) -> None:
        """As `ended`, with the model's own reason. Its error raises nothing, so the caller sees a success."""
        if model_ending is FinishReason.ERROR:
            self.ended()
            self.recorder.swallowed_error = _SWALLOWED
        else:
            self.ended(model_ending, message)

    def used_remote_tool(self, name: str, *, read_only: bool = False) -> None:
        """A tool that the model's provider ran, so that no hook of ours saw it."""
        work = self.recorder
        for run in (work, *enclosing_runs(work)):
            run.count_tool_call()
        if not work.declaration.only_reads(name, read_only):
            work.operation.add_gap(GapCause.NO_REPORT, f"used the remote tool {name}, which sent no report")

    def answered(self, tools: Iterable[str]) -> None:
        """The tool of each result, other than an error, that the model was given. A cache may have answered some."""
        work, counts = self.recorder, Counter(tools)
        observed = self._observed_run()
        if observed and not work.operation.gaps_reaching(Reach.CHECKS):
            declared = [name for name in counts if work.declaration.access(name) is ToolAccess.WRITE]
            for warning in observed.operation.state(CallLog).never_ran(counts, declared):
                observed.operation.add_warning(warning)

    def answered_from_a_cache(self, tool: str) -> None:
        """The framework says that it gave the model an earlier result, and did not run the tool."""
        if observed := self._observed_run():
            self.answered([tool] * (observed.operation.state(CallLog).ran[tool] + 1))

    def _observed_run(self) -> RunRecorder | None:
        """The nearest run with observers, which keeps the log of this one's tool calls."""
        return observing_run((self.recorder, *enclosing_runs(self.recorder)))

    def missed_work(self, cause: GapCause, why: str) -> None:
        """Some of its work is out of sight, even in a declared scope. So a zero or a failed check proves nothing."""
        for run in (self.recorder, *enclosing_runs(self.recorder)):
            run.operation.note_gap(Gap(cause, why, reach=Reach.CHECKS))

    def resumed(self, earlier_tools: Iterable[str] | None = None) -> None:
        """It goes on from a pause. `earlier_tools` names the tools that ran before it, or is None if that's unknown."""
        work = self.recorder
        if earlier_tools is not None and all(map(work.declaration.only_reads, earlier_tools)):
            return
        for run in (work, *enclosing_runs(work)):
            if not run.operation.find(_SawAPause):
                run.operation.note_gap(Gap(GapCause.EARLIER_WORK, _RESUMED, reach=Reach.CHECKS))

    @property
    def may_send_back(self) -> bool:
        return (
            self._sent_back < settings.send_back and self.recorder.level is not None and self.recorder.operation.is_open
        )

    def send_back(self, message: object) -> str | None:
        """The agent wants to finish with `message`. Gives what to tell it instead, or None to let it finish."""
        if not self.may_send_back:
            return None
        with muted(), guarded("judging a run before it ends", self.recorder):
            self.model_ended(FinishReason.ERROR if self.recorder.swallowed_error else None, message)
            facts = self.recorder.preview()
            if facts[attr.VERDICT] in (Verdict.ZERO_EFFECT, Verdict.CONTRADICTED):
                self._sent_back += 1
                self.reason = None
                return (
                    f"An independent check found that the work is not done. {finding_of(facts)} "
                    "Do the work now, or say plainly why it can't or needn't be done."
                )
        return None

    async def send_back_async(self, message: object) -> str | None:
        """Keeps scans and checks off the event loop."""
        if self.may_send_back and self.may_block():
            return await off_the_loop(partial(self.send_back, message))
        return self.send_back(message)

    def end(self, error: BaseException | None) -> None:
        work = self.recorder
        with guarded("ending a framework's run", work):
            self.before_end(error)
        if doubt := unproven.get(self.framework):
            self.missed_work(doubt.cause, doubt.text)
        reason = endings.ending(self.reason, error)
        # Its own word beats that of its parts: it may have gone on after a sub-agent hit a limit.
        work.stated_finish_reason = work.stated_finish_reason or self.reason
        if reason is FinishReason.PAUSED:
            for run in enclosing_runs(work):
                run.operation.state(_SawAPause)
        # Only a run with no finish reason is `unknown` whatever else is true of it.
        trusted = not work.operation.gaps_reaching(Reach.VERDICT) or reason not in endings.CUT_SHORT
        work.finish(reason if trusted else None, endings.failure(reason, error))


def is_job(name: str) -> bool:
    """Whether effectspan.toml names it. Inside another's run, such an agent is a subrun."""
    return _declared(name)[0] is not None


def _declared(name: str) -> tuple[Declaration | None, Declaration, Gap | None]:
    """The job's own declaration, the defaults, and why neither could be read."""
    try:
        declared = config.load()
        own = declared.job(name).declaration if name in declared.jobs else None
    except InputError as error:
        warn_once(f"{error}; runs are unknown until that is fixed")
        return None, Declaration(), _BAD_CONFIGURATION
    return own, settings.defaults.over(declared.defaults), None


def running(framework: str, work: Recorder | None = None) -> AgentRun | None:
    """The framework's run that this code is directly part of. None inside a tool call, where an agent is a new run."""
    work = work or current_recorder()
    run = work.operation.find(AgentRun) if work else None
    return run if run and run.framework == framework else None


def distrust(work: Recorder | None, why: Gap) -> None:
    """Make `unknown` of every run that `work` is, or is part of."""
    for run in (work, *enclosing_runs(work)) if work else ():
        if isinstance(run, RunRecorder):
            run.operation.note_gap(why.reaching(Reach.VERDICT))


def guarded(doing: str, work: Recorder | None = None) -> Guard:
    """A Guard whose fault also makes the run `unknown`. `work` is by default the current one."""
    return Guard(doing, lambda fault: distrust(work or current_recorder(), fault_gap(fault)))
