"""Follows one request to its outcome. Each client's patch tells it what happens, and none of its methods raises."""

from collections.abc import Callable, Mapping

from effectspan.context.operations import Operation
from effectspan.context.provisional import Outcome, Provisional
from effectspan.model.effects import Effect
from effectspan.model.gaps import Gap
from effectspan.model.values import EffectKind, Evidence, GapCause
from effectspan.observers import uris
from effectspan.observers.guards import observing
from effectspan.observers.http import bodies
from effectspan.observers.http.failures import reports_failure
from effectspan.observers.http.purpose import Purpose, purpose_of
from effectspan.observers.http.request import Request

# A redirect after a form may lead to its result or to a login page. A gateway may have passed the request on.
INCONCLUSIVE_STATUSES = frozenset({302, 303, 502, 504})
_SENT = "sent a request"
_CHANGES = {"PUT": "modified", "PATCH": "modified", "DELETE": "deleted"}


class Exchange:
    """One request of a tool call, from the moment it is sent until its reply has been read."""

    def __init__(self, call: Operation) -> None:
        self._call = call
        self._report = Provisional(call).report
        self._request: Request | None = None
        self._purpose = Purpose.NO_WORK
        self._accepted: Outcome = None
        """The outcome unless the body reports a failure."""
        self._encoding = ""
        self._body = bytearray()

    def sending(self, describe: Callable[[], Request]) -> None:
        """From here on the server may act on it."""
        with observing("an HTTP request", _SENT, self._call):
            self._request = request = describe()
            self._purpose = purpose_of(request, self._call)
            self._report(
                None if self._purpose is Purpose.NO_WORK else _unconfirmed(f"got no answer to {_named(request)}")
            )

    def never_sent(self) -> None:
        self._report(None)

    def answered(self, status: int, headers: Mapping[str, str]) -> bool:
        """Whether the body matters. If so, pass a copy of what is read to `received`, and then call `ended`."""
        request = self._request
        if request is None or self._purpose is Purpose.NO_WORK:
            return False
        with observing("an HTTP reply", _SENT, self._call):
            if self._purpose is Purpose.REMOTE_TOOL:
                self._report(Gap(GapCause.REMOTE_WORK, f"called a remote tool at {request.origin}"))
            elif status in INCONCLUSIVE_STATUSES:
                self._report(
                    _unconfirmed(f"got status {status} for {_named(request)}, which may have been carried out")
                )
            elif not 200 <= status < 300:
                self._report(None)
            else:
                return self._accept(request, status, headers)
        return False

    def received(self, data: bytes) -> None:
        if self._accepted and len(self._body) <= bodies.MAX_BYTES:
            self._body += data[: bodies.MAX_BYTES + 1]

    def ended(self, *, complete: bool, chunked: bool = False) -> None:
        accepted, self._accepted = self._accepted, None
        if not (accepted and self._request):
            return
        with observing("an HTTP reply", _SENT, self._call):
            wire, self._body = bytes(self._body), bytearray()
            body = bodies.decompressed(bodies.unchunked(wire) if chunked else wire, self._encoding)
            failed = reports_failure(body, self._request)
            is_legible = not self._encoding or body != wire
            is_large = max(len(wire), len(body)) > bodies.MAX_BYTES  # No report of a failure is that long.
            if failed is not None or (complete and is_legible) or is_large:
                self._report(None if failed else accepted)

    def _accept(self, request: Request, status: int, headers: Mapping[str, str]) -> bool:
        uri = uris.safe_url(request.url)
        accepted: Outcome = Gap(
            GapCause.AMBIGUOUS_REQUEST, f"sent a {request.method} to {uri}, which may be a read or a write"
        )
        if status == 201 or self._purpose is Purpose.WRITE:
            change = "created" if status == 201 else _CHANGES.get(request.method, "sent")
            accepted = Effect(EffectKind.HTTP, uri, change, Evidence.ACKNOWLEDGED)
        if status in (204, 205) or headers.get("content-length") == "0":
            self._report(accepted)
            return False
        self._accepted = accepted
        self._encoding = headers.get("content-encoding", "").strip().lower().replace("identity", "")
        may_deny_it = status != 201 and "json" in headers.get("content-type", "json").lower()
        self._report(_unconfirmed(f"did not read the reply to {_named(request)}") if may_deny_it else accepted)
        return True


def _unconfirmed(what_it_did: str) -> Gap:
    return Gap(GapCause.UNCONFIRMED_WRITE, what_it_did)


def _named(request: Request) -> str:
    """Without the path, so that many requests in flight make one entry in the bounded list of gaps."""
    return f"a {request.method} to {request.origin}"
