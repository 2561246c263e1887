"""One trial: copy, set up, run, judge, tear down."""

import asyncio
import copy
import inspect
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import chdir
from dataclasses import dataclass, replace
from typing import IO, Any

from effectspan.declarations.config import Job
from effectspan.declarations.declaration import Declaration
from effectspan.faults import warn_once
from effectspan.model import attributes as attr
from effectspan.model.errors import InputError
from effectspan.model.facts import AttributeValue
from effectspan.model.text import printable
from effectspan.model.values import FinishReason
from effectspan.observers.files import noise
from effectspan.observers.files.paths import resolve
from effectspan.parsing.globs import Glob
from effectspan.reliability import workspace
from effectspan.reliability.outcomes import Trial
from effectspan.reliability.processes import Processes
from effectspan.runs.command_agent import CommandAgent
from effectspan.runs.run_recorder import RunRecorder
from effectspan.runs.run_spec import RunSpec

_CHUNK = 1 << 20


@dataclass(frozen=True, slots=True)
class TrialPlan:
    """What all the trials of a set share."""

    id: str
    original: str
    cwd: str
    """The original itself, or a folder in it."""
    defaults: Declaration
    processes: Processes
    function: Callable[[], Any] | None = None
    """The agent, where it isn't each job's command."""
    keep_failed: bool = False


def run_trial(plan: TrialPlan, job: Job, number: int) -> Trial | None:
    """Runs one trial in a temporary folder, and gives its result, or None if it was interrupted."""
    folder = resolve(tempfile.mkdtemp(prefix="effectspan-trial-"))
    attempt, result = _TrialRunner(plan, job, number, folder), None
    try:
        result = attempt.run()
    finally:
        if result and plan.keep_failed and not result.success:
            result = replace(result, workspace=folder)
        else:
            workspace.remove(folder)
    return result


class _TrialRunner:
    """One trial in progress, with its copy of the workspace and its environment."""

    def __init__(self, plan: TrialPlan, job: Job, number: int, folder: str) -> None:
        self._plan, self._job, self._number, self._folder = plan, job, number, folder
        self._copy = f"{folder}/{os.path.basename(plan.original) or 'workspace'}"
        self._cwd = self._copy + plan.cwd.removeprefix(plan.original)
        inherited = {name: self._moved(value) for name, value in {**os.environ, **job.env}.items()}
        self._environment = inherited | {"PWD": self._cwd, "EFFECTSPAN_TASK": job.name, "EFFECTSPAN_TRIAL": str(number)}

    def run(self) -> Trial | None:
        try:
            workspace.copy_workspace(self._plan.original, self._copy, {self._folder, *noise.own_paths})
        except OSError as error:
            raise InputError(f"can't copy the workspace: {error}") from None
        with open(f"{self._folder}/stdout.txt", "w+b") as stdout, open(f"{self._folder}/stderr.txt", "ab") as stderr:
            try:
                status = self._step(self._job.setup, stderr)
                if self._plan.processes.interrupted.is_set():
                    return None
                if status:
                    return Trial(self._job.name, self._number, explanation=f"Its set-up exited with status {status}.")
                return self._judge(stdout, stderr)
            finally:
                if status := self._step(self._job.teardown, stderr):
                    warn_once(f"the tear-down of {printable(self._job.name)} exited with status {status}")

    def _step(self, command: Sequence[str], log: IO[bytes]) -> int:
        if not command:
            return 0
        words = list(map(self._moved, command))
        return self._plan.processes.run(words, self._cwd, self._environment, (log, log), self._job.timeout).status

    def _moved(self, text: str) -> str:
        return workspace.moved(text, self._plan.original, self._copy)

    def _in_the_copy(self, declared: Declaration) -> Declaration:
        """The declaration with its paths pointing into the copy."""

        def globs(given: tuple[Glob, ...]) -> tuple[Glob, ...]:
            return tuple(replace(glob, base=self._moved(glob.base)) for glob in given)

        checks = tuple(map(copy.copy, declared.expect))
        for check in checks:
            check.globs = globs(check.globs)
        watch = tuple(map(self._moved, declared.watch or (".",)))
        return replace(
            declared, watch=watch, expect=checks, forbid=globs(declared.forbid), ignore=globs(declared.ignore)
        )

    def _judge(self, stdout: IO[bytes], stderr: IO[bytes]) -> Trial | None:
        job, plan = self._job, self._plan
        declaration = self._in_the_copy(job.declaration.over(plan.defaults))
        spec = RunSpec(
            job.name, declaration, stands_alone=True, is_a_trial=True, cwd=self._cwd, variables=self._environment
        )
        labels: dict[str, AttributeValue] = {
            attr.TRIAL_ID: plan.id,
            attr.TRIAL_TASK: printable(job.name),
            attr.TRIAL_NUMBER: self._number,
        }
        run = self._call(plan.function, spec, labels) if plan.function else self._start(spec, labels, stdout, stderr)
        return Trial.judged(job.name, self._number, run.attributes, run.handle.id) if run else None

    def _start(
        self, spec: RunSpec, labels: dict[str, AttributeValue], stdout: IO[bytes], stderr: IO[bytes]
    ) -> RunRecorder | None:
        command, processes = list(map(self._moved, self._job.command)), self._plan.processes
        with CommandAgent(spec, command, self._job.claim_from) as agent:
            environment = agent.environment(self._environment)
            ended = processes.run(command, self._cwd, environment, (stdout, stderr), self._job.timeout)
            stdout.seek(0)
            while agent.listener and (chunk := stdout.read(_CHUNK)):
                agent.listener(chunk)
            counts = not (processes.interrupted.is_set() or ended.start_error)
            agent.finish(ended, labels if counts else {})
        processes.end_leftovers(self._cwd)
        if ended.start_error:
            raise InputError(ended.start_error)
        return agent.recorder if counts else None

    def _call(self, function: Callable[[], Any], spec: RunSpec, labels: dict[str, AttributeValue]) -> RunRecorder:
        work = RunRecorder(spec)
        with chdir(self._cwd):
            work.start()
            tokens, failure = work.activate(), None
            try:
                answer = function()
                answer = asyncio.run(answer) if inspect.iscoroutine(answer) else answer
                if isinstance(answer, str):
                    work.read_claim(answer)
            except Exception as error:
                failure = error
            except BaseException:
                work.finish(FinishReason.CANCELLED)
                raise
            finally:
                work.deactivate(tokens)
            work.finish(FinishReason.ERROR if failure else FinishReason.SUCCESS, failure, labels)
        return work
