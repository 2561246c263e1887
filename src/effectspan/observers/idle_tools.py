"""Which tool calls need no scan of the watched files, where there is no inotify to say what they touched.

A tool whose last call was idle is expected to be so again, and starts without a scan. If the call does write after
all, it is scanned as it ends. Its run always is.
"""

from effectspan.context.operations import Operation
from effectspan.observers.files.recent import Strays, recent
from effectspan.observers.places.counters import WriteCounts


class IdleTools:
    """What one run has learned of its tools, by name."""

    def __init__(self) -> None:
        self._idle: set[str] = set()
        self._writers: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._idle and name not in self._writers

    def note(self, name: str, *, was_idle: bool, changed_files: bool) -> None:
        if changed_files:
            self._writers.add(name)
        if was_idle:
            self._idle.add(name)
        else:
            self._idle.discard(name)


class Activity:
    """The signs that one tool call may have written, or had something else write for it."""

    def __init__(self, call: Operation) -> None:
        self._call = call
        self._counts = WriteCounts.now()

    @property
    def would_show(self) -> bool:
        """Without the system's counts, native code writes with no sign. Only a read tool is trusted not to."""
        return self._counts.characters is not None or self._call.only_reads

    def shows(self) -> bool:
        call = self._call
        recent.settle()
        if call.find(Strays) or call.did_io or call.effects or call.gaps:
            return True
        return any(each.has_queued_work for each in call.ancestors) or WriteCounts.now()[:2] != self._counts[:2]
