"""A run whose agent is a command."""

import logging
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from effectspan.checks.declaration import Declaration
from effectspan.config import Job
from effectspan.faults import Guard
from effectspan.model import attributes as attr
from effectspan.model.effects import CheckResult
from effectspan.model.errors import InputError
from effectspan.model.facts import AttributeValue
from effectspan.model.text import printable
from effectspan.model.values import FinishReason
from effectspan.observers.files import noise, reader
from effectspan.records import store
from effectspan.records.spans import SpanRecord
from effectspan.records.store import Store
from effectspan.tracing import environment, providers
from effectspan.tracing.attempts import start_attempt
from effectspan.tracing.child.family import files_of_tee
from effectspan.tracing.child.process import Exit, run_child
from effectspan.tracing.child.relay import SignalRelay
from effectspan.tracing.run_work import RunWork
from effectspan.tracing.settings import settings


@dataclass(frozen=True, slots=True)
class Outcome:
    exit: Exit
    span: SpanRecord
    checks: Sequence[CheckResult]


@contextmanager
def command_line_telemetry() -> Iterator[Store]:
    """Set this process up as the command line, which owns its providers and always keeps what it records."""
    reader.in_process = True
    logging.getLogger("opentelemetry").addHandler(logging.NullHandler())  # We say once what it says at every retry.
    settings.store = Store.default()
    with Guard("setting up OpenTelemetry"):
        settings.tracer_provider = providers.own_pipeline(default_service="effectspan").tracer_provider
    try:
        yield settings.store
    finally:
        providers.close_own_pipeline(f"; they are kept in {settings.store.folder}")


def run_command(
    command: Sequence[str], job: Job, defaults: Declaration, *, retry_of: SpanRecord | None = None
) -> Outcome:
    """Raises InputError, and then the command was not started."""
    if not (job.declaration.watch or defaults.watch):
        job = replace(job, declaration=replace(job.declaration, watch=(".",)))
    for root in job.declaration.watch or defaults.watch:
        _require_readable(root)
    work = RunWork(job.name, job.declaration, defaults, stands_alone=True)
    work.sees_commands = False
    work.attributes[attr.PROCESS_EXECUTABLE_NAME] = printable(os.path.basename(command[0]))
    with _inbox() as inbox:
        start_attempt(work, retry_of, environment.inherited_context())
        with SignalRelay() as relay:
            ended = _run_agent(command, job, work, inbox, relay)
            with Guard("reading what the agent's own runs reported"):
                for part in inbox.spans() if inbox else ():
                    work.hear(part)
            for path in files_of_tee():
                noise.declare_own(path)
            extra: dict[str, AttributeValue] = {attr.PROCESS_EXIT_CODE: ended.status}
            if ended.finish_reason is FinishReason.ERROR:
                extra[attr.ERROR_TYPE] = str(ended.status)
            work.finish(ended.finish_reason, extra=extra)
    return Outcome(ended, work.record(), work.checks)


def _run_agent(command: Sequence[str], job: Job, work: RunWork, inbox: Store | None, relay: SignalRelay) -> Exit:
    variables = {name: value for name, value in os.environ.items() if name != "TRACESTATE"}
    variables |= environment.context_variables(work.span_context)
    for name, folder in ((store.VARIABLE, work.store), (environment.INBOX_VARIABLE, inbox)):
        if folder:
            variables[name] = str(folder.folder)
    if job.claim_from is None:
        return run_child(command, variables, relay, timeout=job.timeout)

    from effectspan.claims.stdout import FinalOutput

    output = FinalOutput()
    ended = run_child(command, variables, relay, timeout=job.timeout, listeners={1: output.feed})
    with Guard("reading the agent's output"):
        said = output.result()
        if said.message:
            work.read_claim(said.message)
        if said.finish_reason not in (None, FinishReason.SUCCESS):
            work.stated_finish_reason = said.finish_reason
    return ended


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
        raise InputError(f"can't watch {root}: {error.strerror}") from None


@contextmanager
def _inbox() -> Iterator[Store | None]:
    """A folder in which runs inside the command report how they ended."""
    folder = None
    with Guard("creating a temporary folder"):
        folder = tempfile.mkdtemp(prefix="effectspan-")
        noise.declare_own(folder)
    try:
        yield Store(Path(folder)) if folder else None
    finally:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
