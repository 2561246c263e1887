"""A guard for the code that runs around a host's database calls."""

from collections.abc import Iterator
from contextlib import contextmanager

from effectspan.context import operations
from effectspan.faults import Guard


@contextmanager
def noting(driver: str) -> Iterator[None]:
    """A fault of ours is swallowed, and leaves a gap."""
    with Guard(f"observing {driver}") as guard:
        yield
    if guard.fault and (call := operations.current_call()):
        call.add_gap(f"used a database, and {guard.fault}")
