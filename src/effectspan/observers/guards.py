"""The guard for an observer's code, which runs around the host's own calls."""

from functools import partial

from effectspan.context import operations
from effectspan.context.operations import Operation
from effectspan.faults import Guard
from effectspan.model.values import GapCause


def observing(what: str, did: str, call: Operation | None = None) -> Guard:
    """A Guard whose fault leaves a gap for `call`, by default the current one. `did` says what the tool call did."""
    return Guard(f"observing {what}", partial(_leave_gap, did, call))


def observing_sql(driver: str) -> Guard:
    return observing(driver, "used a database")


def _leave_gap(did: str, call: Operation | None, fault: str) -> None:
    if call := call or operations.current_call():
        call.add_gap(GapCause.FAULT, f"{did}, and {fault}")
