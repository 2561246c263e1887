"""A run whose agent is a command."""

import logging
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

from effectspan.declarations.config import Job
from effectspan.declarations.declaration import Declaration
from effectspan.faults import Guard
from effectspan.interruptions import pass_on
from effectspan.model.effects import CheckResult
from effectspan.model.errors import InputError
from effectspan.observers.files import noise, reader
from effectspan.otlp.spans import SpanRecord
from effectspan.processes.child import Exit, run_child
from effectspan.processes.family import files_of_tee
from effectspan.processes.relay import SignalRelay
from effectspan.runs.command_agent import CommandAgent
from effectspan.runs.command_progress import scan_progress
from effectspan.runs.run_spec import RunSpec
from effectspan.settings import settings
from effectspan.store.folder import Store
from effectspan.telemetry import providers


@dataclass(frozen=True, slots=True)
class CommandResult:
    exit: Exit
    span: SpanRecord
    checks: Sequence[CheckResult]


@contextmanager
def command_line_telemetry() -> Iterator[Store]:
    """Set this process up as the command line, which owns its providers and always keeps what it records."""
    reader.in_process = True
    logging.getLogger("opentelemetry").addHandler(logging.NullHandler())  # We say once what it says at every retry.
    settings.store, settings.is_command_line = Store.default(), True
    with Guard("setting up OpenTelemetry"):
        settings.tracer_provider = providers.own_pipeline(default_service="effectspan").tracer_provider
    try:
        yield settings.store
    finally:
        providers.close_own_pipeline()


def run_command(
    command: Sequence[str], job: Job, defaults: Declaration, *, retry_of: SpanRecord | None = None
) -> CommandResult:
    """Run a command as a job, and judge it. Raises InputError, and then the command was not started."""
    declared = job.declaration.over(defaults)
    is_bare = not (declared.watch or any(check.demands_change for check in declared.expect))
    if not declared.watch:
        job = replace(job, declaration=replace(job.declaration, watch=(".",)))
    for root in job.declaration.watch or defaults.watch:
        _require_readable(root)
    spec = RunSpec(job.name, job.declaration, defaults, stands_alone=True, adds_up=is_bare, retry_of=retry_of)
    with ExitStack() as stack:
        with scan_progress():
            agent = stack.enter_context(CommandAgent(spec, command, job.claim_from))
        relay = stack.enter_context(SignalRelay())
        listeners = {1: agent.listener} if agent.listener else {}
        ended = run_child(command, agent.environment(os.environ), relay, timeout=job.timeout, listeners=listeners)
        for path in files_of_tee():
            noise.declare_own(path)
        agent.finish(ended)
    return CommandResult(ended, agent.recorder.handle.record(), agent.recorder.checks)


def _require_readable(root: str) -> None:
    """A root that doesn't exist yet is fine: the agent may be about to create it."""
    path = os.path.expanduser(root)
    try:
        with suppress(FileNotFoundError):
            if stat.S_ISDIR(os.stat(path).st_mode):
                os.scandir(os.path.join(path, ".")).close()
        if root == ".":
            os.getcwd()
    except OSError as error:
        pass_on()
        raise InputError(f"can't watch {root}: {error.strerror}") from None
