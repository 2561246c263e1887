"""An agent in another process: what it is told about its run, and what the run learns from it."""

import os
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from effectspan.faults import Guard
from effectspan.model import attributes as attr
from effectspan.model.facts import AttributeValue
from effectspan.model.values import FinishReason
from effectspan.observers.files import noise
from effectspan.processes.child import Exit
from effectspan.runs import stated_outcome
from effectspan.runs.run_recorder import RunRecorder
from effectspan.runs.run_spec import RunSpec
from effectspan.store import folder
from effectspan.store.folder import Store
from effectspan.telemetry import environment

if TYPE_CHECKING:
    from effectspan.claims.stdout import FinalOutput


class CommandAgent:
    """A run whose agent is a command. Entering it starts the run.

    Inside, run the command with `environment()`, then call `finish`."""

    def __init__(self, spec: RunSpec, command: Sequence[str], claim_from: str | None) -> None:
        self.recorder = RunRecorder(replace(spec, program=os.path.basename(command[0]) or command[0]))
        self._inbox: Store | None = None
        """Where runs and receipts inside the command report to us."""
        self._output: FinalOutput | None = None
        self.listener: Callable[[bytes], None] | None = None
        """If set, it needs the command's standard output."""
        if claim_from:
            from effectspan.claims import stdout

            self._output = stdout.FinalOutput()
            self.listener = self._output.feed

    def __enter__(self) -> "CommandAgent":
        with Guard("creating a temporary folder"):
            self._inbox = Store(Path(tempfile.mkdtemp(prefix="effectspan-")).resolve())
            noise.declare_own(self._inbox.folder)
        try:
            self.recorder.start()
        except BaseException:  # Ctrl-C during a long scan
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._inbox:
            shutil.rmtree(self._inbox.folder, ignore_errors=True)
            noise.own_paths.discard(self._inbox.folder.as_posix())

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        variables = {name: value for name, value in base.items() if name != "TRACESTATE"}
        folders = {folder.VARIABLE: self.recorder.store, environment.INBOX_VARIABLE: self._inbox}
        variables |= {name: str(each.folder) for name, each in folders.items() if each}
        if self._inbox:
            variables[stated_outcome.VARIABLE] = str(self._inbox.folder / stated_outcome.FILE_NAME)
        return variables | environment.context_variables(self.recorder.handle.ids)

    def finish(self, ended: Exit, labels: Mapping[str, AttributeValue] | None = None) -> None:
        with Guard("reading the agent's output"):
            said = self._output.result() if self._output else None
            if said and said.message:
                self.recorder.read_claim(said.message)
            if said and said.finish_reason is not FinishReason.SUCCESS:
                self.recorder.stated_finish_reason = said.finish_reason
        with Guard("reading what the agent's own runs reported"):
            for part in self._inbox.spans() if self._inbox else ():
                self.recorder.add_child_report(part)
            if self._inbox:
                stated_outcome.apply(self._inbox.folder / stated_outcome.FILE_NAME, self.recorder)
        extra: dict[str, AttributeValue] = {attr.PROCESS_EXIT_CODE: ended.status, **(labels or {})}
        if ended.finish_reason is FinishReason.ERROR:
            extra[attr.ERROR_TYPE] = str(ended.status)
        self.recorder.finish(ended.finish_reason, extra=extra)
