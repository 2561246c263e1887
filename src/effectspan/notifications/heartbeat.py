"""Pings a URL of the Healthchecks kind, which raises the alarm when a ping fails it or doesn't come."""

from urllib.parse import urlsplit

from effectspan.context import forks
from effectspan.model import attributes as attr
from effectspan.model.values import Verdict
from effectspan.notifications.message import Message
from effectspan.otlp.spans import SpanRecord

_TIMEOUT = 10
# Healthchecks answers 200 to a ping by UUID that it drops.
_DROPPED = {
    b"OK (not found)": "the server has no check at that URL",
    b"OK (rate limited)": "the server dropped the ping, as one of too many",
}


def suffix_for(run: SpanRecord) -> str:
    """What is added to the URL's path. `unknown` and `paused` are signs of life, and no proof of a failure."""
    if run.attributes.get(attr.TEST_RUN):
        return "/log"  # It is recorded, and the check's state stays as it is.
    has_failed = run.attributes[attr.FLAGGED] or run.attributes[attr.VERDICT] in (Verdict.FAILED, Verdict.INCOMPLETE)
    return "/fail" if has_failed else ""


def ping(url: str, suffix: str, message: Message) -> str | None:
    """None if the server took it, and otherwise why not."""
    with forks.put_off():
        import requests

    try:
        parts = urlsplit(url)
        target = parts._replace(path=parts.path.rstrip("/") + suffix).geturl() if suffix else url
        text = {"Content-Type": "text/plain; charset=utf-8"}
        reply = requests.post(
            target, "\n".join(message).encode(), headers=text, timeout=_TIMEOUT, allow_redirects=False
        )
    except ValueError:
        return "it is not an http:// or https:// URL"
    except requests.RequestException as error:  # Its text quotes the address.
        return f"the server could not be reached ({type(error).__name__})"
    return (
        _DROPPED.get(reply.content.strip()) if reply.status_code < 300 else f"the server answered {reply.status_code}"
    )
