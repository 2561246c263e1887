"""`effectspan.run`."""

import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import TracebackType
from typing import Any

from effectspan.checks.base import Check
from effectspan.context.operations import generator_runs
from effectspan.declarations import config
from effectspan.declarations.declaration import Declaration
from effectspan.model import attributes as attr
from effectspan.model.effects import CheckResult
from effectspan.model.errors import InputError
from effectspan.model.facts import AttributeValue, Claim
from effectspan.model.values import ClaimSource, ClaimStatus, FinishReason, Verdict
from effectspan.observers.base import Observer
from effectspan.otlp.spans import SpanRecord
from effectspan.parsing import arguments
from effectspan.runs.attempts import stored_attempt
from effectspan.runs.invocation import Invocation
from effectspan.runs.recorder import Tokens, current_recorder, finish_reason_of
from effectspan.runs.run_recorder import RunRecorder, enclosing_runs
from effectspan.runs.run_spec import RunSpec
from effectspan.runs.wrapping import Function, wrap
from effectspan.settings import ClaimReader, VerdictListener, settings

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
_Item = Check | str | os.PathLike[str] | Callable[[], object]
Expected = _Item | Iterable[_Item]


class WorkNotDone(Exception):
    """A run with `strict=True` was flagged. The message is the explanation."""

    def __init__(self, explanation: str, attributes: Mapping[str, AttributeValue]) -> None:
        super().__init__(explanation, dict(attributes))
        self.attributes = attributes
        self.verdict = Verdict(str(attributes[attr.VERDICT]))

    def __str__(self) -> str:
        return str(self.args[0])


class Run:
    """A run, as `effectspan.run` gives it. Its verdict is `unknown` until it has ended."""

    def __init__(self, new_call: Callable[[], "_RunInvocation"] | None, work: RunRecorder | None = None) -> None:
        self._new_call = new_call
        self._recorder = work
        self._entered: tuple[_RunInvocation, Tokens] | None = None

    def claim(self, status: str | None = None, *, reason: str = "", message: object = None) -> None:
        """State what the agent claims, or give its final `message` to have the claim read from that.

        The message is not recorded. An explicit `nothing_to_do` excuses a run from having any effect.
        """
        work = self._open_recorder()
        if status is not None:
            work.claim = Claim(
                arguments.choice("a claim", status, ClaimStatus), ClaimSource.EXPLICIT, str(reason or "")
            )
        elif message is not None:
            work.result = message if work.result is None else work.result
            work.read_claim(message.decode(errors="replace") if isinstance(message, bytes) else str(message))

    def set_finish_reason(self, reason: str) -> None:
        """Say how a loop of your own ended when no exception tells: `limit`, `refused`, `paused`, and so on."""
        self._open_recorder().stated_finish_reason = arguments.choice("a finish reason", reason, FinishReason)

    @property
    def attributes(self) -> Mapping[str, AttributeValue]:
        """The span's attributes by full name, even with no SDK or when it is sampled out."""
        return dict(self._recorder.attributes) if self._recorder else {}

    @property
    def verdict(self) -> Verdict:
        return Verdict(str(self.attributes.get(attr.VERDICT, Verdict.UNKNOWN)))

    @property
    def flagged(self) -> bool:
        return bool(self.attributes.get(attr.FLAGGED))

    @property
    def checks(self) -> tuple[CheckResult, ...]:
        """Each check's result, with the expected and found values that are never exported."""
        return tuple(self._recorder.checks) if self._recorder else ()

    def __enter__(self) -> "Run":
        call = self._next_call()
        try:
            call.start()
            generator_runs.note_opening(call.recorder.operation, sys._getframe(1))
            self._entered = call, call.recorder.activate()
        except BaseException as interruption:
            call.end_interrupted(interruption)
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._leave().end(error)

    async def __aenter__(self) -> "Run":
        call = self._next_call()
        await call.start_async()
        generator_runs.note_opening(call.recorder.operation, sys._getframe(1))
        self._entered = call, call.recorder.activate()
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        await self._leave().end_async(error)

    def __call__(self, function: Function) -> Function:
        """As a decorator, each call of the function is a run of its own. See `current_run`."""
        return wrap(function, lambda args, kwargs: self._next_call(concurrent=True))

    def __reduce__(self) -> tuple[Any, ...]:
        """A decorated function is shipped with its declaration, and without the run that it last made."""
        return Run, (self._new_call,)

    def _next_call(self, *, concurrent: bool = False) -> "_RunInvocation":
        if self._new_call is None or (not concurrent and self._recorder and self._recorder.operation.is_open):
            raise RuntimeError("this run is already open: call effectspan.run() again for each run")
        call = self._new_call()
        self._recorder = call.recorder
        return call

    def _leave(self) -> "_RunInvocation":
        if self._entered is None:
            raise RuntimeError("this run is not open")
        (call, tokens), self._entered = self._entered, None
        try:
            call.recorder.deactivate(tokens)
        except BaseException as interruption:
            call.end_interrupted(interruption)
            raise
        return call

    def _open_recorder(self) -> RunRecorder:
        if self._recorder is None or attr.VERDICT in self._recorder.attributes:
            raise RuntimeError("this run is not open: call this inside its `with` block")
        return self._recorder


