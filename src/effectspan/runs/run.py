"""`effectspan.run`."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import TracebackType
from typing import Any

from effectspan.checks.base import Check
from effectspan.context.generators import note_opening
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
from effectspan.runs.recorder import Recorder, Tokens, current_recorder, finish_reason_of
from effectspan.runs.run_recorder import RunRecorder, enclosing_runs
from effectspan.runs.wrapping import Function, wrap
from effectspan.settings import ClaimReader, settings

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

    def __init__(self, new_call: Callable[[], "RunCall"] | None, work: RunRecorder | None = None) -> None:
        self._new_call = new_call
        self._work = work
        self._entered: tuple[RunCall, Tokens] | None = None

    def claim(self, status: str | None = None, *, reason: str = "", message: object = None) -> None:
        """State what the agent claims, or give its final `message` to have the claim read from that.

        The message is not recorded. An explicit `nothing_to_do` excuses a run from having any effect.
        """
        work = self._open_work()
        if status is not None:
            work.claim = Claim(
                arguments.choice("a claim", status, ClaimStatus), ClaimSource.EXPLICIT, str(reason or "")
            )
        elif message is not None:
            work.read_claim(message.decode(errors="replace") if isinstance(message, bytes) else str(message))

    def set_finish_reason(self, reason: str) -> None:
        """Say how a loop of your own ended when no exception tells: `limit`, `refused`, `paused`, and so on."""
        self._open_work().stated_finish_reason = arguments.choice("a finish reason", reason, FinishReason)

    @property
    def attributes(self) -> Mapping[str, AttributeValue]:
        """The span's attributes by full name, even with no SDK or when it is sampled out."""
        return dict(self._work.attributes) if self._work else {}

    @property
    def verdict(self) -> Verdict:
        return Verdict(str(self.attributes.get(attr.VERDICT, Verdict.UNKNOWN)))

    @property
    def flagged(self) -> bool:
        return bool(self.attributes.get(attr.FLAGGED))

    @property
    def checks(self) -> tuple[CheckResult, ...]:
        """Each check's result, with the expected and found values that are never exported."""
        return tuple(self._work.checks) if self._work else ()

    def __enter__(self) -> "Run":
        call = self._next_call()
        call.begin()
        note_opening(call.work.operation, sys._getframe(1))
        self._entered = call, call.work.activate()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._leave().end(error)

    async def __aenter__(self) -> "Run":
        call = self._next_call()
        await call.begin_async()
        note_opening(call.work.operation, sys._getframe(1))
        self._entered = call, call.work.activate()
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        await self._leave().end_async(error)

    def __call__(self, function: Function) -> Function:
        """As a decorator, each call of the function is a run of its own. See `current_run`."""
        return wrap(function, lambda args, kwargs: self._next_call(concurrent=True))

    def _next_call(self, *, concurrent: bool = False) -> "RunCall":
        if self._new_call is None or (not concurrent and self._work and self._work.operation.is_open):
            raise RuntimeError("this run is already open: call effectspan.run() again for each run")
        call = self._new_call()
        self._work = call.run
        return call

    def _leave(self) -> "RunCall":
        if self._entered is None:
            raise RuntimeError("this run is not open")
        (call, tokens), self._entered = self._entered, None
        call.work.deactivate(tokens)
        return call

    def _open_work(self) -> RunRecorder:
        if self._work is None or attr.VERDICT in self._work.attributes:
            raise RuntimeError("this run is not open: call this inside its `with` block")
        return self._work


class RunCall:
    def __init__(self, run: RunRecorder, strict: bool) -> None:
        self.run = run
        self.work: Recorder = run
        self._strict = strict

    def begin(self) -> None:
        self.run.start()

    def end(self, error: BaseException | None) -> None:
        self.run.finish(finish_reason_of(error), error)
        facts = self.run.attributes
        if self._strict and facts.get(attr.FLAGGED) and finish_reason_of(error) is FinishReason.SUCCESS:
            raise WorkNotDone(str(facts[attr.EXPLANATION]), facts)

    async def begin_async(self) -> None:
        if not self.may_block():
            self.begin()
            return
        beginning = asyncio.ensure_future(asyncio.to_thread(self.begin))
        try:
            await asyncio.shield(beginning)
        except asyncio.CancelledError:
            beginning.add_done_callback(lambda _: self.run.finish(FinishReason.CANCELLED))
            raise

    async def end_async(self, error: BaseException | None) -> None:
        # Code that is being cancelled or closed may not get to wait again.
        if finish_reason_of(error) is FinishReason.CANCELLED or not self.may_block():
            self.end(error)
        else:
            await asyncio.shield(asyncio.to_thread(self.end, error))

    def may_block(self) -> bool:
        """Whether scans or checks could hold up an asyncio loop."""
        try:
            return asyncio.current_task() is not None and self.run.declaration.says_what_is_expected
        except RuntimeError:
            return False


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
    claim_reader: ClaimReader | None = None,
    strict: bool = False,
    retry_of: Run | str | None = None,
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
        claim_reader: Reads `claim(message=...)` in place of `read_claim`.
        strict: Raise `WorkNotDone` when the run is flagged.
        retry_of: The earlier attempt: a `Run`, or a stored run's id, or a job's name for its latest stored run.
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
    )
    return Run(partial(_new_call, name, declaration, claim_reader, strict, _earlier_attempt(retry_of)))


def _earlier_attempt(given: object) -> SpanRecord | None:
    if isinstance(given, str):
        return stored_attempt(given)
    if isinstance(given, Run) and given._work:
        return given._work.record()
    if given is not None:
        raise InputError("retry_of must be a run that has started, or the id of a stored one")
    return None


def _new_call(
    name: str, declaration: Declaration, claim_reader: ClaimReader | None, strict: bool, retry_of: SpanRecord | None
) -> RunCall:
    declared = config.load()
    own, defaults = declaration.over(declared.job(name).declaration), settings.defaults.over(declared.defaults)
    # A scheduled job needs a verdict under its own name, or it would seem never to have run.
    stands_alone = strict or name in declared.jobs or retry_of is not None
    work = RunRecorder(name, own, defaults, claim_reader=claim_reader, stands_alone=stands_alone)
    work.retry_of = retry_of
    return RunCall(work, strict)


def current_run() -> Run | None:
    """The innermost run that this code is part of, for stating a claim from a tool or a decorated function."""
    work: Any = current_recorder()
    if work is not None and not isinstance(work, RunRecorder):
        work = next(iter(enclosing_runs(work)), None)
    return None if work is None else Run(None, work)
