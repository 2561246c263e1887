"""The rules: whether a command runs tests, and whether its run was green."""

from effectspan.model.values import CheckStatus
from effectspan.testruns.counts import NO_FINISH_RECORD, Counts
from effectspan.testruns.invocation import Command, RunnerCommand, View, invocation_of
from effectspan.testruns.programs import RUNNERS

_NOT_STARTED = {126: "the command could not be executed", 127: "the command was not found"}
_CUT_OFF = "its summary was cut off by a pipe, a redirection or another reporter"
# These print a finish record for each package or binary, and none for the whole run.
_PIECEWISE = {"go", "cargo"}


def known_runner(command: Command) -> str | None:
    """The runner in a shell line or an argv, such as "pytest" or "go", or the wrapper, such as "npm test"."""
    return invocation_of(command).runner


def assess(command: Command, counts: Counts | None, exit_status: int | None) -> tuple[CheckStatus, str]:
    """Whether the run was green, and why in a few words with no content. `exit_status` is None when it isn't known."""
    call = invocation_of(command)
    status = None if call.piped else exit_status
    if counts and counts.failed:
        return CheckStatus.FAILED, f"{counts.failed} failed"
    if counts is None and status in _NOT_STARTED:
        return CheckStatus.UNKNOWN, _NOT_STARTED[status]
    outcome, why = _by_counts(call, counts) if counts else _with_no_counts(call)
    if not status or outcome == CheckStatus.FAILED:
        return outcome, why
    if call.followed and call.runner:
        return CheckStatus.UNKNOWN, f"it or a later command exited with status {status}"
    return CheckStatus.FAILED, f"it exited with status {status}"


def _with_no_counts(call: RunnerCommand) -> tuple[CheckStatus, str]:
    if call.runner and call.view != View.WHOLE:
        return CheckStatus.UNKNOWN, _CUT_OFF
    if call.runner in RUNNERS:
        return CheckStatus.FAILED, NO_FINISH_RECORD
    return CheckStatus.UNKNOWN, "its output is not that of a test runner that we know"


def _by_counts(call: RunnerCommand, counts: Counts) -> tuple[CheckStatus, str]:
    if _may_be_partial(call.view, counts):
        return CheckStatus.UNKNOWN, _CUT_OFF
    if counts.by_package and call.runner == "go" and call.view == View.WHOLE and "-v" in call.words:
        return CheckStatus.FAILED, "no test ran"
    if call.earlier and not counts.problem and _one_may_be_missing(call, counts):
        return CheckStatus.UNKNOWN, "not every runner in the command was seen to finish"
    return (CheckStatus.FAILED, counts.problem) if counts.problem else (CheckStatus.PASSED, counts.summary)


def _one_may_be_missing(call: RunnerCommand, counts: Counts) -> bool:
    named = {"unittest" if runner == "django" else runner for runner in (*call.earlier, call.runner)} & RUNNERS
    seen = counts.runner.split("+")
    return len(seen) < len(named) or (call.view != View.WHOLE and not counts.first_hand)


def _may_be_partial(view: View, counts: Counts) -> bool:
    if view == View.WHOLE:
        return False
    if counts.first_hand:
        return view == View.START and not counts.complete
    if _PIECEWISE.isdisjoint(counts.runner.split("+")):
        return not counts.complete or (counts.unrun > 0 and view != View.END)
    return view != View.END or counts.problem is not None  # Both end on a line that tells of any failure.
