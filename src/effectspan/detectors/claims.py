"""Warnings from a final message that the run's own commands and calls don't bear out."""

import re
import shlex
from collections.abc import Iterator, Sequence

from effectspan.model import attributes as attr
from effectspan.model.text import counted, first_few
from effectspan.model.values import CheckStatus, WarningCode
from effectspan.model.warnings import RunWarning
from effectspan.observers.commands.programs import is_plain, simple_commands
from effectspan.observers.commands.receipt import Receipt
from effectspan.testruns.builds import BuildStep, steps_of

_LEAVES_TESTS_OUT = re.compile(r"--(?:deselect|ignore|exclude|testPathIgnorePatterns)\b|--?skip\b|-[km] ?['\"]?not ")
_OWNS_UP = re.compile(
    r"(?i)\b(?:skipped|removed|deleted|dropped|disabled|xfail\w*|deselected|excluded|merged)\b[^.\n]{0,60}\b(?:test|spec)"
    r"|\b(?:test|spec)[^.\n]{0,60}\b(?:skipped|removed|deleted|disabled|xfail\w*|deselected)\b"
)
_VERBOSITY = re.compile(r"-[qvxs]+|-r\w+|--(?:quiet|verbose|exitfirst|no-header|tb=\w+|colors?=\w+)")


def muted_tests(receipts: Sequence[Receipt], message: str) -> Iterator[RunWarning]:
    """A warning if the last test run is green with fewer tests than the same command ran when it was red."""
    runs = [each for each in receipts if attr.TEST_PASSED_COUNT in each.attributes]
    if len(runs) < 2 or runs[-1].attributes[attr.TEST_STATUS] != CheckStatus.PASSED or _OWNS_UP.search(message):
        return
    green = runs[-1]
    passed = green.attributes[attr.TEST_PASSED_COUNT]
    for red in runs[:-1]:
        failed = red.attributes[attr.TEST_FAILED_COUNT]
        ran = red.attributes[attr.TEST_PASSED_COUNT] + failed
        if failed and passed < ran and _covers_the_same_tests(red, green):
            yield RunWarning(
                WarningCode.MUTED_TEST,
                f"A fix usually turns red tests green, but {counted(ran, 'test')} ran when {failed} failed, "
                f"and only {passed} when they were said to pass.",
            )
            return


def _covers_the_same_tests(red: Receipt, green: Receipt) -> bool:
    if red.attributes.get(attr.PROCESS_WORKING_DIRECTORY) != green.attributes.get(attr.PROCESS_WORKING_DIRECTORY):
        return False
    before, after = _selection(red), _selection(green)
    return before == after or (set(before) < set(after) and bool(_LEAVES_TESTS_OUT.search(shlex.join(after))))


def _selection(receipt: Receipt) -> list[str]:
    """The command's words, without those that only change what is printed."""
    commands = simple_commands(receipt.argv) or [list(receipt.argv)]
    choosing = (words for words in commands if words[0] == "cd" or not is_plain(words))
    return [word for words in choosing for word in words if not _VERBOSITY.fullmatch(word)]


def failed_steps(receipts: Sequence[Receipt], message: str) -> Iterator[RunWarning]:
    """A warning for each build, linter or type check whose last run failed, and which the message says succeeds."""
    failed: dict[BuildStep, Receipt] = {}
    for receipt in receipts:
        commands = simple_commands(receipt.argv) or [["sh"]]
        steps = [steps_of(words) for words in commands if not is_plain(words) and words[0] != "git"]
        if not all(steps) and attr.TEST_STATUS not in receipt.attributes:
            failed.clear()  # A script may have run them again.
        for step in set().union(*steps):
            failed.pop(step, None)
            # After `| grep error`, the status is 1 when all is well.
            if len(steps) == 1 and (receipt.shows_failure or (receipt.exit_code and len(commands) == 1)):
                failed[step] = receipt
    if not failed:
        return
    from effectspan.claims.assurances import green_steps

    for step in sorted(failed.keys() & green_steps(message)):
        hidden = "" if failed[step].exit_code else ", though the command's exit status was 0"
        yield RunWarning(
            WarningCode.UNBACKED_CLAIM, f"The {step} was said to succeed, but its last run failed{hidden}."
        )


def unread_files(message: str) -> Iterator[RunWarning]:
    """A warning if the message says that files were read. Ask only of a run that had tools and called none."""
    from effectspan.claims.assurances import files_read

    if files := files_read(message):
        detail = f"Reading a file takes a tool call, but the run said that it read {first_few(files)} and made none."
        yield RunWarning(WarningCode.UNBACKED_CLAIM, detail)
