"""The real clocks. A host's tests may freeze `time.monotonic` and `time.time`, while children and files move on."""

import sys
import time

if sys.platform == "win32":
    monotonic, time_ns = time.monotonic, time.time_ns
else:

    def monotonic() -> float:
        """Seconds, for deadlines."""
        return time.clock_gettime(time.CLOCK_MONOTONIC)

    def time_ns() -> int:
        """The time of day, for comparing with the times of files."""
        return time.clock_gettime_ns(time.CLOCK_REALTIME)
