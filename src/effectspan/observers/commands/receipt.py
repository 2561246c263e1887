"""The record of one command: what was invoked, where, and what came of it."""

import hashlib
import os
import shutil
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from effectspan.context.operations import Operation
from effectspan.interruptions import suppress
from effectspan.model import attributes as attr
from effectspan.model.text import printable
from effectspan.model.values import CheckStatus, ReceiptSource
from effectspan.observers.commands import masking
from effectspan.observers.commands.outline import outline
from effectspan.observers.files import state
from effectspan.observers.git.command import git
from effectspan.observers.git.refs import loose_head
from effectspan.observers.git.repository import Repository
from effectspan.parsing.shell import script_of

if TYPE_CHECKING:
    from effectspan.testruns.counts import Counts

FULL_LINES_VARIABLE = "EFFECTSPAN_FULL_COMMANDS"

# They decide which code runs, and which tests.
FINGERPRINTED = (
    *("CI", "LANG", "LC_ALL", "PATH", "TZ", "LD_LIBRARY_PATH", "LD_PRELOAD", "CONDA_PREFIX", "VIRTUAL_ENV"),
    *("PYTHONPATH", "PYTHONHASHSEED", "PYTEST_ADDOPTS", "DJANGO_SETTINGS_MODULE", "NODE_ENV", "NODE_OPTIONS"),
    *("GOFLAGS", "RUSTFLAGS", "JAVA_HOME"),
)
_MAX_RECEIPTS = 10_000


@dataclass(slots=True)
class Receipt:
    start_time: int
    end_time: int
    attributes: dict[str, Any]
    exact_argv: Sequence[str] = field(default=(), repr=False)
    """Unmasked, so it never leaves the process."""
    is_published: bool = False
    shows_failure: bool = False
    """Whether its output has a compiler's or a build tool's report of an error."""

    @classmethod
    def begin(
        cls,
        argv: Sequence[str],
        cwd: str,
        environment: Mapping[str, str],
        source: ReceiptSource,
        more_variables: Iterable[str] = (),
    ) -> "Receipt":
        """Call it while muted, before the command can have changed anything."""
        in_full = source is ReceiptSource.WRAPPER or os.environ.get(FULL_LINES_VARIABLE, "").lower() in ("1", "true")
        shown = masking.without_secrets(argv if in_full else outline(argv), {**os.environ, **environment})
        attributes: dict[str, Any] = {
            attr.RECEIPT_SOURCE: str(source),
            attr.PROCESS_COMMAND_ARGS: tuple(shown),
            attr.RECEIPT_MASKED: shown != list(argv),
            attr.PROCESS_WORKING_DIRECTORY: printable(cwd, 4096),
            attr.PROCESS_EXECUTABLE_NAME: printable(os.path.basename(shown[0])),
        }
        if source is not ReceiptSource.HOOK:  # A coding agent's shell has a PATH and variables that we can't see.
            attributes |= _executable(argv[0], cwd, environment) | _fingerprint(environment, more_variables)
        now = time.time_ns()
        return cls(now, now, attributes | _revision(cwd), tuple(argv))

    @property
    def argv(self) -> Sequence[str]:
        return self.exact_argv or self.attributes.get(attr.PROCESS_COMMAND_ARGS, ())

    @property
    def exit_code(self) -> int | None:
        return self.attributes.get(attr.PROCESS_EXIT_CODE)

    def end(self, returncode: int | None) -> None:
        """`returncode` is negative for a signal, as `subprocess` has it, and None if it isn't known."""
        self.end_time = time.time_ns()
        if returncode is not None:
            self.attributes[attr.PROCESS_EXIT_CODE] = returncode if returncode >= 0 else 128 - returncode
            if returncode < 0:
                self.attributes[attr.RECEIPT_SIGNAL] = -returncode

    def judge_tests(self, counts: "Counts | None", *, saw_output: bool) -> None:
        """Record whether it was a green test run, if it was a test run at all."""
        from effectspan.testruns.commands import assess, known_runner
        from effectspan.testruns.invocation import invocation_of

        command = script_of(self.argv) or self.argv
        runner = known_runner(command)
        if counts is None and runner is None:
            return
        status, detail = assess(command, counts, self.exit_code)
        if counts is None and not saw_output and not self.exit_code:
            status, detail = CheckStatus.UNKNOWN, "its output was not seen"
        elif status is CheckStatus.FAILED and self.exit_code == 0 and invocation_of(command).earlier:
            status, detail = CheckStatus.UNKNOWN, "it ran tests more than once, and not every run was green"
        self.attributes |= {attr.TEST_STATUS: str(status), attr.TEST_DETAIL: detail}
        self.attributes[attr.TEST_RUNNER] = counts.runner if counts else runner
        if counts:
            self.attributes |= {
                attr.TEST_PASSED_COUNT: counts.passed,
                attr.TEST_FAILED_COUNT: counts.failed,
                attr.TEST_SKIPPED_COUNT: counts.skipped,
                attr.TEST_COMPLETE: counts.complete,
                attr.TEST_CACHED: counts.cached,
            }
            if counts.collected is not None:
                self.attributes[attr.TEST_COLLECTED_COUNT] = counts.collected


def _executable(program: str, cwd: str, environment: Mapping[str, str]) -> dict[str, str]:
    program = os.path.join(cwd, program) if os.path.dirname(program) else program
    found = shutil.which(program, path=environment.get("PATH", os.defpath))
    if found is None:
        return {}
    path = os.path.realpath(found)
    attributes = {attr.PROCESS_EXECUTABLE_PATH: printable(path, 4096)}
    with suppress(OSError):
        if (now := state.from_stat(os.stat(path))) and (
            digest := (_cached if now.settled else _digest)(path, now.stamp)
        ):
            attributes[attr.RECEIPT_EXECUTABLE_DIGEST] = digest
    return attributes


def _digest(path: str, _stamp: int) -> str:
    found = state.read_states([path])[path]
    return found.sha256 if found else ""


_cached = lru_cache(maxsize=256)(_digest)


def _fingerprint(environment: Mapping[str, str], more: Iterable[str]) -> dict[str, Any]:
    names = sorted(name for name in {*FINGERPRINTED, *more} if name in environment)
    digest = hashlib.sha256(os.fsencode("".join(f"{name}={environment[name]}\0" for name in names)))
    return {
        attr.RECEIPT_ENVIRONMENT_NAMES: tuple(map(printable, names)),
        attr.RECEIPT_ENVIRONMENT_DIGEST: digest.hexdigest(),
    }


def _revision(cwd: str) -> dict[str, str]:
    with suppress(OSError, subprocess.TimeoutExpired):
        repository = Repository.around(cwd)
        if repository and (tip := loose_head(repository)):
            return {attr.VCS_REF_HEAD_REVISION: tip}
        if repository and (head := git(cwd, "rev-parse", "--verify", "--quiet", "HEAD", timeout=5).stdout):
            return {attr.VCS_REF_HEAD_REVISION: head.decode().strip()}
    return {}


class Receipts(list[Receipt]):
    """The receipts of an operation and its descendants, in the order in which the commands started."""


def add_receipt(call: Operation, receipt: Receipt) -> None:
    """List a receipt for a run or tool call, and for its ancestors."""
    for operation in call.open_ancestry():
        if len(receipts := operation.state(Receipts)) < _MAX_RECEIPTS:
            receipts.append(receipt)
        else:
            operation.misses_commands = True
