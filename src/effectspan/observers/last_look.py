"""The last look before a zero is trusted with no scope: was a file written by a route that no patch sees?"""

from collections.abc import Iterable

from effectspan.context.operations import Operation
from effectspan.model.effects import Observation
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.base import SystemObserver
from effectspan.observers.files import unseen
from effectspan.observers.files.scope import FileScope


class LastLook(SystemObserver):
    """A tool call passes its run's as `outer`, which is told when the call wrote to a disk."""

    title = "looking for unseen writes"
    doubts_a_zero = True
    """Unset it for a tool call whose zero flags nothing. Its run still looks."""

    def __init__(
        self, owner: Operation, scope: FileScope, outer: "LastLook | None", arguments: Iterable[object]
    ) -> None:
        """`arguments` are a tool call's. Some may name the files that it wrote."""
        self._owner = owner
        self._scope = scope
        self._outer = outer
        self._arguments = arguments
        self._may_have_written = False
        self._periods: list[unseen.DiskActivity] = []
        self._blocks_written = unseen.blocks_written() if owner.is_tool else 0

    def observe(self, seen: Observation) -> Observation:
        if self._owner.is_tool and not self._owner.only_reads:
            self._note_disk_activity()
        if seen.effects or seen.gaps or not (self.doubts_a_zero and self._may_have_written):
            return seen
        started = self._owner.started
        if self._periods and (path := unseen.unaccounted_file(self._periods, started, self._scope)):
            text = f"{path} changed during a tool call, by a route that can't be seen without `watch`"
        elif not self._owner.is_tool and (path := unseen.file_held_open(started, self._scope)):
            text = f"a tool call may have written to {path}, which was already open"
        else:
            return seen
        return seen.with_gaps(Gap(GapCause.UNSEEN_WRITE, text, path))

    def _note_disk_activity(self) -> None:
        wrote = unseen.blocks_written() != self._blocks_written
        periods = [unseen.DiskActivity.since(self._owner.started, self._arguments)] if wrote else []
        look: LastLook | None = self
        while look:
            look._may_have_written = True
            look._periods += periods
            look = look._outer
