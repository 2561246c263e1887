"""The one place where a fault of ours stops, so that it never reaches the agent."""

import logging
from types import TracebackType

logger = logging.getLogger("effectspan")

# The test suite sets this, so that a guard can't hide a bug.
reraise = False

_reported: set[str] = set()


def warn_once(message: str) -> None:
    if message not in _reported:
        _reported.add(message)
        logger.warning("effectspan: %s", message)


def contain(doing: str, error: Exception) -> str:
    """Log a caught exception once, and describe it by its type, since its message may quote the user's data.

    Every tool call's path uses this in place of `Guard`, because a `try` costs nothing.
    """
    if reraise:
        raise error
    cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
    fault = f"{doing} failed ({cause})"
    warn_once(fault)
    if logger.isEnabledFor(logging.DEBUG):
        from traceback import format_tb

        logger.debug("effectspan: raised at\n%s", "".join(format_tb(error.__traceback__)))
    return fault


class Guard:
    """Contain a block's exception, and keep its description in `fault`."""

    __slots__ = ("doing", "fault")

    def __init__(self, doing: str) -> None:
        self.doing = doing
        self.fault: str | None = None

    def __enter__(self) -> "Guard":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        if not isinstance(error, Exception) or reraise:
            return False
        self.fault = contain(self.doing, error)
        return True
