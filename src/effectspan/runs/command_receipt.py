"""Runs one command, and records what really ran."""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from effectspan.context.operations import Operation
from effectspan.faults import Guard
from effectspan.interruptions import pass_on
from effectspan.model.effects import Effect
from effectspan.model.facts import artifact_attributes
from effectspan.model.values import EffectKind, ReceiptSource
from effectspan.observers.commands.output import Output
from effectspan.observers.commands.receipt import Receipt
from effectspan.observers.files import noise
from effectspan.observers.files.paths import file_uri, resolve
from effectspan.observers.files.scope import FileScope
from effectspan.observers.files.state import read_states
from effectspan.observers.observer_set import ObserverSet
from effectspan.observers.scope import Scope
from effectspan.otlp.spans import SpanRecord
from effectspan.parsing.shell import script_of
from effectspan.processes.child import Exit, run_child
from effectspan.processes.relay import SignalRelay
from effectspan.runs import receipts
from effectspan.runs.command_progress import scan_progress
from effectspan.store.folder import Store
from effectspan.telemetry import environment
from effectspan.testruns.probe import probe


@dataclass(frozen=True, slots=True)
class Recorded:
    exit: Exit
    span: SpanRecord


def record_command(
    command: Sequence[str], store: Store, *, artifacts: Iterable[str] = (), variables: Iterable[str] = ()
) -> Recorded:
    """The artifacts are the files that changed in the working directory, and those in `artifacts` in any case."""
    cwd, inbox = resolve("."), environment.enclosing_inbox()
    for folder in (store, inbox):
        if folder:
            noise.declare_own(folder.folder)
    operation = Operation("receipt", None, is_tool=False)
    with scan_progress():
        observers = ObserverSet(operation, Scope(FileScope.declared(cwd, watch=["."]), labels=(file_uri(cwd),)))
    receipt = Receipt.begin(command, cwd, os.environ, ReceiptSource.WRAPPER, variables)
    # Two readers would shuffle what the command writes to one place, so then there is one, as with 2>&1.
    output = Output((1,) if _same_destination() else (1, 2))
    with SignalRelay() as relay:
        with probe(script_of(command) or command) as probed:
            listeners = {descriptor: partial(output.feed, descriptor) for descriptor in output.descriptors}
            receipt.start_time = time.time_ns()
            ended = run_child(
                command, {**os.environ, **probed.environment}, relay, listeners=listeners, merge=len(listeners) == 1
            )
            receipt.end(-ended.signal if ended.signal else ended.status)
        with Guard("counting tests"):
            output.conclude(receipt, probed.counts)
        with Guard("observing artifacts"):
            changed = [change.effect() for change in observers.file_changes(thorough=False).changes]
            receipt.attributes |= artifact_attributes(_with_named(changed, artifacts))
        observers.close()
        operation.close()
        span = receipts.publish(receipt, None, store)
        if inbox:
            with Guard("reporting to the enclosing run"):
                inbox.append(span)
    return Recorded(ended, span)


def _with_named(changed: list[Effect], named: Iterable[str]) -> list[Effect]:
    """Those that were asked for come first, since the list is cut."""
    by_uri = {effect.uri: effect for effect in changed}
    asked_for = []
    for path, found in read_states(map(resolve, named)).items():
        uri, digest = file_uri(path), found.sha256 if found else ""
        asked_for.append(by_uri.pop(uri, Effect(EffectKind.FILE, uri, "present" if found else "absent", digest=digest)))
    return asked_for + list(by_uri.values())


def _same_destination() -> bool:
    try:
        return os.path.samestat(os.fstat(1), os.fstat(2))
    except OSError:
        pass_on()
        return False
