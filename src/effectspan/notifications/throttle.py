"""Keeps a storm of flagged runs to a few messages."""

from collections import Counter

from effectspan import clock


class Throttle:
    """Admits so many messages for each job, and so many in all, in each period. It counts the rest."""

    def __init__(self, seconds: float, *, for_each: int, in_all: int) -> None:
        self._seconds, self._for_each, self._in_all = seconds, for_each, in_all
        self.clear()

    def clear(self) -> None:
        self._started = clock.monotonic()
        self._admitted, self._held = Counter[str](), Counter[str]()
        self._attempts = 0

    @property
    def seconds_left(self) -> float:
        return max(0, self._started + self._seconds - clock.monotonic())

    def admits(self, job: str) -> bool:
        if not (self._attempts and self.seconds_left):
            self._started, self._attempts = clock.monotonic(), 0
            self._admitted.clear()
        if self._admitted[job] >= self._for_each or self._attempts >= self._in_all:
            self._held[job] += 1
            return False
        self._admitted[job] += 1
        self._attempts += 1
        return True

    def failed(self, job: str) -> None:
        """An admitted message did not arrive, so the job's next one is admitted in its place."""
        self._admitted[job] -= 1

    def take_held(self) -> Counter[str]:
        """How many runs of each job have been held back since this was last called."""
        held, self._held = self._held, Counter()
        return held
