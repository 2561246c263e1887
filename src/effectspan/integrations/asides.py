"""Code that runs for an agent, but is neither a run nor a tool call."""

from effectspan.context.operations import open_operations
from effectspan.declarations.declaration import Declaration
from effectspan.model.values import FinishReason
from effectspan.runs.recorder import Recorder, current_recorder
from effectspan.runs.wrapping import PlainCall


class _AsideWork(Recorder):
    def start(self) -> None:
        # It only changes what observers make of the code. For all else, that still belongs to the enclosing work.
        self.operation.owner = self.parent
        open_operations.discard(self.operation)

    def finish(self, reason: FinishReason | None, error: BaseException | None = None) -> None:
        self.operation.close()


def model_call() -> PlainCall | None:
    """Not observed, even inside a tool call."""
    parent = current_recorder()
    return PlainCall(_AsideWork("the model", is_tool=False, parent=parent)) if parent else None


def step(name: str, declared: Declaration) -> PlainCall:
    """Observed as a tool call is. The tool calls and agents inside it are still directly the run's."""
    work = _AsideWork(name, is_tool=True, parent=current_recorder())
    work.operation.reads = declared.reads(name)
    work.operation.read_routes, work.operation.write_routes = declared.read_routes, declared.write_routes
    return PlainCall(work)
