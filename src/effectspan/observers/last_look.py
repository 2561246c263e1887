"""The last look before a zero is trusted with no scope: was a file written by a route that no patch sees?"""

import sys
from collections.abc import Iterable

from effectspan import clock
from effectspan.context.operations import Operation
from effectspan.model.effects import Observation
from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from effectspan.observers.base import SystemObserver
from effectspan.observers.files import unseen
from effectspan.observers.files.scope import FileScope
from effectspan.observers.places import native, removals
from effectspan.observers.places.counters import WriteCounts, searching
from effectspan.observers.places.visits import Visit, places_of

_NOTHING = Observation()


class LastLook(SystemObserver):
    """A tool call passes its run's as `outer`, which is told when the call wrote anything."""

    title = "looking for unseen writes"
    doubts_a_zero = True
    """Unset it for a tool call whose zero flags nothing. Its run still looks."""
    _may_have_written = False
    _found = _NOTHING

    def __init__(
        self, owner: Operation, scope: FileScope, outer: "LastLook | None", arguments: Iterable[object]
    ) -> None:
        """`arguments` are a tool call's. Some may name the files that it wrote."""
        self._owner = owner
        self._scope = scope
        self._outer = outer
        self._arguments = arguments
        self._periods: list[native.WritingPeriod] = []
        """Those that have not been looked into."""
        self._quiet_calls: list[removals.QuietCall] = []
        self._counts = WriteCounts.now() if owner.is_tool else None

    def observe(self, seen: Observation) -> Observation:
        owner = self._owner
        if self._counts and not owner.only_reads:
            self._note_writing(self._counts, seen)
        if self._found is not _NOTHING:
            seen = _with_new(seen, self._found)
        if seen.effects or not (self.doubts_a_zero and self._may_have_written):
            return seen
        if self._periods:
            seen += self._look(self._periods)
        if self._quiet_calls and not (seen.effects or seen.gaps):
            with searching():
                gap = removals.doubt(self._quiet_calls, owner.root.started, self._scope)
            if gap:
                return seen.with_gaps(gap)
        if owner.is_tool or seen.effects or seen.gaps or not (path := unseen.buffered_file(owner.started, self._scope)):
            return seen
        text = f"a tool call may have written to {path}, which was already open"
        return seen.with_gaps(Gap(GapCause.UNSEEN_WRITE, text, path))

    def _note_writing(self, before: WriteCounts, seen: Observation) -> None:
        """A write that is evident is looked for at once. Anything less can wait until a zero depends on it."""
        periods, found = [], None
        # A database's observer has said that it can't tell, and its files change even with a rollback.
        is_in_doubt = seen.gaps and any(gap.cause in (GapCause.FAULT, GapCause.OPAQUE_WRITE) for gap in seen.gaps)
        if not is_in_doubt and (now := WriteCounts.now()) is not before and (period := self._period(before, now)):
            if period.shows_a_native_write and not seen.effects:
                found = self._look([period])
            else:
                periods.append(period)
        call, quiet = self._owner, None
        if not (call.did_io or seen.effects) and call.find(Visit) is None:
            quiet = removals.QuietCall(call.name, call.started, clock.time_ns(), removals.named_by(self._arguments))
        look: LastLook | None = self
        while look:
            look._may_have_written = True
            look._periods += periods
            if quiet:
                look._quiet_calls.append(quiet)
                del look._quiet_calls[: -removals.MAX_CALLS]
            if found:
                look._found = _with_new(look._found, found)
            look = look._outer

    def _period(self, before: WriteCounts, now: WriteCounts) -> native.WritingPeriod | None:
        call = self._owner
        if now[:2] == before[:2] and now.characters is not None:
            return None
        # A child's writes are added to the counts when it is waited for.
        unexplained = None if call.find(Visit) else now.unexplained_since(before, call.started)
        reached_a_disk = now.blocks != before.blocks or sys.platform != "linux"
        if unexplained == 0 and not reached_a_disk and now.characters is not None:
            return None
        may_be_output = bool(unexplained) and now.may_be_output_since(before, call.started)
        return native.period_of(call, self._arguments, reached_a_disk, unexplained, may_be_output=may_be_output)

    def _look(self, periods: list[native.WritingPeriod]) -> Observation:
        places = places_of(self._owner)
        with searching():
            return native.observe(periods, self._owner.root.started, self._scope, places.compared if places else ())


def _with_new(seen: Observation, found: Observation) -> Observation:
    known = {effect.uri for effect in seen.effects}
    effects = tuple(effect for effect in found.effects if effect.uri not in known)
    return seen + Observation(effects=effects, gaps=found.gaps, uncounted=found.uncounted)
