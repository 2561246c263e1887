"""Tells a person at a terminal why their command has not started yet."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from effectspan.interruptions import suppress
from effectspan.observers.files import progress

PATIENCE = 1.0
"""Seconds. A scan that takes less shows nothing."""
_INTERVAL = 0.2


@contextmanager
def scan_progress() -> Iterator[None]:
    """Keeps one line on standard error current while a first scan is slow, and erases it before it returns."""
    if not _is_watched():
        yield
        return
    is_over = threading.Event()
    painter = threading.Thread(target=_paint, args=(is_over,), daemon=True)
    painter.start()
    try:
        yield
    finally:
        is_over.set()
        painter.join()


def _is_watched() -> bool:
    """A job in the background must not write over the shell's prompt."""
    with suppress(OSError):
        return os.isatty(2) and (os.name != "posix" or os.tcgetpgrp(2) == os.getpgrp())
    return os.isatty(2)  # It is not the terminal that controls us.


def _paint(is_over: threading.Event) -> None:
    width, pause = 0, PATIENCE
    with suppress(OSError):
        while not is_over.wait(pause):
            pause = _INTERVAL
            for scan in tuple(progress.under_way)[:1]:
                line = _line(scan)[: (os.get_terminal_size(2).columns or 80) - 1]  # A line that wraps can't be erased.
                os.write(2, f"\r{line:{width}}".encode())
                width = max(width, len(line))
        if width:
            os.write(2, f"\r{'':{width}}\r".encode())


def _line(scan: progress.Progress) -> str:
    share = f", {100 * scan.read // scan.to_read}% read" if scan.to_read else ""
    return f"effectspan: scanning before the command starts: {scan.files:,} files{share}"
