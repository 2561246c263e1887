"""One run of a framework's agent."""

import asyncio
from collections.abc import Iterable
from weakref import WeakSet

from opentelemetry import trace

from effectspan.claims.structured import as_json
from effectspan.context.operations import muted
from effectspan.declarations import config
from effectspan.declarations.declaration import Declaration
from effectspan.faults import Guard, warn_once
from effectspan.integrations import endings
from effectspan.integrations.supported import distrusted
from effectspan.model import attributes as attr
from effectspan.model.effects import CheckResult
from effectspan.model.errors import InputError
from effectspan.model.values import CheckStatus, ClaimSource, Expectation, FinishReason, Verdict
from effectspan.runs.recorder import Recorder, current_recorder
from effectspan.runs.run import RunCall
from effectspan.runs.run_recorder import RunRecorder, enclosing_runs
from effectspan.settings import settings
from effectspan.telemetry import attaching, framework_spans, providers

_RESUMED = "it resumed a paused run, whose earlier work was not observed here"

_saw_a_pause: WeakSet[RunRecorder] = WeakSet()


class _AgentWork(RunRecorder):
    agent_run: "AgentRun"


class AgentRun(RunCall):
    """Make it where the run begins: the current work becomes its parent, and it counts as open until `end`."""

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
        self._work = _AgentWork(name, own or Declaration(), defaults, parent=parent, stands_alone=own is not None)
        self.run = self.work = self._work
        self._work.agent_run = self
        self.framework = framework
        self.is_traced = native or bool(framework_spans.instrumentations(framework))
        self.reason: FinishReason | None = None
        self._sent_back = 0
        for why in filter(None, (unreadable, distrusted.get(framework))):
            distrust(self._work, why)
        framework_spans.find(self._work, framework_spans.is_run, expected=self.is_traced, outside=outside)

    def begin(self) -> None:
        self._work.start()
        with guarded("preparing a framework's run", self._work):
            self.after_beginning()

    def after_beginning(self) -> None:
        """For subclasses. Unlike an override of `begin`, it may raise."""

    def before_ending(self, error: BaseException | None) -> None:
        """The same for `end`."""

    def offered_tools(self, any_tool: bool) -> None:
        """An agent with no tools owes nothing unless it says it's done. Call it again if that changes."""
        if self._work.declaration.expectation is None:
            self._work.expectation = None if any_tool else Expectation.OPTIONAL

    def ended(self, reason: FinishReason | None = None, message: object = None) -> None:
        """What the framework's result says. The last call counts. `message` is text, or structured output."""
        work = self._work
        self.reason = reason or FinishReason.SUCCESS
        if work.claim and work.claim.source is ClaimSource.MESSAGE:
            work.claim, work.statements = None, ()
        # Data may excuse a run, but is too often about something else to make one owe an effect.
        if not isinstance(message, str) and work.expectation is not Expectation.OPTIONAL:
            message = as_json(message)
        # What precedes a cut or a refusal is no final word, and must not excuse the run.
        if isinstance(message, str) and self.reason is FinishReason.SUCCESS:
            work.read_claim(message)

    def used_remote_tool(self, name: str, *, read_only: bool = False) -> None:
        """A tool that the model's provider ran, so that no hook of ours saw it."""
        work = self._work
        for run in (work, *enclosing_runs(work)):
            run.count_tool_call()
        reads = work.declaration.reads(name)
        if not (read_only if reads is None else reads):
            work.operation.add_gap(f"used the remote tool {name}, which sent no report")

    def missed_work(self, why: str) -> None:
        """See `RunRecorder.miss_work`."""
        for run in (self._work, *enclosing_runs(self._work)):
            run.miss_work(why)

    def resumed(self, earlier_tools: Iterable[str] | None = None) -> None:
        """It goes on from a pause. `earlier_tools` names the tools that ran before it, or is None if that's unknown."""
        work = self._work
        if earlier_tools is not None and all(map(work.declaration.reads, earlier_tools)):
            return
        for run in (work, *enclosing_runs(work)):
            if run not in _saw_a_pause:
                run.miss_work(_RESUMED)

    @property
    def may_send_back(self) -> bool:
        return self._sent_back < settings.send_back and self._work.level is not None and self._work.operation.is_open

    def send_back(self, message: object) -> str | None:
        """The agent wants to finish with `message`. Gives what to tell it instead, or None to let it finish."""
        if not self.may_send_back:
            return None
        with muted(), guarded("judging a run before it ends", self._work):
            self.ended(FinishReason.SUCCESS, message)
            facts = self._work.preview()
            if facts[attr.VERDICT] in (Verdict.ZERO_EFFECT, Verdict.CONTRADICTED):
                self._sent_back += 1
                self.reason = None
                return (
                    f"An independent check found that the work is not done. {facts[attr.EXPLANATION]} "
                    "Do the work now, or say plainly why it can't or needn't be done."
                )
        return None

    async def send_back_async(self, message: object) -> str | None:
        """Keeps scans and checks off the event loop."""
        if self.may_send_back and self.may_block():
            return await asyncio.to_thread(self.send_back, message)
        return self.send_back(message)

    def end(self, error: BaseException | None) -> None:
        work = self._work
        with guarded("ending a framework's run", work):
            self.before_ending(error)
        reason = endings.ending(self.reason, error)
        # Its own word beats that of its parts: it may have gone on after a sub-agent hit a limit.
        work.stated_finish_reason = work.stated_finish_reason or self.reason
        if reason is FinishReason.PAUSED:
            _saw_a_pause.update(enclosing_runs(work))
        # Only a run with no finish reason is `unknown` whatever else is true of it.
        trusted = not work.checks or reason not in (FinishReason.LIMIT, FinishReason.REFUSED)
        work.finish(reason if trusted else None, endings.failure(reason, error))


def is_job(name: str) -> bool:
    """Whether effectspan.toml names it. Inside another's run, such an agent is a subrun."""
    return _declared(name)[0] is not None


def _declared(name: str) -> tuple[Declaration | None, Declaration, str | None]:
    """The job's own declaration, the defaults, and why neither could be read."""
    try:
        declared = config.load()
        own = declared.job(name).declaration if name in declared.jobs else None
    except InputError as error:
        warn_once(f"{error}; runs are unknown until that is fixed")
        return None, Declaration(), "effectspan's configuration could not be read"
    return own, settings.defaults.over(declared.defaults), None


def running(framework: str, work: Recorder | None = None) -> AgentRun | None:
    """The framework's run that this code is directly part of. None inside a tool call, where an agent is a new run."""
    work = work or current_recorder()
    return work.agent_run if isinstance(work, _AgentWork) and work.agent_run.framework == framework else None


def distrust(work: Recorder | None, why: str) -> None:
    """Make `unknown` of every run that `work` is, or is part of."""
    for run in (work, *enclosing_runs(work)) if work else ():
        if isinstance(run, RunRecorder) and all(check.detail != why for check in run.checks):
            run.checks.append(CheckResult("the integration", CheckStatus.UNKNOWN, why))


class guarded(Guard):  # noqa: N801 (used like a function, as contextlib's classes are)
    """A Guard whose fault also makes the run `unknown`. `work` is by default the current one."""

    __slots__ = ("_work",)

    def __init__(self, doing: str, work: Recorder | None = None) -> None:
        super().__init__(doing)
        self._work = work

    def __exit__(self, *raised: object) -> bool:
        swallowed = super().__exit__(*raised)  # type: ignore[arg-type]
        if self.fault:
            distrust(self._work or current_recorder(), self.fault)
        return swallowed
