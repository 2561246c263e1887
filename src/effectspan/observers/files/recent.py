"""What this process has lately opened for writing.

Code that works for no run must not pay for our observing. Its writes are only jotted down, and the tool calls that
they overlapped resolve them as they end.
"""

import os

from effectspan import clock
from effectspan.context import operations
from effectspan.observers.files.paths import resolve
from effectspan.runtime import runtime

_MAX_PATHS = 4096


class RecentWrites:
    def __init__(self) -> None:
        self._opened_ns: dict[str, int] = {}
        self._jotted: dict[tuple[str, str | bytes], list[int]] = {}
        """For a folder and a path from there: the latest time, whether it was removed, and whether it is a log."""

    @property
    def opened_ns(self) -> dict[str, int]:
        """When each of the last few paths was opened, by anyone."""
        self.settle()
        return self._opened_ns

    def remember(self, path: str) -> None:
        if len(self._opened_ns) >= _MAX_PATHS:
            self._opened_ns.clear()
        self._opened_ns[path] = clock.time_ns()

    def jot(self, folder: str, path: str | bytes, *, removed: bool = False) -> None:
        """Note a write by code that works for no run."""
        if entry := self._jotted.get((folder, path)):
            entry[0] = clock.time_ns()
        else:
            if len(self._jotted) >= _MAX_PATHS:
                self._jotted.clear()
            self._jotted[folder, path] = [clock.time_ns(), removed, operations.is_bookkeeping()]

    def settle(self) -> None:
        """Tell the open tool calls of what has been jotted down since they began."""
        if not self._jotted:
            return
        for key in tuple(self._jotted):
            if entry := self._jotted.pop(key, None):
                when, removed, is_bookkeeping = entry
                path = resolve(os.path.join(key[0], os.fsdecode(key[1])), follow=not removed)
                self.remember(path)
                self._opened_ns[path] = when
                if not is_bookkeeping:
                    note_stray(path, when, existed=bool(removed))


class Strays(dict[str, bool]):
    """What other threads wrote during an operation's tool calls, perhaps for them, and whether it was there before."""


def note_stray(path: str, when_ns: int, *, existed: bool) -> None:
    for call in tuple(operations.open_operations):
        if call.is_tool and not call.only_reads and call.started <= when_ns:
            for each in call.open_ancestry():
                each.state(Strays).setdefault(path, existed)


recent = runtime.add("recent writes", RecentWrites())
