"""Code that runs for an agent, but is neither a run nor a tool call."""

from effectspan.checks.declaration import Declaration
from effectspan.model.values import FinishReason
from effectspan.observers.activity import open_activities
from effectspan.tracing.work import Work, current_work
from effectspan.tracing.wrapping import PlainCall


class _AsideWork(Work):
    def start(self) -> None:
        # It only changes what observers make of the code. For all else, that still belongs to the enclosing work.
        self.activity.owner = self.parent
        open_activities.discard(self.activity)

    def finish(self, reason: FinishReason | None, error: BaseException | None = None) -> None:
        self.activity.close()


def model_call() -> PlainCall | None:
    """Not observed, even inside a tool call."""
    parent = current_work()
    return PlainCall(_AsideWork("the model", is_tool=False, parent=parent)) if parent else None


def step(name: str, declared: Declaration) -> PlainCall:
    """Observed as a tool call is. The tool calls and agents inside it are still directly the run's."""
    work = _AsideWork(name, is_tool=True, parent=current_work())
    work.activity.reads = declared.reads(name)
    work.activity.read_routes, work.activity.write_routes = declared.read_routes, declared.write_routes
    return PlainCall(work)
