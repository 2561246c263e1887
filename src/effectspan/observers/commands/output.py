"""Digests and test counts of a command's output, in constant memory."""

import hashlib
import threading
from collections.abc import Callable

from effectspan.model import attributes as attr
from effectspan.observers.commands.programs import is_plain, simple_commands
from effectspan.observers.commands.receipt import Receipt
from effectspan.testruns.builds import shows_failure
from effectspan.testruns.counts import Counts
from effectspan.testruns.output import OutputReader

_DIGESTS = {1: attr.RECEIPT_STDOUT_DIGEST, 2: attr.RECEIPT_STDERR_DIGEST}
_LONGEST_LINE = 1 << 16
_ENDING = 1 << 13
"""A build says last whether it failed, so only this many bytes are searched for that."""


class Output:
    def __init__(self, descriptors: tuple[int, ...]) -> None:
        self.descriptors = descriptors
        self._digests = {descriptor: hashlib.sha256() for descriptor in descriptors}
        self._unfinished_lines = dict.fromkeys(descriptors, b"")
        self._reader = OutputReader()
        self._last_lines = dict.fromkeys(descriptors, b"")
        self._lock = threading.Lock()

    def feed(self, descriptor: int, chunk: bytes) -> None:
        self._digests[descriptor].update(chunk)
        self._last_lines[descriptor] = (self._last_lines[descriptor] + chunk[-_ENDING:])[-_ENDING:]
        # Some runners split one report over both streams, so whole lines of each go to one reader.
        text = self._unfinished_lines[descriptor] + chunk
        end = len(text) if len(text) > _LONGEST_LINE and b"\n" not in chunk else text.rfind(b"\n") + 1
        self._unfinished_lines[descriptor] = text[end:]
        with self._lock:
            self._reader.feed(text[:end])

    def conclude(
        self,
        receipt: Receipt,
        count: Callable[[OutputReader], Counts | None] = OutputReader.result,
        *,
        is_whole: bool = True,
    ) -> None:
        """`count` may know better than the output, as a probe does."""
        for descriptor, digest in self._digests.items():
            self._reader.feed(self._unfinished_lines[descriptor] + b"\n")
            receipt.attributes[_DIGESTS[descriptor]] = digest.hexdigest()
        receipt.shows_failure = any(map(shows_failure, self._last_lines.values()))
        commands = simple_commands(receipt.argv)
        # `cat old-output.txt` and `echo 5 passed` print a summary, and run no test.
        if commands is None or not all(map(is_plain, commands)):
            receipt.judge_tests(count(self._reader), saw_output=is_whole)
