"""A gap: one reason why "nothing changed" can't be trusted, with the declaration that would close it."""

import json
from dataclasses import dataclass, replace
from enum import IntEnum

from effectspan.model.values import GapCause


class Reach(IntEnum):
    """How much a gap puts in doubt. Each includes the ones before it."""

    TOOL_CALLS = 0
    """What tool calls were seen to do. A declared scope is read back, so there it doesn't matter."""
    ZERO = 1
    """A count of zero, in any scope."""
    CHECKS = 2
    """A failed check too, since some of the work is out of sight."""
    VERDICT = 3
    """The whole verdict, since our own code can't be relied on."""


@dataclass(frozen=True, slots=True)
class Gap:
    """Something that may have changed unseen. Its fields are exported, so they hold no content and no credentials."""

    cause: GapCause
    text: str
    """What happened, for people."""
    subject: str = ""
    """What a declaration would name to close it: a tool, a path or an HTTP route."""
    reach: Reach = Reach.TOOL_CALLS

    def __str__(self) -> str:
        return self.text

    def about(self, name: str) -> "Gap":
        """The gap with a tool's name or a path at the start of its sentence."""
        return replace(self, text=f"{name} {self.text}", subject=self.subject or name)

    def reaching(self, reach: Reach) -> "Gap":
        return replace(self, reach=reach)

    @property
    def remedy(self) -> str:
        """What the user can do about it, in one sentence."""
        return _REMEDIES[self.cause].format(subject=json.dumps(self.subject or "...", ensure_ascii=False))


UNREAD_MESSAGE = Gap(GapCause.MISSING_CLAIM, "its final message is in a language that can't be read", reach=Reach.ZERO)
REPEATED_CLAIM = Gap(GapCause.MISSING_CLAIM, "it may only repeat what an earlier turn did", reach=Reach.ZERO)


def fault_gap(fault: str, reach: Reach = Reach.TOOL_CALLS) -> Gap:
    """The gap that a fault of ours leaves, as `faults.contain` describes it."""
    return Gap(GapCause.FAULT, fault, reach=reach)


# Neither `watch` alone, which would hide the other tools' work, nor `read_tools` for a tool that sometimes writes.
_READ_OR_CHECK = (
    "Declare read_tools = [{subject}] if it never changes anything, or else a check of the job's work, such as "
    'expect = ["out/*"].'
)
_REMEDIES = {
    GapCause.SUBPROCESS: _READ_OR_CHECK,
    GapCause.UNKNOWN_CLIENT: _READ_OR_CHECK,
    GapCause.REMOTE_WORK: _READ_OR_CHECK,
    GapCause.OPAQUE_WRITE: _READ_OR_CHECK,
    GapCause.AMBIGUOUS_REQUEST: "Declare read_tools = [{subject}] if it only reads, or write_tools = [{subject}].",
    GapCause.NO_REPORT: "Call effectspan.instrument() in the server, or declare read_tools = [{subject}] for a read.",
    GapCause.UNCONFIRMED_WRITE: "Add a check to `expect` that reads the write back.",
    GapCause.UNSEEN_WRITE: 'Name the files that the job must write, as in expect = ["out/*"].',
    GapCause.TEMPORARY_FILE: "Name the tool in `read_tools` if it only reads, or else the file in `expect`.",
    GapCause.OVERLAP: "Give each run that overlaps another its own folder, or a check of its own in `expect`.",
    GapCause.UNREADABLE: "Make it readable, or declare ignore = [{subject}].",
    GapCause.UNFINISHED_WORK: "Wait for that work before the run ends.",
    GapCause.EARLIER_WORK: "Put one effectspan.run() around the run and its continuation.",
    GapCause.NOT_OBSERVED: "Call effectspan.instrument() in the agent, or name what it must change in `expect`.",
    GapCause.OUTSIDE_SCOPE: "Name the folders that count in `watch`.",
    GapCause.UNANSWERED_CHECK: "Make sure that the check can reach what it reads, within its timeout.",
    GapCause.MISSING_CLAIM: "Declare whether work is owed with `effects`, or state the claim with run.claim().",
    GapCause.INTERRUPTED: "Find out why it was stopped, and see what it left behind with `effectspan review`.",
    GapCause.UNFOLLOWED_LOOP: "Put effectspan.run() around the loop, and @effectspan.tool on its tools.",
    GapCause.UNSUPPORTED_VERSION: "Install a version that `effectspan doctor` lists as supported.",
    GapCause.BAD_CONFIGURATION: "Run `effectspan doctor`, which names the mistake.",
    GapCause.FAULT: "Please report this fault of effectspan's, which its logger locates at the level DEBUG.",
    GapCause.OTHER: 'Say what the run must change, as in expect = ["out/*"].',
}
