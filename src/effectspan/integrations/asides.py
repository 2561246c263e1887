"""Code that runs for an agent, but is neither a run nor a tool call."""

from effectspan.context.operations import open_operations
from effectspan.declarations.declaration import Declaration
from effectspan.model.values import FinishReason
from effectspan.runs.invocation import Invocation
from effectspan.runs.recorder import Recorder, current_recorder
from effectspan.telemetry.span_handle import SpanHandle


class _Aside(Recorder):
    """Changes only what observers make of some code. For all else, that still belongs to the enclosing work."""

    def start(self) -> None:
        self.operation.recorder = self.parent
        if self.parent:
            self.operation.attach(SpanHandle, self.parent.handle)
        open_operations.discard(self.operation)

    def finish(self, reason: FinishReason | None, error: BaseException | None = None) -> None:
        self.operation.close()


def model_call() -> Invocation | None:
    """A call of the model. It is not observed, even inside a tool call."""
    parent = current_recorder()
    if parent is None or parent.operation.parent_of_new_run:  # A hand-written loop has to see its own next request.
        return None
    return Invocation(_Aside("the model", is_tool=False, parent=parent))


def step(name: str, declared: Declaration) -> Invocation:
    """A step of a graph, observed as a tool call is. The calls and agents inside it are still directly the run's."""
    work = _Aside(name, is_tool=True, parent=current_recorder())
    work.operation.access = declared.access(name)
    work.operation.read_routes, work.operation.write_routes = declared.read_routes, declared.write_routes
    return Invocation(work)
