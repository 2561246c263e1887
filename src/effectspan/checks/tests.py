"""The `Tests` check."""

import glob
import os
import subprocess
from collections.abc import Sequence
from stat import S_ISREG

from effectspan import processes
from effectspan.checks.base import Check, CheckContext
from effectspan.interruptions import pass_on, suppress
from effectspan.model.effects import CheckResult
from effectspan.model.errors import InputError
from effectspan.model.values import CheckStatus
from effectspan.parsing import arguments
from effectspan.testruns.commands import assess, known_runner
from effectspan.testruns.counts import Counts, total
from effectspan.testruns.invocation import Command, without_head_or_tail
from effectspan.testruns.output import OutputReader
from effectspan.testruns.probe import probe
from effectspan.testruns.reports import read_report


class Tests(Check):
    """Holds when `command`, which we run after the agent has ended, finishes with tests passed and none failed.

    Args:
        command: A line for `sh`, or a list of arguments.
        at_least: How many tests must pass.
        directory: Where to run it, relative to the run's working directory.
        report: A file that the command writes its results to, or a glob of them, relative to `directory`.
        timeout: Seconds after which the command and all that it started are ended.
        name: What to call the check. By default the runner's name, since a command may hold a secret.
    """

    __test__ = False  # pytest would collect it from any test module that imports it.
    demands_change = False
    timeout = None  # It keeps its own time, so that it can end what it started.

    def __init__(
        self,
        command: str | Sequence[str | os.PathLike[str]],
        *,
        at_least: int = 1,
        directory: str | os.PathLike[str] = ".",
        report: str | os.PathLike[str] | None = None,
        timeout: float = 600,
        name: str | None = None,
    ) -> None:
        words = arguments.texts("the test command", command)
        self._command: Command = without_head_or_tail(command) if isinstance(command, str) else words
        self._at_least = arguments.whole_number("at_least", at_least, least=1)
        self._directory = arguments.text("directory", directory)
        self._report = None if report is None else arguments.text("report", report)
        self._seconds = arguments.seconds("timeout", timeout)
        if not words or not words[0].strip():
            raise InputError("the test command is empty")
        if "\0" in "".join([*words, self._directory, self._report or ""]):
            raise InputError("a test command, its directory and its report can't hold a NUL character")
        if not self._seconds:
            raise InputError("timeout must be above 0")
        runner = known_runner(self._command)
        self.name = arguments.text("name", name) if name else f"tests ({runner})" if runner else "tests"

    def after(self, before: None, aftermath: CheckContext) -> CheckResult:
        directory = os.path.abspath(os.path.join(aftermath.cwd, self._directory))
        if not os.path.isdir(directory):
            return self.failed(f"the directory {self._directory} doesn't exist")
        old_reports, output = self._reports(directory), OutputReader()
        inherited = {**os.environ, **aftermath.variables}
        with probe(self._command, inherited, ours=True) as probes:
            environment = {**inherited, **probes.environment, "PWD": directory}
            try:
                status = self._run(directory, environment, output)
            except OSError as error:
                pass_on()
                return self.unknown(f"the command could not be started ({error.strerror})")
        counts = probes.counts(output)
        if status is None and not (counts and counts.failed):
            return self.unknown(f"the tests were stopped after {self._seconds:g} s")
        # A report can be clean after a run that was cut short, so it doesn't overrule what we saw.
        if self._report is None or (counts and (counts.failed or (counts.first_hand and counts.problem))):
            return self._judge(counts, status)
        try:
            return self._judge(self._read_reports(directory, old_reports), status)
        except InputError as error:
            result = self._judge(counts, status)
            is_failed = result.status == CheckStatus.FAILED
            return self.failed(f"{result.detail}, and {error}") if is_failed else self.unknown(str(error))

    def _run(self, cwd: str, environment: dict[str, str], output: OutputReader) -> int | None:
        """Runs the tests, and gives their exit status, or None when time ran out."""
        try:
            done = processes.run(
                self._command, cwd=cwd, environment=environment, timeout=self._seconds, output=output.feed, grace=2
            )
        except subprocess.TimeoutExpired:
            return None
        return processes.shell_status(done.returncode)

    def _judge(self, counts: Counts | None, status: int | None) -> CheckResult:
        outcome, why = assess(self._command, counts, status)
        if outcome == CheckStatus.PASSED and counts and counts.passed < self._at_least:
            shortfall = f"{why}, expected at least {self._at_least} tests"
            return self.unknown(shortfall) if counts.by_package else self.failed(shortfall)
        return CheckResult(self.name, outcome, why)

    def _reports(self, directory: str) -> dict[str, tuple[int, int, int]]:
        """Each report, with what changes when it is written again. No clock is involved, so none can be wrong."""
        if not self._report:
            return {}
        found = {}
        for name in {self._report, *glob.glob(self._report, root_dir=directory, recursive=True)}:
            with suppress(OSError):
                state = os.stat(path := os.path.normpath(os.path.join(directory, name)))
                if S_ISREG(state.st_mode):
                    found[path] = (state.st_ino, state.st_mtime_ns, state.st_size)
        return found

    def _read_reports(self, directory: str, old: dict[str, tuple[int, int, int]]) -> Counts | None:
        reports = self._reports(directory)
        fresh = sorted(path for path, state in reports.items() if state != old.get(path))
        if not fresh:
            raise InputError(f"the report {self._report} {'is older than the run' if reports else 'was not written'}")
        runs = []
        for path in fresh:
            try:
                runs.append(read_report(path))
            except InputError as error:
                raise InputError(f"the report {os.path.basename(path)} can't be read: {error}") from None
        return total(runs)
