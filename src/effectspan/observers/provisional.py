"""A report that stands until more is known, so that it is right whenever the tool call happens to end."""

import threading
from collections import Counter
from contextlib import suppress
from weakref import WeakKeyDictionary

from effectspan.model.effects import Effect
from effectspan.observers.activity import Activity, after_fork_in_child

# An activity lists equal gaps once, so one is withdrawn only when no report stands behind it.
_standing: WeakKeyDictionary[Activity, Counter[str]] = WeakKeyDictionary()
_lock = threading.RLock()


class Provisional:
    def __init__(self, call: Activity) -> None:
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
            for activity in self._call.beneficiaries():
                if isinstance(outcome, str):
                    _standing.setdefault(activity, Counter())[f"{self._call.name} {outcome}"] += 1
                self._withdraw(earlier, activity)

    def _withdraw(self, outcome: Effect | str | None, activity: Activity) -> None:
        with suppress(ValueError):  # A read tool's gaps were never listed.
            if isinstance(outcome, Effect):
                activity.effects.remove(outcome)
            elif outcome:
                gap, standing = f"{self._call.name} {outcome}", _standing[activity]
                standing[gap] -= 1
                if not standing[gap]:
                    activity.gaps.remove(gap)


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


after_fork_in_child(_renew_lock)
