"""Gathers the warnings that one finished run shows by itself."""

from collections.abc import Iterator

from effectspan.context.operations import Operation, Warnings
from effectspan.detectors import changes, claims
from effectspan.detectors.calls import CallLog
from effectspan.model.facts import Facts
from effectspan.model.values import ClaimStatus, Expectation
from effectspan.model.warnings import RunWarning
from effectspan.observers.commands.receipt import Receipts
from effectspan.observers.files.scope import FileScope


def warnings_of(
    run: Operation, facts: Facts, files: FileScope, message: str, *, says_tests_pass: bool
) -> Iterator[RunWarning]:
    """The warnings of a run that ended in success. `message` is its final one, or empty. Call it while muted."""
    seen, calls = facts.observation, run.state(CallLog)
    claim = facts.claim.status if facts.claim else None
    yield from run.find(Warnings) or ()
    yield from calls.losses()
    yield from changes.emptied(seen, files, calls.filled, message)
    if claim in (ClaimStatus.DONE, ClaimStatus.IN_PROGRESS, None):
        yield from changes.harness_only(seen, files, message)
    if not message:
        return
    if receipts := run.find(Receipts):
        yield from claims.failed_steps(receipts, message)
        if says_tests_pass:
            yield from claims.muted_tests(receipts, message)
    # An agent with no tools owes nothing, and can only mean a file that its prompt held.
    if facts.tool_calls == 0 and facts.expectation is not Expectation.OPTIONAL:
        yield from claims.unread_files(message)
