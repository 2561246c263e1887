"""The seams for observers that compare the world before and after: the users' own, and ours."""

from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

from effectspan.model.effects import Effect, Observation


@runtime_checkable
class Observer(Protocol):
    """Watches a system that effectspan doesn't know.

    One instance serves many runs at once, so it keeps no state. If a method raises, the observation has a gap.
    """

    @property
    def scope(self) -> str:
        """What it watches, as a URI or in a few words. It is exported."""

    def snapshot(self) -> Any:
        """Read the state before the run."""

    def effects_since(self, snapshot: Any) -> Iterable[Effect]:
        """Read the state again, and give the net changes."""


class SystemObserver:
    """One member of an `ObserverSet`, for one run or tool call. If a method raises, the observation has a gap."""

    title = "the observer"
    """What a fault of its own calls it."""
    watches_forbidden = False
    """Whether a `forbid` goes unobserved when it fails."""

    def start(self) -> None:
        """Read the state before the work."""

    def observe(self, seen: Observation) -> Observation:
        """Give `seen`, which is what the members before it saw, with its own findings. It may be asked again."""
        raise NotImplementedError

    def close(self) -> None:
        """Let go of what it holds."""


class UsersObserver(SystemObserver):
    """An `Observer` of the user's, with its snapshot."""

    def __init__(self, observer: Observer) -> None:
        self.title = f"the observer {type(observer).__name__}"
        self._observer = observer

    def start(self) -> None:
        self._snapshot = self._observer.snapshot()

    def observe(self, seen: Observation) -> Observation:
        return seen + Observation((self._observer.scope,), tuple(self._observer.effects_since(self._snapshot)))
