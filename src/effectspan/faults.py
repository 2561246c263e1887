"""The one place where a fault of ours stops, so that it never reaches the agent."""

import logging
from collections.abc import Callable
from types import TracebackType

from effectspan.interruptions import is_interruption
from effectspan.runtime import runtime

logger = logging.getLogger("effectspan")

# The test suite sets this, so that a guard can't hide a bug.
reraise = False

_reported = runtime.add("warnings given", set[str](), reset=set.clear)


def warn_once(message: str) -> None:
    """Log a warning, unless this process has already logged the same one."""
    if message not in _reported:
        _reported.add(message)
        logger.warning("effectspan: %s", message)


def contain(doing: str, error: Exception) -> str:
    """Log a caught exception once, and describe it by its type, since its message may quote the user's data.

    The host's own interruption is raised again. Every tool call's path uses this in place of `Guard`, because a
    `try` costs nothing.
    """
    if reraise or is_interruption(error):
        raise error
    cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
    fault = f"{doing} failed ({cause})"
    warn_once(fault)
    if logger.isEnabledFor(logging.DEBUG):
        from traceback import format_tb

        logger.debug("effectspan: raised at\n%s", "".join(format_tb(error.__traceback__)))
    return fault


class Guard:
    """Contains a block's exception. Its description is kept in `fault`, and is passed to `on_fault`."""

    __slots__ = ("_on_fault", "doing", "fault")

    def __init__(self, doing: str, on_fault: Callable[[str], object] | None = None) -> None:
        self.doing = doing
        self._on_fault = on_fault
        self.fault: str | None = None

    def __enter__(self) -> "Guard":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        if not isinstance(error, Exception) or reraise or is_interruption(error):
            return False
        self.fault = contain(self.doing, error)
        if self._on_fault:
            self._on_fault(self.fault)
        return True
