"""How a framework's run or tool call ended, from what it raised and what its result said."""

import asyncio

from effectspan.model.values import FinishReason
from effectspan.recorded import tables
from effectspan.runs.recorder import finish_reason_of

CUT_SHORT = (FinishReason.LIMIT, FinishReason.REFUSED)
"""The endings in which the agent was stopped, or declined, with no error."""


def ending(stated: FinishReason | None, error: BaseException | None) -> FinishReason:
    """A stream that is dropped after its last word ended as it said. So did one that raised to say the same."""
    if error is None:
        return stated or FinishReason.SUCCESS
    if stated and isinstance(error, GeneratorExit | asyncio.CancelledError):
        return stated
    if isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        return ending(stated, error.exceptions[0])
    known = (tables.EXCEPTIONS.get(kind.__name__) for kind in type(error).__mro__)
    raised = next(filter(None, known), None) or finish_reason_of(error)
    return stated if raised is FinishReason.ERROR and stated and stated is not FinishReason.SUCCESS else raised


def failure(reason: FinishReason, error: BaseException | None) -> BaseException | None:
    """Frameworks also raise to pause and to jump, and that must not mark a span as an error."""
    return None if reason in (FinishReason.SUCCESS, FinishReason.PAUSED) else error
