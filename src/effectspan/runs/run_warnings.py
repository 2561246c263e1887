"""One run's warnings: those that it shows by itself, and its departures from its job's habits."""

from dataclasses import replace

from effectspan.context.operations import Operation
from effectspan.detectors.run import warnings_of
from effectspan.faults import Guard
from effectspan.habits.departures import Habits
from effectspan.habits.log import HabitLog
from effectspan.habits.sight import is_in_sight
from effectspan.habits.summary import RunSummary, size_on_disk, teaches, weekday_of
from effectspan.model.facts import Facts
from effectspan.model.values import FinishReason, WarningCode
from effectspan.model.warnings import RunWarning, one_of_each
from effectspan.observers.files.scope import FileScope
from effectspan.observers.sql.transaction import RowCounts


class RunWarnings:
    """Adds a run's warnings to its facts, and afterwards adds the run to its job's habits."""

    def __init__(self, run: Operation, flag_on: tuple[WarningCode, ...]) -> None:
        self.message = ""
        """The agent's final message, which is dropped when the run ends."""
        self.log: HabitLog | None = None
        """Set for a run that can have habits: one that is stored, and is neither a trial nor a conversation's turn."""
        self._run = run
        self._flag_on = flag_on
        self._lesson: RunSummary | None = None

    def added_to(self, facts: Facts, files: FileScope, *, says_tests_pass: bool) -> Facts:
        """The facts with their warnings, and a failed check for each that the job flags on. Call it while muted."""
        self._lesson = None
        if facts.finish_reason is not FinishReason.SUCCESS:
            return facts
        found: list[RunWarning] = []
        with Guard("looking for warnings"):
            found += warnings_of(self._run, facts, files, self.message, says_tests_pass=says_tests_pass)
        if self.log:
            with Guard("comparing a run with its job's habits"):
                found += self._departures(self.log, facts, files, is_sound=not found)
        if not found:
            return facts
        warnings = one_of_each(found)
        failed = [warning.check() for warning in warnings if warning.code in self._flag_on]
        return replace(facts, warnings=warnings, checks=[*facts.checks, *failed])

    def learn(self) -> None:
        """Call it once, while muted, when the run has been judged for the last time."""
        if self.log and self._lesson:
            with Guard(f"writing to the store in {self.log.store.folder}"):
                self.log.add(self._lesson)
        self.message, self.log, self._lesson = "", None, None

    def _departures(self, log: HabitLog, facts: Facts, files: FileScope, *, is_sound: bool) -> list[RunWarning]:
        seen, cwd = facts.observation, files.cwd
        changes = [(effect.uri, effect.change) for effect in seen.effects]
        rows = self._run.find(RowCounts) or RowCounts()
        summary = RunSummary.of(
            weekday_of(self._run.started),
            changes,
            cwd,
            is_partial=bool(seen.gaps),
            size_of=lambda uri: rows.get(uri, size_on_disk(uri)),
        )
        habits = Habits(log.read(cwd), summary.weekday)
        # By its verdict before `flag_on`, or a job that flags on a departure could never change its ways.
        if is_sound and teaches(facts.attributes()):
            self._lesson = summary
        return list(habits.departures(summary, lambda place: is_in_sight(place, seen, files)))
