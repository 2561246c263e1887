"""One run, from its start to its verdict. `effectspan.run`, the command line and the integrations all drive this."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from opentelemetry.context import Context

from effectspan.checks.base import CheckContext
from effectspan.checks.checklist import Checklist
from effectspan.context.operations import current, muted, open_operations
from effectspan.declarations.declaration import Declaration
from effectspan.faults import Guard
from effectspan.model import attributes as attr
from effectspan.model.effects import CheckResult, Observation
from effectspan.model.facts import MAX_LIST, AttributeValue, Claim, Facts
from effectspan.model.values import CheckStatus, ClaimSource, ClaimStatus, FinishReason, Level
from effectspan.model.verdict import is_owed
from effectspan.observers import libraries
from effectspan.observers.commands.receipt import Receipt
from effectspan.observers.files import noise
from effectspan.observers.files.paths import file_uri, resolve
from effectspan.observers.files.scope import FileScope
from effectspan.observers.observer_set import ObserverSet
from effectspan.otlp.spans import SpanRecord
from effectspan.runs import attempts, receipts
from effectspan.runs.child_reports import Parts
from effectspan.runs.recorder import Recorder
from effectspan.settings import ClaimReader, settings
from effectspan.store.folder import Store
from effectspan.telemetry import environment

if TYPE_CHECKING:
    from effectspan.claims.statements import Statement

_INTERRUPTED = "interrupted: its process ended before the run did"


def working_directory() -> str:
    try:
        return resolve(os.getcwd())
    except FileNotFoundError:
        return "/"


def enclosing_runs(work: Recorder) -> list["RunRecorder"]:
    """Nearest first."""
    runs, outer = [], work.parent
    while outer:
        if isinstance(outer, RunRecorder):
            runs.append(outer)
        outer = outer.parent
    return runs


class RunRecorder(Recorder):
    """A run inside another is a subrun if it has a declaration of its own. Otherwise it is only part of that run."""

    def __init__(
        self,
        name: str,
        declaration: Declaration,
        defaults: Declaration,
        *,
        claim_reader: ClaimReader | None = None,
        parent: Recorder | None = None,
        stands_alone: bool = False,
        cwd: str | None = None,
    ) -> None:
        """`defaults` hold only for the outermost run of a process. `parent` is by default the current work."""
        around = current(for_a_new_run=True)
        super().__init__(name, is_tool=False, parent=parent or (around.owner if around else None))
        outer = next(iter(enclosing_runs(self)), None)
        self.declaration: Declaration = declaration.over(outer.declaration.inherited() if outer else defaults)
        self._inbox = None if outer else environment.enclosing_inbox()
        self.level: Level | None = Level.RUN
        if outer or self._inbox:
            self.level = Level.SUBRUN if stands_alone or self.declaration.says_what_is_expected else None
        self.claim: Claim | None = None
        self.stated_finish_reason: FinishReason | None = None
        """How the caller says that it ended, where that isn't an exception."""
        self.expectation = self.declaration.expectation
        self.checks: list[CheckResult] = []
        """Until it has finished, only faults of ours."""
        self.gaps: list[str] = []
        """Doubts that hold even when a scope is declared."""
        self.statements: Sequence[Statement] = ()
        self.sees_commands = settings.sees_tools
        """Whether each command of the agent's leaves a receipt, or else a gap."""
        self.is_a_turn = False
        """Of a conversation, so that its message may speak of what earlier turns did."""
        self.variables: Mapping[str, str] = {}
        """For the commands that its checks run."""
        self.parts = Parts()
        self.witness: ObserverSet | None = None
        self.tool_calls: int | None = 0 if settings.sees_tools else None
        self._claim_reader: ClaimReader | None = claim_reader or (outer._claim_reader if outer else None)
        self._misses_work = False
        self._checklist: Checklist | None = None
        self._cwd = cwd or working_directory()
        self._release_place: Callable[[], None] | None = None
        self.retry_of: SpanRecord | None = None
        """The earlier attempt. Set it before `start`."""
        self._lock = threading.Lock()
        self.attributes = {attr.GEN_AI_OPERATION_NAME: "invoke_agent", attr.GEN_AI_AGENT_NAME: self.name}
        if self.level:
            self.attributes |= {attr.LEVEL: self.level.value, attr.NAME: self.name}

    @staticmethod
    def open_runs() -> list["RunRecorder"]:
        return [each.owner for each in tuple(open_operations) if isinstance(each.owner, RunRecorder)]

    def start(self, outer: Context | None = None) -> None:
        """Reads the world as it is before the run, which can be slow. `outer` is a trace to join if none is current."""
        if self.retry_of:
            self.attributes |= attempts.attributes_of_retry(self.retry_of)
        self._open(environment.inherited_context() if self._inbox else outer)
        with muted(), Guard("starting to observe"):
            if self.retry_of and self.span and self.span.is_recording():
                self.span.add_link(attempts.context_of(self.retry_of))
            if self._inbox:
                noise.declare_own(self._inbox.folder)
            scope = self.declaration.scope(self._cwd)
            if self.store and self.level:
                self._write_checkpoint(self.store, scope.files)
            # Checks read first, so that nothing that they leave behind looks like the agent's work.
            self._checklist = Checklist(self.declaration.expect, self._cwd)
            if self.level or not any(run.witness for run in enclosing_runs(self)):
                self.witness = ObserverSet(self.operation, scope)
                for observer in self.declaration.observers:
                    self.witness.add(observer)

    def _write_checkpoint(self, store: Store, files: FileScope) -> None:
        """Store what would be known if this process died now, with the roots in which to look for a draft."""
        facts = self._blank_facts(None, _INTERRUPTED)
        facts.tool_calls = None
        attributes = self.attributes | facts.attributes()
        if roots := replace(files, forbid=()).roots():
            attributes[attr.OBSERVATION_SCOPES] = tuple(map(file_uri, roots[:MAX_LIST]))
        with Guard(f"writing to the store in {store.folder}"):
            self._release_place = store.write_checkpoint(self.record(attributes))

    def count_tool_call(self, calls: int = 1) -> None:
        with self._lock:
            self.tool_calls = (self.tool_calls or 0) + calls

    def miss_work(self, why: str) -> None:
        """Some of its work is out of sight, even in a declared scope. So a zero or a failed check proves nothing."""
        self.gaps.append(why)
        self._misses_work = True

    def hear(self, part: SpanRecord) -> None:
        """Take in what a run or a receipt in a child process reported."""
        if attr.RECEIPT_SOURCE in part.attributes:
            self.operation.add_receipt(
                Receipt(part.start_time, part.end_time, dict(part.attributes), is_published=True)
            )
            return
        self.parts.add(part.attributes)
        if isinstance(calls := part.attributes.get(attr.TOOL_CALL_COUNT), int):
            self.count_tool_call(calls)

    def read_claim(self, message: str) -> None:
        """Take the claim from the agent's final message. An explicit claim stays."""
        if self.claim and self.claim.source is ClaimSource.EXPLICIT:
            return
        with muted(), Guard("reading the claim") as guard:
            from effectspan.claims.reader import read_claim
            from effectspan.claims.statements import read_statements

            self.statements = read_statements(message)
            status = (self._claim_reader or settings.claim_reader or read_claim)(message)
            self.claim = None if status is None else Claim(ClaimStatus(status), ClaimSource.MESSAGE)
        if guard.fault:
            self.checks.append(CheckResult("the claim", CheckStatus.UNKNOWN, guard.fault))

    def preview(self) -> dict[str, AttributeValue]:
        """The attributes that it would get if it succeeded now. It stays open, so that it can be sent back."""
        with muted():
            return self._judge(FinishReason.SUCCESS).attributes()

    def finish(
        self,
        reason: FinishReason | None,
        error: BaseException | None = None,
        extra: Mapping[str, AttributeValue] | None = None,
    ) -> None:
        if not self.operation.is_open:
            return
        facts = self._blank_facts(reason, "the observation did not finish")
        with muted():
            try:
                facts = self._judge(reason)
            finally:  # Even a Ctrl-C in a slow check leaves a record.
                self.checks = list(facts.checks)
                self._close()
                self._conclude(facts.attributes(), extra or {}, error)

    def _blank_facts(self, reason: FinishReason | None, gap: str) -> Facts:
        has_the_last_word = self.claim and self.claim.source is ClaimSource.EXPLICIT
        if reason is FinishReason.SUCCESS:
            reason = self.stated_finish_reason or (None if has_the_last_word else self.parts.finish_reason()) or reason
        claim = self.claim or self.parts.claim(from_subruns=self.expectation is None)
        seen = Observation(gaps=[gap])
        return Facts(self.level or Level.SUBRUN, self.name, reason, claim, self.expectation, seen, (), self.tool_calls)

    def _judge(self, reason: FinishReason | None) -> Facts:
        facts = self._blank_facts(reason, "the observers failed" if self.level else "it is part of another run")
        with Guard("observing a run"):
            if self.witness and self._checklist:
                self._observe_and_check(facts, self.witness, self._checklist)
        if self._misses_work or self.checks:
            failed, unknown = CheckStatus.FAILED, CheckStatus.UNKNOWN
            facts.checks = [replace(each, status=unknown) if each.status is failed else each for each in facts.checks]
        return facts

    def _observe_and_check(self, facts: Facts, witness: ObserverSet, checklist: Checklist) -> None:
        seen = witness.observe()
        seen.gaps += self.gaps + [fault.detail for fault in self.checks]  # A fault of ours must not end in a page.
        if self.operation.did_io and not (witness.scope.labels or settings.sees_tools):
            seen.gaps.append("no tool is instrumented and no scope is declared")
        results = self.checks + [CheckResult("forbid", CheckStatus.UNKNOWN, why) for why in witness.blind_forbids[:1]]
        status, source = (facts.claim.status, facts.claim.source) if facts.claim else (None, None)
        succeeded = facts.finish_reason is FinishReason.SUCCESS
        if succeeded and self.statements:
            with Guard("comparing statements with evidence"):  # before the checks, whose commands may edit files
                from effectspan.checks.statements import RunEvidence, weigh

                evidence = RunEvidence(
                    self.operation, witness.scope, seen, self.sees_commands, self.is_a_turn, status is ClaimStatus.DONE
                )
                facts.findings = weigh(self.statements, evidence)
        unseen = [*self.gaps, *self.operation.gaps, *libraries.faults]
        if self.tool_calls is None or attr.PROCESS_EXECUTABLE_NAME in self.attributes:
            unseen.append("no tool call is observed in this process")
        aftermath = CheckContext(self._cwd, seen, witness.file_changes, unseen, self.variables)
        results += checklist.evaluate(aftermath, owed=is_owed(self.expectation, status, source), succeeded=succeeded)
        facts.observation, facts.checks = seen, results + [each.check() for each in facts.findings if each.is_against]

    def _close(self) -> None:
        self.operation.close()
        with Guard("closing the observers"):
            if self.witness:
                self.witness.close()
        self.witness = self._checklist = None

    def _conclude(
        self, facts: dict[str, Any], extra: Mapping[str, AttributeValue], error: BaseException | None
    ) -> None:
        receipts.publish_pending(self)
        if not self.level:
            del facts[attr.LEVEL]
        if isinstance(self.parent, RunRecorder):
            self.parent.parts.add(facts)
            if not self.level:
                self.parent.statements = self.statements
        elif self._inbox:
            with Guard("reporting to the enclosing run"):
                self._inbox.append(self.record(facts))
        if self.level:
            self._publish(facts | dict(extra), error)
        else:
            self._publish(dict(extra), error)
            self.attributes |= facts
        if self._release_place:
            self._release_place()
