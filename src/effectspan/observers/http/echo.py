"""Compares the fields that a write sent with the resource that its reply shows. Only their names are reported."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from effectspan.interruptions import suppress
from effectspan.model.text import first_few
from effectspan.model.values import WarningCode
from effectspan.model.warnings import RunWarning
from effectspan.observers import uris
from effectspan.observers.http.request import Request

_MAX_DEPTH = 3
_MAX_TEXT = 4096
# A server sets, hides or advances these, whatever it was sent.
_THE_SERVERS_OWN = re.compile(
    r"(?i)^_|^(?:id|type|kind|object|url|uri|href|slug|key|code|result|message|model|metadata)$|sha|hash|etag|rev(?:ision)?$"
    r"|version|pass(?:word|phrase)|secret|token|created|updated|modified|timestamp|^ts$|cursor|offset|position"
)
# They describe the request's fate, or a step on the way to what was asked for.
_PROGRESS = re.compile(r"(?i)ok|success\w*|error|queued|accepted|created|updated|scheduled|future|\w+ing|in.progress")
_IDENTIFIER = re.compile(r"[A-Z0-9_]{6,}|\w+_\w{8,}|[0-9a-f-]{16,}|\d+|\w+://\S+")
_CODE = re.compile(r"[A-Z]{2,3}|[a-z]{2}[-_][A-Z]{2}")  # Of a country, a currency or a language.
_PHONE = re.compile(r"\+?[\d ().-]{9,}")
_FIELD_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]{0,39}")


def disagreement(request: Request, reply: Any) -> RunWarning | None:
    """The warning, if the reply to an accepted write shows fields as dropped, or with other values."""
    if request.method not in ("POST", "PUT", "PATCH"):
        return None
    document = request.payload
    if isinstance(request.document, dict) and "query" in document and isinstance(reply, dict) and "data" in reply:
        # GraphQL shows the resource below the mutation's name.
        document, reply = document.get("variables"), _objects(reply["data"])[1:]
    pairs = [(sent, shown) for sent in _objects(document) for shown in _objects(reply)]
    sent, shown = max(pairs, key=lambda pair: len(pair[0].keys() & pair[1].keys()), default=({}, {}))
    differing = list(_differing(sent, shown, replaces=request.method != "POST", depth=_MAX_DEPTH))
    # A POST's reply may be about something else. An id, or a field that agrees, says that it shows what was sent.
    is_an_echo = "id" in shown or any(shown[key] == sent[key] for key in sent.keys() & shown.keys())
    if not differing or not (is_an_echo or request.method != "POST"):
        return None
    fields = first_few([_exportable(name) for name in dict.fromkeys(differing)])
    return RunWarning(
        WarningCode.REPLY_DISAGREES,
        f"A reply usually shows what was sent, but the one to a {request.method} to {uris.safe_url(request.url)} "
        f"differs in {fields}.",
    )


def _exportable(name: str) -> str:
    """A key that is not plainly words may be the user's data."""
    return name if _FIELD_NAME.fullmatch(name) and uris.is_plain(name) else "a field"


def _objects(document: Any) -> list[dict[str, Any]]:
    """The document and the objects directly inside it, since either side may wrap the resource."""
    if isinstance(document, list) and len(document) == 1:
        document = document[0]
    if not isinstance(document, dict):
        return []
    return [document, *[value for value in document.values() if isinstance(value, dict)][:8]]


def _differing(sent: dict[str, Any], shown: dict[str, Any], *, replaces: bool, depth: int) -> Iterator[str]:
    for name, value in sent.items():
        if name not in shown or _THE_SERVERS_OWN.search(name):
            continue
        if isinstance(value, dict) and isinstance(shown[name], dict) and shown[name]:
            yield from _differing(value, shown[name], replaces=replaces, depth=depth - 1) if depth else ()
        elif _differs(value, shown[name], replaces=replaces):
            yield name


def _differs(sent: Any, shown: Any, *, replaces: bool) -> bool:
    """`replaces` says that a number is the new value. In a POST it may be an amount to add."""
    if sent == shown or not (sent or isinstance(sent, int)):
        return False
    if shown in (None, "", [], {}):
        return bool(sent)
    if isinstance(sent, list) and isinstance(shown, list):
        return _lacks_some(sent, shown)
    if isinstance(sent, bool) or isinstance(shown, bool):
        return type(sent) is type(shown)
    if isinstance(sent, int | float) and isinstance(shown, int | float):
        is_rounded = isinstance(sent, float) and any(round(sent, digits) == shown for digits in range(7))
        return replaces and not is_rounded
    return isinstance(sent, str) and isinstance(shown, str) and _says_otherwise(sent, shown)


def _lacks_some(sent: list[Any], shown: list[Any]) -> bool:
    wanted = {repr(item).casefold() for item in sent}
    if len(shown) < len(wanted):
        return True
    is_words = all(isinstance(item, str) and not _IDENTIFIER.fullmatch(item) for item in (*sent, *shown))
    return is_words and any(all(_says_otherwise(item, each) for each in shown[:64]) for item in sent[:64])


def _says_otherwise(sent: str, shown: str) -> bool:
    """Whether two texts differ by more than a server's tidying, rendering, masking or looking up."""
    if _PHONE.fullmatch(sent) and _PHONE.fullmatch(shown) and "+" in sent + shown:
        return re.sub(r"\D", "", sent)[-7:] != re.sub(r"\D", "", shown)[-7:]
    with suppress(ValueError):
        return float(sent) != float(shown)
    with suppress(ValueError):
        first, second = (datetime.fromisoformat(text).replace(tzinfo=None) for text in (sent, shown))
        return abs(first - second) > timedelta(hours=15)  # Either may be in any time zone.
    if (
        _PROGRESS.fullmatch(shown)
        or "***" in shown
        or any(bool(form.fullmatch(sent)) != bool(form.fullmatch(shown)) for form in (_IDENTIFIER, _CODE))
    ):
        return False
    ours, theirs = (re.findall(r"[^\W_]+", text[:_MAX_TEXT].casefold()) for text in (sent, shown))
    return not (
        "".join(ours) in "".join(theirs) or set(ours) <= set(theirs) or "".join(ours).startswith("".join(theirs))
    )
