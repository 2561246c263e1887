"""Shows that reading is linear: on hostile messages, four times the length takes about four times as long.

Run: python -m tests.benchmarks.claims_speed
"""

import sys
import time

from effectspan.claims.reader import read_claim
from effectspan.claims.statements import read_statements
from effectspan.claims.stdout import FinalOutput

# One pair below the length at which the middle of a message is skipped, and one far above it.
SIZES = [(15_000, 60_000), (250_000, 1_000_000)]
QUADRATIC_AT = 10  # linear gives 4, quadratic 16
REPEATED = [
    *(" ", "\n", "a", "1", ".", "*", "_", "`", '"', "'", " '", "[", "](", "{", "}\n", '"}\n', "<", "a.", "a/", "§"),
    *("<think>", "</think>", "```\n", "> a\n", "\x1b[", "\x1b]", "- a\n", "a. ", "`a` ", "`a`. ", "*a", "a_b("),
    *(
        "i have ",
        "i have not sent ",
        "not really ",
        "has been ",
        "if i will ",
        "tests pass ",
        "i fixed it and pushed, ",
    ),
    *("The job is done if it has been sent. ", "Thanks. ", "I wrote `a.py`. Removed. ", "Action: a\n"),
    *("已将", "保存了", "he sido ", "!-", "# a\n", "<a_b><c>", "It has been sent. ", "- Added a\n", "all that is "),
]


def read_output(message):
    output = FinalOutput()
    output.feed(message.encode())
    return output.result()


def message_of(unit, size):
    """Varied words come first, or a reader would stop at seeing that it is garbled."""
    words = " ".join(f"w{number}" for number in range(size // 50))
    return f"{words}\n{unit * (size // len(unit))}x"


def seconds(read, message):
    times = []
    for _ in range(2):
        start = time.process_time()
        read(message)
        times.append(time.process_time() - start)
    return min(times)


def main():
    worst = 0.0
    for read in (read_claim, read_statements, read_output):
        for small, large in SIZES:
            times = {unit: [seconds(read, message_of(unit, size)) for size in (small, large)] for unit in REPEATED}
            growth, steepest = max((after / max(before, 0.001), unit) for unit, (before, after) in times.items())
            longest, slowest = max((after, unit) for unit, (_, after) in times.items())
            worst = max(worst, growth)
            print(
                f"{read.__name__:16} {small:>7} to {large:>7} characters: at worst {growth:.1f} times as long "
                f"({steepest!r}); slowest {longest * 1000:.0f} ms ({slowest!r})"
            )
    return int(worst >= QUADRATIC_AT)


if __name__ == "__main__":
    sys.exit(main())
