"""A call of an MCP tool, as the side that asks for it sees it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from effectspan.context import operations
from effectspan.integrations.frameworks.mcp import report
from effectspan.model.values import GapCause
from effectspan.runs.recorder import Recorder

_current: ContextVar["McpRequest | None"] = ContextVar("effectspan.mcp_request", default=None)


class McpRequest:
    """One request. `tool` is the name on the wire, and `recorder` is that of the tool call that asks."""

    def __init__(self, tool: str, recorder: Recorder) -> None:
        self.tool = tool
        self.recorder = recorder
        self.served_here = False
        """A server in this process ran it as part of that call, so its report would count everything twice."""

    @contextmanager
    def sending(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def count(self, meta: object, *, reads: bool, was_seen: bool = False) -> None:
        """`meta` is the result's `_meta`, or None if there was no result. With `was_seen`, no report is needed."""
        if not self.served_here:
            reported = report.read(meta)
            reported.credit(self.recorder.operation)
            for gap in () if reads else reported.gaps:
                if not (was_seen and gap.cause is GapCause.NO_REPORT):
                    self.recorder.operation.add_gap(gap.cause, gap.text)


def being_sent(tool: str) -> McpRequest | None:
    """Only the in-memory transports carry this from a client to its server."""
    request = _current.get()
    return request if request and request.tool == tool and request.recorder.operation.is_open else None


@contextmanager
def working_for(work: Recorder | None) -> Iterator[None]:
    """Make `work` current, or nothing at all. Tasks that the block starts keep that."""
    token = operations.active.set(work.operation if work else None)
    try:
        yield
    finally:
        operations.active.reset(token)
