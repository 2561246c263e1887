"""A thread or a greenlet that belongs to no run may be sending a request on behalf of any open tool call."""

from effectspan.context import operations
from effectspan.model.values import GapCause

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


def note_if_stray(method: object) -> None:
    if not operations.open_operations or method in _SAFE_METHODS or operations.current() is not None:
        return
    waiting = [each for each in tuple(operations.open_operations) if each.is_tool or each.has_queued_work]
    if waiting and not operations.is_bookkeeping():
        for each in waiting:
            each.add_gap(GapCause.OVERLAP, "overlapped an HTTP write that belongs to no tool call", has_receipt=True)
