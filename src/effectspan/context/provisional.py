"""A report that stands until more is known, so that it is right whenever the tool call happens to end."""

from collections import Counter

from effectspan.context.operations import Operation
from effectspan.interruptions import suppress
from effectspan.model.effects import Effect
from effectspan.model.gaps import Gap
from effectspan.runtime import runtime

_lock = runtime.new_lock("provisional reports")

Outcome = Effect | Gap | None
"""What one request did. A gap's sentence leaves out the tool's name."""


class _Standing(Counter[Gap]):
    """How many reports stand behind each of an operation's gaps, since it lists equal ones once."""


class Provisional:
    """The outcome of one request of a tool call, which can be replaced."""

    def __init__(self, call: Operation) -> None:
        self._call = call
        self._outcome: Outcome = None

    def report(self, outcome: Outcome) -> None:
        """Replace what was reported before."""
        with _lock:
            earlier, self._outcome = self._outcome, outcome
            if outcome == earlier:
                return
            if isinstance(outcome, Effect):
                self._call.add_effect(outcome)
            elif outcome:
                self._call.add_gap(outcome.cause, outcome.text)
            for operation in self._call.open_ancestry():
                if isinstance(outcome, Gap):
                    operation.state(_Standing)[outcome.about(self._call.name)] += 1
                self._withdraw(earlier, operation)

    def _withdraw(self, outcome: Outcome, operation: Operation) -> None:
        with suppress(ValueError):  # A read tool's gaps were never listed.
            if isinstance(outcome, Effect):
                operation.effects.remove(outcome)
            elif outcome:
                gap, standing = outcome.about(self._call.name), operation.state(_Standing)
                standing[gap] -= 1
                if not standing[gap]:
                    operation.gaps.remove(gap)
