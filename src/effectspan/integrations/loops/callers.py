"""What the call stack says about the code that is calling a model."""

import asyncio
import os
import sys
import sysconfig
import threading
from collections.abc import Iterator
from types import FrameType

from effectspan.interruptions import suppress

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")


def place() -> int:
    """The same for two requests that one thread or task makes through the same functions."""
    task = None
    with suppress(RuntimeError):
        task = asyncio.current_task()
    return hash((threading.get_ident(), id(task), *(id(frame.f_code) for frame in _frames())))


def functions() -> frozenset[str]:
    """The names of the functions that are running."""
    return frozenset(frame.f_code.co_name for frame in _frames() if not _is_the_interpreters(frame))


def name() -> str | None:
    """That of the application's nearest function, or of its file for code outside any."""
    for frame in filter(_is_the_applications, _frames()):
        code = frame.f_code
        if code.co_name == "<module>":
            return None if code.co_filename.startswith("<") else os.path.basename(code.co_filename).removesuffix(".py")
        if not code.co_name.startswith("<"):
            return code.co_qualname.rpartition("<locals>.")[2]
    return None


def _is_the_applications(frame: FrameType) -> bool:
    return not (_is_installed(frame) or _is_the_interpreters(frame))


def _is_the_interpreters(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith((_STANDARD_LIBRARY, "<frozen")) and not _is_installed(frame)


def _is_installed(frame: FrameType) -> bool:
    return any(folder in frame.f_code.co_filename for folder in _INSTALLED)


def _frames() -> Iterator[FrameType]:
    """The callers, nearest first, without our own."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if not str(frame.f_globals.get("__name__")).startswith("effectspan."):
            yield frame
        frame = frame.f_back
