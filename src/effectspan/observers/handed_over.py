"""With no scope declared: what became of the work that tool calls handed to other processes."""

from effectspan.context.operations import Operation
from effectspan.model.effects import Observation
from effectspan.observers.base import SystemObserver
from effectspan.observers.commands import lasting
from effectspan.observers.places.visits import Commits, Places, Visit, places_of


class HandedOverWork(SystemObserver):
    """It comes before `ReportedWork`, to which it passes the files that changed."""

    title = "observing subprocesses"

    def __init__(self, owner: Operation) -> None:
        self._owner = owner

    def observe(self, seen: Observation) -> Observation:
        owner = self._owner
        if intake := owner.find(lasting.Intake):
            intake.doubt(owner)
        if visit := owner.find(Visit):
            visit.conclude()
        made = owner.find(Commits)
        if not (made and (places := places_of(owner))):
            return seen
        # A commit that a later call amended or reset away is gone from these.
        standing = (effect for view in tuple(places.repositories.values()) for effect in view.commits().effects)
        return seen + Observation(effects=tuple(effect for effect in standing if effect.uri in made))

    def close(self) -> None:
        if visit := self._owner.find(Visit):
            visit.close()
        if places := self._owner.find(Places):
            places.close()
