"""The seam for observers that compare the world before and after a run. See `operation` for in-process ones."""

from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

from effectspan.model.effects import Effect


@runtime_checkable
class Observer(Protocol):
    """One instance serves many runs at once, so it keeps no state. If a method raises, the observation has a gap."""

    @property
    def scope(self) -> str:
        """What it watches, as a URI or in a few words. It is exported."""

    def snapshot(self) -> Any:
        """Read the state before the run."""

    def effects_since(self, snapshot: Any) -> Iterable[Effect]:
        """Read the state again, and give the net changes."""
