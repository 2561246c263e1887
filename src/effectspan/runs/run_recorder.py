"""One run, from its start to its verdict. `effectspan.run`, the command line and the integrations all drive this."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from effectspan import faked_files
from effectspan.checks.base import CheckContext
from effectspan.checks.checklist import Checklist, with_doubts
from effectspan.context.operations import current, muted, open_operations
from effectspan.declarations.declaration import Declaration
from effectspan.faults import Guard
from effectspan.habits.log import HabitLog
from effectspan.interruptions import pass_on
from effectspan.model import attributes as attr
from effectspan.model.effects import CheckResult, Observation
from effectspan.model.explanation import warnings
from effectspan.model.facts import MAX_LIST, AttributeValue, Claim, Facts, Finding
from effectspan.model.gaps import Gap, Reach, fault_gap
from effectspan.model.text import printable
from effectspan.model.values import CheckStatus, ClaimSource, ClaimStatus, Expectation, FinishReason, GapCause, Level
from effectspan.model.verdict import is_owed
from effectspan.observers import libraries
from effectspan.observers.commands.receipt import Receipt, add_receipt
from effectspan.observers.files import noise
from effectspan.observers.files.paths import file_uri, resolve
from effectspan.observers.files.scope import FileScope
from effectspan.observers.observer_set import ObserverSet
from effectspan.observers.scope import Scope
from effectspan.otlp.spans import SpanRecord
from effectspan.runs import attempts, receipts
from effectspan.runs.announcing import announce
from effectspan.runs.child_reports import ChildReports
from effectspan.runs.recorder import Recorder
from effectspan.runs.run_spec import RunSpec
from effectspan.runs.run_warnings import RunWarnings
from effectspan.settings import ClaimReader, settings
from effectspan.store.folder import Store
from effectspan.telemetry import environment

if TYPE_CHECKING:
    from effectspan.claims.statements import Statement
    from effectspan.runs.conversation import ConversationTurn
    from effectspan.runs.final_message import FinalMessage

_INTERRUPTED = Gap(GapCause.INTERRUPTED, "interrupted: its process ended before the run did")
_UNFINISHED = Gap(GapCause.INTERRUPTED, "the observation did not finish")
_PART = Gap(GapCause.NOT_OBSERVED, "it is part of another run")
_UNINSTRUMENTED = Gap(GapCause.NOT_OBSERVED, "no tool is instrumented and no scope is declared")
OBSERVERS_FAILED = fault_gap("the observers failed")


def working_directory() -> str:
    try:
        return resolve(os.getcwd())
    except OSError:  # It has been deleted, or may not be read.
        pass_on()
        return "/"


def enclosing_runs(recorder: Recorder) -> list["RunRecorder"]:
    """The runs that it is inside, nearest first."""
    runs, outer = [], recorder.parent
    while outer:
        if isinstance(outer, RunRecorder):
            runs.append(outer)
        outer = outer.parent
    return runs


def observing_run(runs: Iterable["RunRecorder"]) -> "RunRecorder | None":
    """The first that has observers. A run that is only part of another leaves the observing to that one."""
    for run in runs:
        if run.observers:
            return run
    return None


class RunRecorder(Recorder):
    """Records one run.

    A run inside another is a subrun if it has a declaration of its own. Otherwise it is only part of that run, and has
    no `level`.
    """

    def __init__(self, spec: RunSpec, parent: Recorder | None = None) -> None:
        """`parent` is by default the current work."""
        around = current(for_a_new_run=True)
        super().__init__(spec.name, is_tool=False, parent=parent or (around.recorder if around else None))
        outer = next(iter(enclosing_runs(self)), None)
        self.spec = spec
        self.declaration: Declaration = spec.declaration.over(outer.declaration.inherited() if outer else spec.defaults)
        self._inbox = None if outer else environment.enclosing_inbox()
        self.level: Level | None = Level.RUN
        if outer or self._inbox:
            self.level = Level.SUBRUN if spec.stands_alone or self.declaration.says_what_is_expected else None
        self.expectation = self.declaration.expectation
        self.claim: Claim | None = None
        self.statements: Sequence[Statement] = ()
        self.message: FinalMessage | None = None
        self.conversation: ConversationTurn | None = None
        self.stated_finish_reason: FinishReason | None = None
        """How the caller says that it ended, where that isn't an exception."""
        self.result: object = None
        """What it gave its caller, for checks."""
        self.swallowed_error: str | None = None
        """The failure of its last model call, if the framework returned as if all were well."""
        self.children = ChildReports()
        self.end_parts: Callable[[RunRecorder], None] | None = None
        """Ends the runs inside it that have no end of their own, so that their claims count."""
        self.sees_commands = spec.is_a_turn or (settings.sees_tools and not spec.program)
        """Whether each command of the agent's leaves a receipt, or else a gap."""
        self.tool_calls: int | None = 0 if self.sees_commands else None
        self.observers: ObserverSet | None = None
        self.warnings = RunWarnings(self.operation, self.declaration.flag_on)
        self.checks: Sequence[CheckResult] = ()
        """The results, once it has finished."""
        self._claim_reader: ClaimReader | None = spec.claim_reader or (outer._claim_reader if outer else None)
        self._checklist: Checklist | None = None
        self._previewed: Facts | None = None
        self._cwd = spec.cwd or working_directory()
        self._release_checkpoint: Callable[[], None] | None = None
        self._lock = threading.Lock()
        self.attributes |= {attr.GEN_AI_OPERATION_NAME: "invoke_agent", attr.GEN_AI_AGENT_NAME: self.name}
        if self.level:
            self.attributes |= {attr.LEVEL: self.level.value, attr.NAME: self.name}
        if spec.program:
            self.attributes[attr.PROCESS_EXECUTABLE_NAME] = printable(spec.program)
        if spec.retry_of:
            self.attributes |= attempts.attributes_of_retry(spec.retry_of)

    @staticmethod
    def open_runs() -> list["RunRecorder"]:
        return [each.recorder for each in tuple(open_operations) if isinstance(each.recorder, RunRecorder)]

    @property
    def is_slow(self) -> bool:
        return self.declaration.says_what_is_expected

    def start(self) -> None:
        """Read the world as it is before the run."""
        self._open(joins_traceparent=bool(self._inbox or self.spec.program or self.spec.is_a_turn))
        with muted(), Guard("starting to observe"):
            if self.spec.retry_of:
                self.handle.link_to(self.spec.retry_of)
            if self._inbox:
                noise.declare_own(self._inbox.folder)
            scope = self.declaration.scope(self._cwd)
            if self.store and self.level:
                self._write_checkpoint(self.store, scope.files)
                if not (self.spec.is_a_turn or self.spec.is_a_trial):
                    self.warnings.log = HabitLog(self.store, self.name)
            # Checks read first, so that nothing that they leave behind looks like the agent's work.
            self._checklist = Checklist(self.declaration.expect, self._cwd)
            if self.level or not observing_run(enclosing_runs(self)):
                self.observers = ObserverSet(self.operation, scope, users=self.declaration.observers)

    def _write_checkpoint(self, store: Store, files: FileScope) -> None:
        """Store what would be known if this process died now, with the roots in which to look for a draft."""
        facts = replace(self._blank_facts(None, _INTERRUPTED), tool_calls=None)
        attributes = self.attributes | facts.attributes()
        if roots := replace(files, forbid=()).roots():
            attributes[attr.OBSERVATION_SCOPES] = tuple(map(file_uri, roots[:MAX_LIST]))
        with Guard(f"writing to the store in {store.folder}"):
            self._release_checkpoint = store.write_checkpoint(self.handle.record(attributes))

    def count_tool_call(self, calls: int = 1) -> None:
        with self._lock:
            self.tool_calls = (self.tool_calls or 0) + calls

    def add_child_report(self, span: SpanRecord) -> None:
        """Take in what a run or a receipt in a child process reported."""
        if attr.RECEIPT_SOURCE in span.attributes:
            receipt = Receipt(span.start_time, span.end_time, dict(span.attributes), is_published=True)
            add_receipt(self.operation, receipt)
            return
        self.children.add(span.attributes)
        for warning in () if attr.LEVEL in span.attributes else warnings(span.attributes):
            self.operation.add_warning(warning)
        if self.spec.adds_up:
            self.children.add_evidence(span.attributes)
        if isinstance(calls := span.attributes.get(attr.TOOL_CALL_COUNT), int):
            self.count_tool_call(calls)

    def read_claim(self, message: str) -> None:
        """Take the claim from the agent's final message. An explicit claim stays."""
        if self.claim and self.claim.source is ClaimSource.EXPLICIT:
            return
        with muted(), Guard("reading the claim") as guard, faked_files.paused():
            from effectspan.runs.final_message import read_final_message

            self.warnings.message = message
            reader = self._claim_reader or settings.claim_reader
            self.message = said = read_final_message(message, reader, self.conversation, self.store)
            self.statements = said.statements
            self.claim = None if said.status is None else Claim(said.status, ClaimSource.MESSAGE)
        if guard.fault:
            self.operation.note_gap(Gap(GapCause.MISSING_CLAIM, guard.fault, reach=Reach.VERDICT))

    def preview(self) -> dict[str, AttributeValue]:
        """The attributes that it would get if it succeeded now. It stays open, so that it can be sent back."""
        with muted():
            self._previewed = self._judge(FinishReason.SUCCESS)
            return self._previewed.attributes()

    def finish_as_previewed(self) -> None:
        """Finish with the facts of the last preview, whatever has changed since."""
        if self._previewed and self.operation.is_open:
            with muted():
                self.checks = self._previewed.checks
                self._close()
                self._conclude(self._previewed.attributes(), {}, None)

    def finish(
        self,
        reason: FinishReason | None,
        error: BaseException | None = None,
        extra: Mapping[str, AttributeValue] | None = None,
    ) -> None:
        if not self.operation.is_open:
            return
        if self.end_parts:
            self.end_parts(self)
        facts = self._blank_facts(reason, _UNFINISHED)
        with muted():
            try:
                facts = self._judge(reason)
            finally:  # Even a Ctrl-C in a slow check leaves a record.
                self.checks = facts.checks
                self._close()
                self._conclude(facts.attributes(), extra or {}, error)

    def _blank_facts(self, reason: FinishReason | None, gap: Gap) -> Facts:
        """The facts with no observation, and a gap that says why there is none."""
        has_the_last_word = self.claim and self.claim.source is ClaimSource.EXPLICIT
        if reason is FinishReason.SUCCESS and self.message and self.message.ending and not has_the_last_word:
            is_stated = self.stated_finish_reason not in (None, FinishReason.SUCCESS)
            reason = self.stated_finish_reason if is_stated else self.message.ending
        elif reason is FinishReason.SUCCESS:
            reason = (
                self.stated_finish_reason or (None if has_the_last_word else self.children.finish_reason()) or reason
            )
        claim = self.claim or self.children.claim(from_subruns=self.expectation is None)
        seen = Observation(gaps=(gap, *self._doubts_of_the_claim()))
        return Facts(self.level or Level.SUBRUN, self.name, reason, claim, self.expectation, seen, (), self.tool_calls)

    def _doubts_of_the_claim(self) -> list[Gap]:
        """Why the final message doesn't tell whether an effect is owed, unless a declaration or the caller does."""
        doubt = self.message.doubt if self.message else self.children.doubt
        is_explicit = self.claim and self.claim.source is ClaimSource.EXPLICIT
        return [doubt] if doubt and not is_explicit and self.expectation in (None, Expectation.OPTIONAL) else []

    def _judge(self, reason: FinishReason | None) -> Facts:
        facts = self._blank_facts(reason, OBSERVERS_FAILED if self.level else _PART)
        with Guard("observing a run"):
            if self.observers and self._checklist:
                facts = self._observed_and_checked(facts, self.observers, self._checklist)
        return facts

    def _observed_and_checked(self, facts: Facts, observers: ObserverSet, checklist: Checklist) -> Facts:
        seen = self.children.added_to(observers.observe(), observers.scope.files)
        seen = seen.with_gaps(*self._doubts_of_the_claim())
        if self.operation.did_io and not (observers.scope.labels or settings.sees_tools):
            seen = seen.with_gaps(_UNINSTRUMENTED)
        status, source = (facts.claim.status, facts.claim.source) if facts.claim else (None, None)
        succeeded = facts.finish_reason is FinishReason.SUCCESS
        # Statements come before the checks, whose commands may edit files.
        findings = self._weigh_statements(observers.scope, seen, status) if succeeded and self.statements else []
        context = CheckContext(self._cwd, seen, observers.file_changes, self._unseen(), self.spec.variables)
        owed = is_owed(self.expectation, status, source)
        seen, results = checklist.evaluate(replace(context, result=self.result), owed=owed, succeeded=succeeded)
        is_verified = results and all(each.status is CheckStatus.PASSED for each in results)
        if self.swallowed_error and owed and succeeded and not is_verified:
            results.append(CheckResult("a whole answer from the model", CheckStatus.FAILED, self.swallowed_error))
        results += [finding.check() for finding in findings if finding.is_against]
        facts = replace(facts, observation=seen, checks=with_doubts(results, seen), findings=findings)
        says_tests_pass = any(statement.kind == "tests_pass" for statement in self.statements)
        return self.warnings.added_to(facts, observers.scope.files, says_tests_pass=says_tests_pass)

    def _weigh_statements(self, scope: Scope, seen: Observation, claim: ClaimStatus | None) -> list[Finding]:
        with Guard("comparing statements with evidence"):
            from effectspan.checks.statements import RunEvidence, weigh

            says_done = claim is ClaimStatus.DONE
            evidence = RunEvidence(self.operation, scope, seen, self.sees_commands, self.spec.is_a_turn, says_done)
            return weigh(self.statements, evidence, self.message.memory if self.message else None)
        return []

    def _unseen(self) -> list[str]:
        """Why tool calls may have had effects that the patches in this process missed."""
        unseen = [gap.text for gap in (*self.operation.gaps, *libraries.faults)]
        if self.tool_calls is None or self.spec.program:
            unseen.append("no tool call is observed in this process")
        return unseen

    def _close(self) -> None:
        self.operation.close()
        with Guard("closing the observers"):
            if self.observers:
                self.observers.close()
        self.observers = self._checklist = None

    def _conclude(
        self, facts: dict[str, Any], extra: Mapping[str, AttributeValue], error: BaseException | None
    ) -> None:
        receipts.publish_pending(self)
        if not self.level:
            del facts[attr.LEVEL]
        if isinstance(self.parent, RunRecorder):
            self.parent.children.add(facts)
            if not self.level:
                self.parent.statements = self.statements
                self.parent.message = self.message and self.message.as_a_part()
                self.parent.result, self.parent.swallowed_error = self.result, self.swallowed_error
                self.parent.warnings.message = self.warnings.message
                if self.tool_calls == 0:  # Its framework is hooked, so "no tool was called" holds for the whole.
                    self.parent.count_tool_call(0)
        elif self._inbox:
            with Guard("reporting to the enclosing run"):
                self._inbox.append(self.handle.record(facts))
        if self.level and self.conversation:
            with Guard("remembering a turn"):
                self.conversation.remember(self.store, facts, self.warnings.message, self.statements)
        if self.level:
            self._publish(facts | dict(extra), error)
        else:
            self._publish(dict(extra), error)
            self.attributes |= facts
        self.warnings.learn()
        self.result = None
        if self._release_checkpoint:
            self._release_checkpoint()
        if self.level:
            announce(self, self.spec, self.declaration)
