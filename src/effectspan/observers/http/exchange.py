"""Follows one request to its outcome. Each client's patch tells it what happens, and none of its methods raises."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from effectspan.context.operations import Operation
from effectspan.context.provisional import Outcome, Provisional
from effectspan.model.effects import Effect
from effectspan.model.gaps import Gap
from effectspan.model.values import EffectKind, Evidence, GapCause
from effectspan.observers import uris
from effectspan.observers.guards import observing
from effectspan.observers.http import bodies, echo, repeats
from effectspan.observers.http.judging import judged
from effectspan.observers.http.purpose import Purpose, purpose_of
from effectspan.observers.http.reply import Reply, Sign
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
        self._reply: Reply | None = None
        """One that accepted the request, while its body is being read."""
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
            if status >= 400:
                repeats.note_failure(self._call)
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
        if self._reply and len(self._body) <= bodies.MAX_BYTES:
            self._body += data[: bodies.MAX_BYTES + 1]

    def ended(self, *, complete: bool, chunked: bool = False) -> None:
        reply, self._reply = self._reply, None
        if not (reply and self._request):
            return
        with observing("an HTTP reply", _SENT, self._call):
            wire, self._body = bytes(self._body), bytearray()
            body = bodies.decompressed(bodies.unchunked(wire) if chunked else wire, self._encoding)
            reply = replace(reply, body=body)
            is_legible = not self._encoding or body != wire
            is_large = max(len(wire), len(body)) > bodies.MAX_BYTES  # No report of a failure is that long.
            if (complete and is_legible) or is_large or reply.document is not None or reply.is_xml_fault:
                self._conclude(self._request, reply)

    def _accept(self, request: Request, status: int, headers: Mapping[str, str]) -> bool:
        reply = Reply(status, headers)
        if status in (204, 205) or headers.get("content-length") == "0":
            self._conclude(request, reply)
            return False
        self._reply = reply
        self._encoding = headers.get("content-encoding", "").strip().lower().replace("identity", "")
        if status != 201 and "json" in headers.get("content-type", "json").lower():
            self._report(_unconfirmed(f"did not read the reply to {_named(request)}"))
        else:
            is_a_write = status == 201 or self._purpose is not Purpose.UNCLEAR
            self._report(self._outcome(request, reply, Sign.WRITTEN if is_a_write else None))
        return True

    def _conclude(self, request: Request, reply: Reply) -> None:
        """The one place where an accepted request and its reply are both at hand, with their bodies."""
        outcome = self._outcome(request, reply, judged(request, reply, self._purpose, only_reads=self._call.only_reads))
        self._report(outcome)
        if isinstance(outcome, Effect):
            # A request that is only queued has no result yet to disagree with.
            shown = None if reply.status == 202 else reply.document
            for warning in filter(None, (echo.disagreement(request, shown), repeats.repetition(self._call, request))):
                self._call.add_warning(warning)

    def _outcome(self, request: Request, reply: Reply, sign: Sign | None) -> Outcome:
        uri = uris.safe_url(request.url)
        if sign is Sign.NOTHING:
            return None
        if sign is Sign.WRITTEN:
            change = "created" if reply.status == 201 else _CHANGES.get(request.method, "sent")
            return Effect(EffectKind.HTTP, uri, change, Evidence.ACKNOWLEDGED, exact_uri=uris.exact_url(request.url))
        if sign is Sign.DOUBT:
            return _unconfirmed(f"got a reply to {_named(request)} which leaves open whether anything was written")
        return Gap(GapCause.AMBIGUOUS_REQUEST, f"sent a {request.method} to {uri}, which may be a read or a write")


def _unconfirmed(what_it_did: str) -> Gap:
    return Gap(GapCause.UNCONFIRMED_WRITE, what_it_did)


def _named(request: Request) -> str:
    """Without the path, so that many requests in flight make one entry in the bounded list of gaps."""
    return f"a {request.method} to {request.origin}"
