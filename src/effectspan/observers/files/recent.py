"""What this process has lately opened for writing.

Code that works for no run must not pay for our observing. Its writes are only jotted down, and the tool calls that
they overlapped resolve them as they end.
"""

import os
from collections.abc import Iterable

from effectspan import clock
from effectspan.context import operations
from effectspan.context.operations import Operation
from effectspan.model.values import GapCause
from effectspan.observers.files.paths import resolve
from effectspan.runtime import runtime

MAX_JOTTED = 16_384
_MAX_EARLIER = 100_000
"""For a run that never ends."""
_FEW = 256


class RecentWrites:
    """A path is remembered while a run or a tool call that was open when it was written is still open."""

    def __init__(self) -> None:
        self._latest: dict[str, int] = {}
        """When each path was last opened, by anyone."""
        self._earlier: dict[str, int] = {}
        """Those from before every open tool call. They are kept apart so that a call need not go through them."""
        self._earlier_until_ns = 0
        self._latest_room = self._earlier_room = _FEW
        """The sizes at which each is next sorted out."""
        self._jotted: dict[tuple[str, str | bytes], list[int]] = {}
        """For a folder and a path from there: the latest time, whether it was removed, and whether it is a log."""

    def was_opened(self, path: str, since_ns: int) -> bool:
        self.settle()
        return (self._latest.get(path) or self._earlier.get(path, 0)) >= since_ns

    @property
    def is_unsettled(self) -> bool:
        return bool(self._jotted)

    def opened_since(self, since_ns: int) -> list[str]:
        self.settle()
        opened = self._earlier | self._latest if since_ns <= self._earlier_until_ns else self._latest.copy()
        return [path for path, when in opened.items() if when >= since_ns]

    def remember(self, path: str, when_ns: int) -> None:
        if len(self._latest) >= self._latest_room:
            self._set_aside()
        self._latest[path] = when_ns

    def jot(self, folder: str, path: str | bytes, *, removed: bool = False) -> None:
        """Note a write by code that works for no run."""
        if entry := self._jotted.get((folder, path)):
            entry[0] = clock.time_ns()
        else:
            if len(self._jotted) >= MAX_JOTTED:
                self._drop_jottings()
            self._jotted[folder, path] = [clock.time_ns(), removed, operations.is_bookkeeping()]

    def settle(self) -> None:
        """Tell the open tool calls of what has been jotted down since they began."""
        if not self._jotted:
            return
        for key in tuple(self._jotted):
            if entry := self._jotted.pop(key, None):
                when, removed, is_bookkeeping = entry
                path = resolve(os.path.join(key[0], os.fsdecode(key[1])), follow=not removed)
                self.remember(path, max(when, self._latest.get(path, 0)))
                if not is_bookkeeping:
                    note_stray(path, when, existed=bool(removed))

    def _set_aside(self) -> None:
        first_call = _first_start(each for each in tuple(operations.open_operations) if each.is_tool)
        self._earlier_until_ns = max(self._earlier_until_ns, first_call - 1)
        self._earlier.update(_take_older(self._latest, first_call))
        self._latest_room = _FEW + 2 * len(self._latest)
        if len(self._earlier) >= self._earlier_room:
            _take_older(self._earlier, _first_start(tuple(operations.open_operations)))
            if len(self._earlier) > _MAX_EARLIER:
                self._earlier.clear()
            self._earlier_room = _FEW + 2 * len(self._earlier)

    def _drop_jottings(self) -> None:
        """Those from before every open call go first. If that is not enough, the calls can't be told what they need."""
        calls = _calls_that_may_write()
        first_call = _first_start(calls)
        for key, entry in self._jotted.copy().items():
            if entry[0] < first_call:
                self._jotted.pop(key, None)
        if len(self._jotted) > MAX_JOTTED // 2:
            for call in calls:
                call.add_gap(GapCause.OVERLAP, "overlapped thousands of writes by other threads", has_receipt=True)
            self._jotted.clear()


class Strays(dict[str, bool]):
    """What other threads wrote during an operation's tool calls, perhaps for them, and whether it was there before."""


def note_stray(path: str, when_ns: int, *, existed: bool) -> None:
    for call in _calls_that_may_write():
        if call.started <= when_ns:
            for each in call.open_ancestry():
                each.state(Strays).setdefault(path, existed)


def _calls_that_may_write() -> list[Operation]:
    return [each for each in tuple(operations.open_operations) if each.is_tool and not each.only_reads]


def _first_start(among: Iterable[Operation]) -> int:
    return min((each.started for each in among), default=clock.time_ns())


def _take_older(times: dict[str, int], moment_ns: int) -> dict[str, int]:
    """In place, since other threads go on adding to it."""
    older = (path for path in tuple(times) if times.get(path, moment_ns) < moment_ns)
    return {path: times.pop(path, 0) for path in older}


recent = runtime.add("recent writes", RecentWrites())
