"""A set of trials: `effectspan.trials`, and what the command shares with it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from dataclasses import replace
from typing import Any

from effectspan.declarations import config
from effectspan.declarations.config import Job
from effectspan.declarations.declaration import Declaration
from effectspan.model.errors import InputError
from effectspan.parsing import arguments
from effectspan.reliability.outcomes import Journal, Trial, Trials
from effectspan.reliability.processes import Processes
from effectspan.reliability.trial import TrialPlan, run_trial
from effectspan.reliability.workspace import folder_to_copy
from effectspan.runs.run import Expected, Paths
from effectspan.runs.run_recorder import working_directory
from effectspan.settings import settings

Command = str | Sequence[str]


class Series:
    """A set of `k` trials of each job. It resumes from its journal if the same set was interrupted."""

    def __init__(
        self,
        jobs: Sequence[Job],
        defaults: Declaration,
        k: int,
        *,
        function: Callable[[], Any] | None = None,
        resume: bool = True,
        keep_failed: bool = False,
    ) -> None:
        cwd, store = working_directory(), settings.chosen_store()
        identity = repr((cwd, k, jobs, defaults, getattr(function, "__qualname__", None)))
        self.journal = Journal(store.folder if store else None, identity, resume=resume)
        self._wanted = [(job, number) for number in range(1, k + 1) for job in jobs]
        self._plan = TrialPlan(self.journal.id, folder_to_copy(cwd), cwd, defaults, Processes(), function, keep_failed)

    def __len__(self) -> int:
        return len(self._wanted)

    def run(self, parallel: int, on_trial: Callable[[Trial], object] = lambda trial: None) -> Trials:
        left = [(job, number) for job, number in self._wanted if (job.name, number) not in self.journal.done]
        if self._plan.function:
            for job, number in left:
                self._keep(run_trial(self._plan, job, number), on_trial)
        else:
            self._run_commands(left, parallel, on_trial)
        self.journal.remove()
        return Trials(self.journal.id, tuple(self.journal.done[job.name, number] for job, number in self._wanted))

    def _keep(self, trial: Trial | None, on_trial: Callable[[Trial], object]) -> None:
        if trial:
            self.journal.add(trial)
            on_trial(trial)

    def _run_commands(self, left: list[tuple[Job, int]], parallel: int, on_trial: Callable[[Trial], object]) -> None:
        def one(job: Job, number: int) -> None:
            self._keep(run_trial(self._plan, job, number), on_trial)

        with ThreadPoolExecutor(parallel) as pool:
            futures = [pool.submit(one, job, number) for job, number in left]
            try:
                for future in as_completed(futures):
                    future.result()
            except BaseException:
                started = [future for future in futures if not future.cancel()]
                self._plan.processes.interrupt()
                wait(started)
                raise


def trials(
    agent: Command | Callable[[], Any],
    k: int,
    *,
    name: str = "trials",
    watch: Paths = (),
    expect: Expected = (),
    forbid: Paths = (),
    ignore: Paths = (),
    effects: str | None = None,
    claim_from: str | None = None,
    setup: Command | None = None,
    teardown: Command | None = None,
    timeout: float | None = None,
    parallel: int = 1,
) -> Trials:
    """Run an agent `k` times, each in a fresh copy of the working directory, and compare its claims with its work.

    Args:
        agent: A shell line, a program and its arguments, or a function. A function takes no arguments, is called
            in the copy, and may return its final message. It can't be timed out or run in parallel.
        name: The job's name. Whatever effectspan.toml declares for it holds too.
        claim_from: `"stdout"` to read a command's claim from its output.
        setup: A command that runs in the copy first. What it changes is not the agent's work.
        teardown: A command that runs there last, whatever happened.
        timeout: Seconds for each command.
        parallel: How many trials may run at once.

    The other arguments are those of `effectspan.run`.
    """
    function = agent if callable(agent) else None
    if (arguments.whole_number("parallel", parallel, least=1) > 1 or timeout) and function:
        raise InputError(
            "a function shares this process, so it can't have a timeout or run in parallel: give a command"
        )
    loaded = config.load()
    given = {"claim_from": claim_from, "setup": setup, "teardown": teardown, "timeout": timeout}
    job = config.amended(loaded.job(name), given | {"command": None if function else agent})
    declaration = Declaration.parse(watch=watch, expect=expect, forbid=forbid, ignore=ignore, effects=effects)
    jobs = [replace(job, declaration=declaration.over(job.declaration))]
    return Series(jobs, loaded.defaults, arguments.whole_number("k", k, least=1), function=function).run(parallel)
