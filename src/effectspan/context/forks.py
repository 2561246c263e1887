"""Keeps a forked child from inheriting a lock that another thread holds for us, since nothing would ever release it.

`runtime` renews our own locks. This is for Python's: that of a module being imported, and that of `cached_property`.
"""

import functools
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from effectspan.runtime import runtime

_MOST_SECONDS = 10.0

_loading = runtime.add(
    "libraries being loaded, and by which thread", dict[threading.Event, int](), after_fork=dict.clear
)

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property  # noqa: TID251
else:

    class cached_property(functools.cached_property):  # noqa: N801, TID251
        """Without the lock that all instances share, as it is from Python 3.12."""

        def __init__(self, func: Callable[..., object]) -> None:
            super().__init__(func)
            self.lock = nullcontext()


@contextmanager
def put_off() -> Iterator[None]:
    """For loading a library. Another thread's fork waits until the block has ended."""
    done = threading.Event()
    try:
        _loading[done] = threading.get_ident()
        yield
    finally:
        _loading.pop(done, None)
        done.set()


def wait_until_safe() -> None:
    """Call this before a fork. A load that takes too long is given up on, for later forks too."""
    me = threading.get_ident()
    while done := next((each for each, thread in _loading.copy().items() if thread != me), None):
        done.wait(_MOST_SECONDS)
        _loading.pop(done, None)
