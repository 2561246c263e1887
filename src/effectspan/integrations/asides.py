"""Code that runs for an agent but is no tool call. What it does is neither an effect nor a gap."""

from effectspan.model.values import FinishReason
from effectspan.observers.activity import open_activities
from effectspan.tracing.work import Work, current_work
from effectspan.tracing.wrapping import PlainCall


class _AsideWork(Work):
    def start(self) -> None:
        # It only changes what observers make of the code. For all else, that still belongs to the enclosing work.
        self.activity.owner, self._lineage = self.parent, self.activity.lineage
        open_activities.discard(self.activity)
        if self.activity.is_tool:
            self.activity.lineage = ()

    def finish(self, reason: FinishReason | None, error: BaseException | None = None) -> None:
        self.activity.lineage = self._lineage
        self.activity.close()


def model_call() -> PlainCall | None:
    """Not observed, even inside a tool call."""
    parent = current_work()
    return PlainCall(_AsideWork("the model", is_tool=False, parent=parent)) if parent else None


class Step(PlainCall):
    """Observed as a tool call is, but only so as to tell whether it may have changed something."""

    def __init__(self, name: str) -> None:
        super().__init__(_AsideWork(name, is_tool=True, parent=current_work()))

    @property
    def may_have_worked(self) -> bool:
        seen = self.work.activity
        return bool(seen.effects or seen.gaps or (seen.writes and seen.writes.before))