class _RunInvocation(Invocation):
    """One use of a `Run`. With `strict`, it raises when a run that did not raise is flagged."""

    recorder: RunRecorder

    def __init__(self, recorder: RunRecorder, strict: bool) -> None:
        super().__init__(recorder)
        self._strict = strict

    def end(self, error: BaseException | None) -> None:
        super().end(error)
        facts = self.recorder.attributes
        if self._strict and facts.get(attr.FLAGGED) and finish_reason_of(error) is FinishReason.SUCCESS:
            raise WorkNotDone(str(facts[attr.EXPLANATION]), facts)


def run(
    name: str,
    *,
    watch: Paths = (),
    expect: Expected = (),
    forbid: Paths = (),
    ignore: Paths = (),
    effects: str | None = None,
    read_tools: Iterable[str] = (),
    write_tools: Iterable[str] = (),
    read_routes: Iterable[str] = (),
    write_routes: Iterable[str] = (),
    observers: Iterable[Observer] = (),
    flag_on: Iterable[str] = (),
    claim_reader: ClaimReader | None = None,
    strict: bool = False,
    retry_of: Run | str | None = None,
    notify: str | Iterable[str] = (),
    heartbeat: str | None = None,
    on_verdict: Callable[[Run], object] | None = None,
) -> Run:
    """Judge an agent's run. Use the result in `with` or `async with`, or as a decorator.

    Args:
        name: The job's stable name. Whatever effectspan.toml declares for it holds too.
        watch: Folders or files in which any change is work. With neither this nor `expect`, the scope is
            whatever tool calls do in this process.
        expect: Checks that must hold afterwards. A plain string is `File(string)`.
        forbid: Globs of files that must stay as they are.
        ignore: Globs of files whose changes are noise.
        effects: `required`, `optional` or `forbidden`. By default `expect` makes an effect required.
        read_tools: Tools that only read, so that what we can't see of them is no gap. `*` is a wildcard.
        write_tools: Tools that must have an effect.
        read_routes: HTTP routes that only read, such as `"POST api.example.com/search"`.
        write_routes: HTTP routes whose accepted requests are effects.
        observers: Your own, for systems that effectspan doesn't know.
        flag_on: Codes of warnings, such as `missing_place`, that each count as a failed check.
        claim_reader: Reads `claim(message=...)` in place of `read_claim`.
        strict: Raise `WorkNotDone` when the run is flagged.
        retry_of: The earlier attempt: a `Run`, or a stored run's id, or a job's name for its latest stored run.
        notify: Environment variables that hold Apprise URLs, to which a flagged run is sent.
        heartbeat: The environment variable that holds a URL of the Healthchecks kind, to ping with the verdict.
        on_verdict: Is called with the run once it has its verdict. What it raises is only logged.
    """
    if not isinstance(name, str) or not name:
        raise InputError('effectspan.run needs the name of the job, as in run("nightly-report")')
    declaration = Declaration.parse(
        watch=watch,
        expect=expect,
        forbid=forbid,
        ignore=ignore,
        effects=effects,
        read_tools=read_tools,
        write_tools=write_tools,
        read_routes=read_routes,
        write_routes=write_routes,
        observers=observers,
        notify=notify,
        heartbeat=heartbeat,
        flag_on=flag_on,
    )
    listener = verdict_listener(on_verdict)
    return Run(partial(_new_call, name, declaration, claim_reader, strict, _earlier_attempt(retry_of), listener))


def verdict_listener(on_verdict: Callable[[Run], object] | None) -> VerdictListener | None:
    if on_verdict is not None and (not callable(on_verdict) or inspect.iscoroutinefunction(on_verdict)):
        raise InputError("on_verdict must be a plain function that takes the run, and not an async one")
    return None if on_verdict is None else partial(_call_back, on_verdict)


def _call_back(on_verdict: Callable[[Run], object], recorder: RunRecorder) -> None:
    on_verdict(Run(None, recorder))


def _earlier_attempt(given: object) -> SpanRecord | None:
    if isinstance(given, str):
        return stored_attempt(given)
    if isinstance(given, Run) and given._recorder:
        return given._recorder.handle.record()
    if given is not None:
        raise InputError("retry_of must be a run that has started, or the id of a stored one")
    return None


def _new_call(
    name: str,
    declaration: Declaration,
    claim_reader: ClaimReader | None,
    strict: bool,
    retry_of: SpanRecord | None,
    on_verdict: VerdictListener | None,
) -> _RunInvocation:
    declared = config.load()
    own, defaults = declaration.over(declared.job(name).declaration), settings.defaults.over(declared.defaults)
    # A scheduled job needs a verdict under its own name, or it would seem never to have run.
    stands_alone = strict or name in declared.jobs or retry_of is not None
    stands_alone = stands_alone or bool(own.notify or own.heartbeat or on_verdict)
    spec = RunSpec(name, own, defaults, claim_reader, stands_alone, retry_of=retry_of, on_verdict=on_verdict)
    return _RunInvocation(RunRecorder(spec), strict)


def current_run() -> Run | None:
    """The innermost run that this code is part of, for stating a claim from a tool or a decorated function."""
    work: Any = current_recorder()
    if work is not None and not isinstance(work, RunRecorder):
        work = next(iter(enclosing_runs(work)), None)
    return None if work is None else Run(None, work)
