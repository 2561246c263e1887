"""Notices a POST that a retry made the server accept twice."""

from dataclasses import dataclass, field

from effectspan.context.operations import Operation
from effectspan.model.values import WarningCode
from effectspan.model.warnings import RunWarning
from effectspan.observers import uris
from effectspan.observers.http.request import Request

_MAX_REMEMBERED = 1024


@dataclass(slots=True)
class _AcceptedPosts:
    """Hashes of the address and the body of each."""

    own: set[int] = field(default_factory=set)
    """Of one tool call."""
    before_an_error: set[int] = field(default_factory=set)
    """Of a run's calls in which a later request failed, so that the whole call is likely to be tried again."""


def note_failure(call: Operation) -> None:
    """Say that one of the call's requests got an error."""
    if posts := call.find(_AcceptedPosts):
        call.root.state(_AcceptedPosts).before_an_error |= posts.own


def repetition(call: Operation, request: Request) -> RunWarning | None:
    """The warning, if an accepted write is a retry of one that was accepted. Two calls that ask for it are no retry."""
    has_a_key = any("idempoten" in name or "repeatab" in name for name in request.headers)
    if request.method != "POST" or has_a_key or not request.body:
        return None
    key, own = hash((request.url, request.body)), call.state(_AcceptedPosts).own
    if key in own or key in call.root.state(_AcceptedPosts).before_an_error:
        detail = f"A write is usually made once, but the same POST to {uris.safe_url(request.url)} was accepted twice."
        return RunWarning(WarningCode.REPEATED_WRITE, detail)
    if len(own) < _MAX_REMEMBERED:
        own.add(key)
    return None
