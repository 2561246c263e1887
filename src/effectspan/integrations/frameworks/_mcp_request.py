"""A call of an MCP tool, as the side that asks for it sees it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from effectspan.integrations.frameworks import _mcp_report
from effectspan.observers import activity
from effectspan.tracing.work import Work

_current: ContextVar["Request | None"] = ContextVar("effectspan.mcp_request", default=None)


class Request:
    """`tool` is the name on the wire, and `work` is the tool call that asks."""

    def __init__(self, tool: str, work: Work) -> None:
        self.tool = tool
        self.work = work
        self.served_here = False
        """A server in this process ran it as part of `work`, so its report would count everything twice."""

    @contextmanager
    def sending(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def count(self, meta: object, *, reads: bool) -> None:
        """`meta` is the result's `_meta`, or None if there was no result."""
        if not self.served_here:
            report = _mcp_report.read(meta)
            report.credit(self.work.activity)
            for gap in () if reads else report.gaps:
                self.work.activity.add_gap(gap)


def being_sent(tool: str) -> Request | None:
    """Only the in-memory transports carry this from a client to its server."""
    request = _current.get()
    return request if request and request.tool == tool and request.work.activity.is_open else None


@contextmanager
def working_for(work: Work | None) -> Iterator[None]:
    """Make `work` current, or nothing at all. Tasks that the block starts keep that."""
    token = activity.active.set(work.activity if work else None)
    try:
        yield
    finally:
        activity.active.reset(token)
