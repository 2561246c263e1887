"""Decides who hears of a run that has ended."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from effectspan.context import forks
from effectspan.declarations.addresses import Address
from effectspan.faults import logger, warn_once
from effectspan.model import attributes as attr
from effectspan.model.errors import InputError
from effectspan.model.text import counted
from effectspan.notifications.throttle import Throttle
from effectspan.otlp.spans import SpanRecord
from effectspan.runtime import runtime
from effectspan.store.folder import Store

_logged = runtime.add(
    "flagged runs logged", Throttle(60, for_each=3, in_all=10), reset=Throttle.clear, after_fork=Throttle.clear
)
_lock = runtime.new_lock("logging flagged runs")


def log_flagged(facts: Mapping[str, Any]) -> None:
    """One warning for a flagged run, or in a busy process a few each minute, which count the rest."""
    with _lock:
        if not _logged.admits(str(facts[attr.NAME])):
            return
        held = _logged.take_held().total()
    more = f" ({counted(held, 'earlier flagged run')} not logged)" if held else ""
    logger.warning(
        "effectspan: %s is flagged as %s: %s%s", facts[attr.NAME], facts[attr.VERDICT], facts[attr.EXPLANATION], more
    )


def notify(run: SpanRecord, addresses: Iterable[Address], heartbeat: Address | None, store: Store | None) -> None:
    """Send a flagged run to the addresses, and any run to the heartbeat. Waits for a bounded time.

    An address that can't work is reported after a good run too, so that it is mended before it is needed.
    """
    with forks.put_off():
        from effectspan.notifications import lines, services

    opened: dict[lines.ServiceLine, None] = {}
    for address in addresses:
        with _reporting(address):
            services.require_apprise()
            opened[lines.line_to(lines.ServiceLine, address)] = None
    busy: list[lines.AddressLine] = [line for line in opened if line.tell(run, store)]
    if heartbeat:
        with _reporting(heartbeat):
            if (pinged := lines.line_to(lines.HeartbeatLine, heartbeat)).tell(run):
                busy.append(pinged)
    lines.wait_for(busy)


@contextmanager
def _reporting(address: Address) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        warn_once(f"nothing can be sent to {address.label}: {error}")
