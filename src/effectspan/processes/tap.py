"""Reads a child's output on its way to ours."""

import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from effectspan.faults import Guard

_CHUNK = 1 << 16
_MOST_LEFT_IN_A_PIPE = 1 << 20


class OutputTap:
    """Copies what a child writes to `child_end` to `descriptor` and to a listener. A terminal stays a terminal."""

    def __init__(self, descriptor: int, listener: Callable[[bytes], None]) -> None:
        self._out = descriptor
        self._listener = listener
        self._is_terminal = sys.platform != "win32" and os.isatty(descriptor)
        self._source, self.child_end = self._open_terminal() if self._is_terminal else os.pipe()
        self._stop_signal, self._stop = os.pipe()
        self._thread = threading.Thread(target=self._pump, daemon=True)

    def start(self) -> None:
        os.close(self.child_end)
        self._thread.start()

    def finish(self) -> None:
        """Passes on what the child left when it exited, without waiting for its background processes."""
        os.close(self._stop)
        self._thread.join()
        os.close(self._stop_signal)

    def _pump(self) -> None:
        try:
            left = _MOST_LEFT_IN_A_PIPE
            while left > 0:
                ready = self._wait()
                if self._source not in ready:
                    break
                if not (chunk := os.read(self._source, _CHUNK)):
                    return
                with Guard("reading the agent's output"):
                    self._listener(chunk)
                self._write(chunk)
                left -= len(chunk) if self._stop_signal in ready else 0
            # A background process still holds the other end, and would die of SIGPIPE once we are gone.
            subprocess.run(["sh", "-c", "exec 3<&0; cat <&3 2>/dev/null &"], stdin=self._source, stdout=self._out)
        except OSError:
            pass  # A terminal's end of file, or our own reader has gone, which the child now finds out in its turn.
        finally:
            os.close(self._source)

    def _wait(self) -> list[int]:
        if sys.platform == "win32":  # It can't select on pipes.
            return [self._source]
        return select.select([self._source, self._stop_signal], [], [])[0]

    def _write(self, chunk: bytes) -> None:
        while chunk:
            try:
                chunk = chunk[os.write(self._out, chunk) :]
            except BlockingIOError:
                select.select([], [self._out], [])

    def _open_terminal(self) -> tuple[int, int]:
        import termios
        import tty

        ours, theirs = os.openpty()
        tty.setraw(theirs)  # The real terminal translates line ends, and must be the only one to.

        def copy_size(*_: object) -> None:
            with suppress(termios.error):
                termios.tcsetwinsize(ours, termios.tcgetwinsize(self._out))

        copy_size()
        signal.signal(signal.SIGWINCH, copy_size)
        return ours, theirs
