"""The line to each address. Each has a thread of its own, so that one that hangs holds up no other."""

import atexit
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from typing import TypeVar, cast

from effectspan.context.background import Background, Patience
from effectspan.context.operations import muted
from effectspan.declarations.addresses import Address
from effectspan.faults import warn_once
from effectspan.model import attributes as attr
from effectspan.notifications import heartbeat, message, services
from effectspan.notifications.tally import MOST_MESSAGES, MessageTally
from effectspan.notifications.throttle import Throttle
from effectspan.otlp.spans import SpanRecord
from effectspan.runtime import runtime
from effectspan.store.folder import Store
from effectspan.telemetry.sdk_internals import untraced

QUIET_SECONDS = 300.0
"""After a job's message, its flagged runs are only counted for this long."""
_LEAST_AT_EXIT = 1.0

_lock = runtime.new_lock("notifications")
_patience = Patience("notifiers", 4.0)
_patience_for_loading = Patience("loading Apprise", 10.0)  # That takes only the processor's time, and only once.
_loading = Background("loading Apprise")


class AddressLine:
    """Sends to one address, in order."""

    def __init__(self, label: str, url: str) -> None:
        self._label, self._url = label, url
        self._background = Background(f"sending to {label}")

    @property
    def last(self) -> threading.Event | None:
        """Set once all that was submitted has been sent, or has failed."""
        return self._background.last

    def close(self) -> None:
        """Submit what is held back."""

    def report_if_unanswered(self) -> None:
        if self.last and not self.last.is_set():
            warn_once(f"{self._label} has not answered in time, so it may not hear of this run")

    def _submit(self, send: Callable[[], str | None], on_failure: Callable[[], object] | None = None) -> None:
        def job() -> None:
            with untraced():  # A span of the request would export the address.
                refusal = send()
            if refusal:
                warn_once(f"nothing reached {self._label}: {refusal}")
                if on_failure:
                    on_failure()

        self._background.submit(job)


class ServiceLine(AddressLine):
    """A job's first flagged run is sent at once. Those that follow are counted, and one message says how many."""

    def __init__(self, label: str, url: str) -> None:
        super().__init__(label, url)
        self._throttle = Throttle(QUIET_SECONDS, for_each=1, in_all=5)
        self._timer: threading.Timer | None = None

    def tell(self, run: SpanRecord, store: Store | None) -> bool:
        """Takes a run of any verdict, and says whether a message is on its way."""
        job, earlier = str(run.attributes[attr.NAME]), self.last
        tally = MessageTally(store, self._url, job, QUIET_SECONDS) if store else None
        if tally and (held := tally.take_held()):
            self._submit(partial(self._send, message.about_held(Counter({job: held}))))
        if run.attributes[attr.FLAGGED] and self._admits(job):
            number = tally.count() if tally else 1
            if number <= MOST_MESSAGES:
                text = message.about(run) if number < MOST_MESSAGES else message.about_storm(run, number, QUIET_SECONDS)
                self._submit(partial(self._send, text), partial(self._failed, job, tally))
        return self.last is not earlier

    def _admits(self, job: str) -> bool:
        with _lock:
            is_admitted, timer = self._throttle.admits(job), None
            if not (is_admitted or self._timer):
                timer = self._timer = threading.Timer(self._throttle.seconds_left, self.close)
        if timer:
            timer.daemon = True
            timer.start()
        return is_admitted

    def _failed(self, job: str, tally: MessageTally | None) -> None:
        with _lock:
            self._throttle.failed(job)
        if tally:
            tally.failed()

    def close(self) -> None:
        with _lock:
            held, timer, self._timer = self._throttle.take_held(), self._timer, None
        if timer:
            timer.cancel()
        if held:
            self._submit(partial(self._send, message.about_held(held)))

    def _send(self, text: message.Message) -> str | None:
        _loading.submit(services.load).wait()
        return services.send(self._url, text)


class HeartbeatLine(AddressLine):
    """Every change between failing and passing is sent, and repeats a few times a minute."""

    def __init__(self, label: str, url: str) -> None:
        super().__init__(label, url)
        self._throttle = Throttle(60, for_each=5, in_all=10)
        self._latest: SpanRecord | None = None
        self._sent_suffix: str | None = None

    def tell(self, run: SpanRecord) -> bool:
        """Whether a ping is on its way."""
        suffix = heartbeat.suffix_for(run)
        with _lock:
            if not self._throttle.admits(suffix) and suffix == self._sent_suffix:
                return False
            self._sent_suffix, self._latest = suffix, run
        self._submit(self._ping_latest)
        return True

    def _ping_latest(self) -> str | None:
        """Behind a slow server only the latest verdict is sent, so that no backlog builds up."""
        with _lock:
            run, self._latest = self._latest, None
        return heartbeat.ping(self._url, heartbeat.suffix_for(run), message.about(run)) if run else None


Kind = TypeVar("Kind", bound=AddressLine)
_lines = runtime.add(
    "lines to notifiers", dict[tuple[type, str], AddressLine](), reset=dict.clear, after_fork=dict.clear
)


def line_to(kind: type[Kind], address: Address) -> Kind:
    """Raises InputError if the address is not set."""
    url = address.url()
    with _lock:
        if (kind, url) not in _lines:
            _lines[kind, url] = kind(address.label, url)
        return cast(Kind, _lines[kind, url])


def wait_for(lines: Collection[AddressLine], *, least: float = 0) -> None:
    """For a bounded time."""
    if any(isinstance(line, ServiceLine) for line in lines):
        _patience_for_loading.wait(_loading.submit(services.load))
    deadline = time.monotonic() + least
    for line in lines:
        if line.last and not _patience.wait(line.last):
            line.last.wait(max(0, deadline - time.monotonic()))
        if least or _patience.left < _LEAST_AT_EXIT:  # An event loop doesn't wait long enough to tell.
            line.report_if_unanswered()


@atexit.register
def close_all() -> None:
    """Send the counts that are held back. No job's first message waits for this."""
    with muted():
        for line in (lines := list(_lines.values())):
            line.close()
        wait_for([line for line in lines if line.last and not line.last.is_set()], least=_LEAST_AT_EXIT)
