"""Exceptions that the host throws into whatever code is running, such as a time limit's. They are never ours to catch.

Their type says nothing, since an alarm's handler may raise `TimeoutError`, which is an `OSError`. Their traceback does.
"""

import signal
import sys
from functools import partial
from inspect import CO_VARARGS
from itertools import pairwise
from traceback import walk_tb
from types import CodeType, FrameType

_GREEN_THREADS = ("gevent", "eventlet")


def is_interruption(error: BaseException) -> bool:
    if error.args and error.__traceback__ and not error.__traceback__.tb_next and type(error).__module__ == "builtins":
        return False  # The usual case, in which a system call has failed.
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    if any(map(_is_a_signal_handler, frames[1:])):
        return True
    return bool(frames) and _was_thrown_in(error, frames[-1])


def pass_on() -> None:
    """In an `except` block: raise the caught exception again if it is an interruption."""
    if (error := sys.exception()) and is_interruption(error):
        raise error


class suppress:  # noqa: N801 (it stands in for contextlib's)
    """`contextlib.suppress`, for code that runs in the host's threads: it lets an interruption through."""

    __slots__ = ("_kinds",)

    def __init__(self, *kinds: type[BaseException]) -> None:
        self._kinds = kinds

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        return isinstance(error, self._kinds) and not is_interruption(error)


def _is_a_signal_handler(frame: FrameType) -> bool:
    """A handler is given a number and the frame that it interrupted. One that has dropped them is known by its code."""
    code, values = frame.f_code, frame.f_locals
    given = [values.get(name) for name in code.co_varnames[: code.co_argcount]]
    if code.co_flags & CO_VARARGS:
        rest = values.get(code.co_varnames[code.co_argcount + code.co_kwonlyargcount])
        given += rest if type(rest) is tuple else ()
    if any(type(number) is int and where is (frame.f_back or frame) for number, where in pairwise(given)):
        return True
    return package_of(frame) not in sys.stdlib_module_names and any(
        _code_of(signal.getsignal(number)) is code for number in signal.valid_signals()
    )


def _code_of(handler: object) -> CodeType | None:
    while isinstance(handler, partial):
        handler = handler.func
    return getattr(handler, "__code__", None) or getattr(type(handler).__call__, "__code__", None)


def _was_thrown_in(error: BaseException, innermost: FrameType) -> bool:
    """Whether it came from another thread or greenlet: it then appears in code that has never heard of its class."""
    home, place = str(type(error).__module__).partition(".")[0], package_of(innermost)
    if home in (place, "effectspan") or home in sys.stdlib_module_names:
        return False
    # Another thread can only throw a class, which gets no arguments. An extension's own errors have a message.
    return place in _GREEN_THREADS or (not error.args and (place == "effectspan" or place in sys.stdlib_module_names))


def package_of(frame: FrameType) -> str:
    """The top-level package whose code the frame runs."""
    return str(frame.f_globals.get("__name__")).partition(".")[0]
