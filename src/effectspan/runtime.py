"""Everything that effectspan remembers for a whole process, with one reset and one fork hook.

A module keeps its part under a name of its own, and says here what a reset and a fork do to it:

    _open_watches = runtime.add("open file watches", set[FileWatch](), after_fork=set.clear)

Caches of pure functions, and weak maps of the host's own objects, are not state in this sense.
"""

import os
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

Value = TypeVar("Value")


class _Part(NamedTuple):
    value: Any
    reset: Callable[[Any], object] | None
    after_fork: Callable[[Any], object] | None


class ForkSafeLock:
    """See `Runtime.new_lock`."""

    def __init__(self) -> None:
        self.renew()

    def renew(self) -> None:
        self._lock = threading.RLock()

    # `with` gets the lock's own methods, which are in C, so that a signal's exception can't leave it held.
    @property
    def __enter__(self) -> Callable[[], object]:
        return self._lock.__enter__

    @property
    def __exit__(self) -> Callable[..., None]:
        return self._lock.__exit__


class Runtime:
    """The process-wide state, by name."""

    def __init__(self) -> None:
        self._parts: dict[str, _Part] = {}
        self.lock = self.new_lock("setting up")
        """Held while anything is set up or taken down."""

    def add(
        self,
        name: str,
        value: Value,
        *,
        reset: Callable[[Value], object] | None = None,
        after_fork: Callable[[Value], object] | None = None,
    ) -> Value:
        """Register a part, and give it back. Both callbacks change it in place."""
        self._parts[name] = _Part(value, reset, after_fork)
        return value

    def new_lock(self, name: str) -> "ForkSafeLock":
        """A reentrant lock that is free again in a forked child, whichever thread held it."""
        return self.add(f"the lock on {name}", ForkSafeLock(), after_fork=ForkSafeLock.renew)

    def reset(self) -> None:
        """Go back to how things were before `instrument()`. Later parts go first, since they rest on earlier ones."""
        with self.lock:
            for part in reversed(list(self._parts.values())):
                if part.reset:
                    part.reset(part.value)

    def after_fork(self) -> None:
        """Drop, in a forked child, what belongs to its parent: open work, locks and descriptors."""
        for part in list(self._parts.values()):
            if part.after_fork:
                part.after_fork(part.value)


runtime = Runtime()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=runtime.after_fork)
