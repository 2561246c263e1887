"""How fast test output is read, beside hashing the same bytes, and the peak memory. The argument is MiB to read."""

import hashlib
import resource
import sys
import time

from effectspan.testruns.output import OutputReader

LOG = b"2026-01-02 03:04:05,678 INFO shop.orders: order 1234 was placed by customer 5678 in 12 ms\n"
RESULT = b"=== RUN   TestOrders\n--- PASS: TestOrders (0.00s)\n"


def seconds(consume, chunk, mebibytes):
    started = time.process_time()
    for _ in range((mebibytes << 20) // len(chunk)):
        consume(chunk)
    return time.process_time() - started


def main():
    size = int(sys.argv[1]) if sys.argv[1:] else 1024
    for name, line, mebibytes in [("log lines", LOG, size), ("only test results", RESULT, max(1, size // 32))]:
        chunk = line * ((1 << 16) // len(line))
        ours = seconds(OutputReader().feed, chunk, mebibytes)
        hashing = seconds(hashlib.sha256().update, chunk, mebibytes)
        print(f"{name}: {mebibytes / ours:.0f} MiB/s, {ours / hashing:.0f} times the time of SHA-256")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB")


if __name__ == "__main__":
    main()
