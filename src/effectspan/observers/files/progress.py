"""How far the first scans that are under way have got, for another thread to show."""

from collections.abc import Iterator
from contextlib import contextmanager

from effectspan.runtime import runtime


class Progress:
    """One scan's counts. It finds all the files first, and then reads `to_read` bytes of them."""

    files = to_read = read = 0


under_way = runtime.add("first scans under way", set[Progress](), after_fork=set.clear)


@contextmanager
def published(progress: Progress) -> Iterator[None]:
    under_way.add(progress)
    try:
        yield
    finally:
        under_way.discard(progress)
