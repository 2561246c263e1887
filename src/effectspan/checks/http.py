"""The `Http` check."""

import codecs
import re
import urllib.error
import urllib.request
from base64 import b64encode
from collections.abc import Iterable, Mapping
from email.message import Message
from http.client import HTTPException
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import orjson

from effectspan.checks import fields
from effectspan.checks.base import CheckContext
from effectspan.checks.content import Content, decoded
from effectspan.checks.readback import MAX_BYTES, ValueReadBack
from effectspan.interruptions import pass_on, suppress
from effectspan.model.effects import CheckResult, Effect
from effectspan.model.errors import InputError, Unreadable
from effectspan.model.values import EffectKind
from effectspan.observers import uris
from effectspan.parsing import arguments, charsets
from effectspan.parsing.arguments import CountLike
from effectspan.parsing.json_text import parsed

_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+: [\t -~]*", re.ASCII)
_URL_PUNCTUATION = "%/:?@!$&'()*+,;=[]"


class Http(ValueReadBack):
    """Holds when a GET of `url` gives what is expected, and did not before the run.

    Args:
        url: The resource, or the collection that should gain items.
        json: Values that fields must have, such as `{"status": "closed", "assignee.name": "ada"}`.
        contains: Text that the body must hold, or several such texts.
        equals: The whole body.
        items: The dotted path of a list in the document. `json`, `contains` and `equals` then describe an item.
        count: How many more items must match than before: a number, a `range`, or `(least, most)`.
        absent: It must have existed before the run, and now give 404 or 410.
        headers: Sent to this origin only, and never exported.
        within: Seconds to keep asking after the run has ended.
        timeout: Seconds for one answer.
    """

    kind = EffectKind.HTTP

    def __init__(
        self,
        url: str,
        *,
        json: Mapping[str, Any] | None = None,
        contains: str | Iterable[str] = (),
        equals: str | None = None,
        items: str | None = None,
        count: CountLike | None = None,
        absent: bool = False,
        headers: Mapping[str, str] | None = None,
        within: float = 0,
        timeout: float = 10,
    ) -> None:
        super().__init__(Content(equals, contains, json), count, absent, within, timeout)
        self._url, login = _without_login(arguments.text("the URL", url).strip())
        self.name = self.uri = uris.safe_url(self._url)
        self._items = None if items is None else arguments.text("items", items)
        given = {name.title(): value.strip() for name, value in arguments.text_table("headers", headers).items()}
        if not all(_HEADER.fullmatch(f"{name}: {value}") for name, value in given.items()):
            raise InputError("a header has a line break or another character that HTTP doesn't allow")
        defaults = {"Accept": "application/json, */*", "Cache-Control": "no-cache", "User-Agent": "effectspan"}
        self._headers = defaults | login | given

    def covers(self, effect: Effect) -> bool:
        """A record is often written by one route and read by another."""
        return effect.kind == self.kind and effect.uri.split("/")[:3] == self.uri.split("/")[:3]

    def read(self, before: Any, cwd: str = ".") -> str | None:
        request = urllib.request.Request(self._url, headers=self._headers)
        try:
            with urllib.request.build_opener(_SameOriginRedirects).open(request, timeout=self.timeout) as response:
                body = response.read(MAX_BYTES + 1)
                is_cut_off, charset = bool(response.length), _declared_charset(response.headers)
        except urllib.error.HTTPError as error:
            error.close()
            if error.code in (404, 410):
                return None
            raise Unreadable(f"the server answered with status {error.code}") from None
        except (OSError, HTTPException) as error:
            pass_on()
            cause = getattr(error, "reason", error)
            raise Unreadable(f"the server can't be reached ({type(cause).__name__})") from None
        if len(body) > MAX_BYTES or is_cut_off:
            raise Unreadable(f"the reply was cut off, or is larger than {MAX_BYTES >> 20} MiB")
        return charsets.decode(body, charset, errors="backslashreplace") if charset else decoded(body)

    def compare(self, before: str | None, after: str | None, aftermath: CheckContext) -> CheckResult:
        if self.absent or after is None or not self._describes_items(after):
            return self.compare_values(before, after, aftermath)
        if (items := self._listed(after)) is None:
            raise Unreadable(f"{self._items or 'the reply'} is not a list: give the path of the list as `items`")
        return self.compare_items(self._listed(before or "") or (), items, aftermath)

    def _describes_items(self, body: str) -> bool:
        if self._items is not None or self.count:
            return True
        names_fields = bool(self.content.json) and not any(str(key)[:1].isdecimal() for key in self.content.json)
        return names_fields and isinstance(parsed(body), list)

    def _listed(self, body: str) -> list[str] | None:
        items = fields.lookup(parsed(body), self._items) if self._items else parsed(body)
        if not isinstance(items, list):
            return None
        return [each if isinstance(each, str) else orjson.dumps(each).decode() for each in items]


class _SameOriginRedirects(urllib.request.HTTPRedirectHandler):
    """Another origin must not get the credentials, and its answer is usually a login page."""

    def redirect_request(self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Any:
        if urlsplit(newurl)[:2] != urlsplit(req.full_url)[:2]:
            return None
        return super().redirect_request(req, fp, code, msg, headers, newurl)


def _without_login(url: str) -> tuple[str, dict[str, str]]:
    """The URL as it can be sent, and the header for the user and password that were in it."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
        origin = uris.origin(parts.scheme, parts.hostname.encode("idna").decode(), parts.port)
    except ValueError:
        pass_on()
        raise InputError("the URL of an Http check must look like https://host/path") from None
    target = quote(parts.path + (f"?{parts.query}" if parts.query else ""), safe=_URL_PUNCTUATION)
    if parts.username is None:
        return origin + target, {}
    login = b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
    return origin + target, {"Authorization": f"Basic {login}"}


def _declared_charset(headers: Message) -> str | None:
    """The reply's charset, if we know it and it isn't UTF-8. JSON is UTF-8 whatever the header says."""
    with suppress(LookupError, ValueError):
        charset = codecs.lookup(headers.get_content_charset("utf-8")).name
        b"text".decode(charset, "backslashreplace")  # Some codecs, such as hex, are not charsets.
        if charset not in ("utf-8", "ascii") and not headers.get_content_subtype().endswith("json"):
            return charset
    return None
