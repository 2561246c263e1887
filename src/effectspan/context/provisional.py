"""A report that stands until more is known, so that it is right whenever the tool call happens to end."""

import threading
from collections import Counter
from contextlib import suppress
from weakref import WeakKeyDictionary

from effectspan.context.operations import Operation, after_fork_in_child
from effectspan.model.effects import Effect

# An operation lists equal gaps once, so one is withdrawn only when no report stands behind it.
_standing: WeakKeyDictionary[Operation, Counter[str]] = WeakKeyDictionary()
_lock = threading.RLock()


class Provisional:
    def __init__(self, call: Operation) -> None:
        self._call = call
        self._outcome: Effect | str | None = None

    def report(self, outcome: Effect | str | None) -> None:
        """An effect, a gap as `add_gap` takes it, or nothing. It replaces what was reported before."""
        with _lock:
            earlier, self._outcome = self._outcome, outcome
            if outcome == earlier:
                return
            if isinstance(outcome, Effect):
                self._call.add_effect(outcome)
            elif outcome:
                self._call.add_gap(outcome)
            for operation in self._call.open_ancestry():
                if isinstance(outcome, str):
                    _standing.setdefault(operation, Counter())[f"{self._call.name} {outcome}"] += 1
                self._withdraw(earlier, operation)

    def _withdraw(self, outcome: Effect | str | None, operation: Operation) -> None:
        with suppress(ValueError):  # A read tool's gaps were never listed.
            if isinstance(outcome, Effect):
                operation.effects.remove(outcome)
            elif outcome:
                gap, standing = f"{self._call.name} {outcome}", _standing[operation]
                standing[gap] -= 1
                if not standing[gap]:
                    operation.gaps.remove(gap)


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


after_fork_in_child(_renew_lock)
