"""A thread or a greenlet that belongs to no run may be sending a request on behalf of any open tool call."""

from effectspan.context import operations
from effectspan.faults import Guard
from effectspan.model.values import GapCause
from effectspan.observers.http.plumbing import is_plumbing
from effectspan.observers.http.request import Request

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


def note_if_stray(method: object, url: object) -> None:
    if not operations.open_operations or method in _SAFE_METHODS or operations.current() is not None:
        return
    if operations.is_disowned():
        return
    waiting = [each for each in tuple(operations.open_operations) if each.is_tool or each.has_queued_work]
    with Guard("observing an HTTP request"):
        if waiting and not (operations.is_bookkeeping() or is_plumbing(Request(str(method), str(url)))):
            for each in waiting:
                what_it_did = "overlapped an HTTP write that belongs to no tool call"
                each.add_gap(GapCause.OVERLAP, what_it_did, has_receipt=True)
