"""One request as it goes on the wire. A redirect or a retry is another."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlsplit

from effectspan.context.forks import cached_property
from effectspan.observers import uris
from effectspan.observers.http import bodies
from effectspan.parsing.routes import Route

_VERSION = re.compile(r"v\d[\w.]*|\d+\.\d+|\d{4}-\d\d(-\d\d)?")


@dataclass
class Request:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    """By their names in lower case."""
    body: bytes = b""
    """Empty if it is streamed, and cut off if it is large."""

    @cached_property
    def parts(self) -> SplitResult:
        return urlsplit(self.url)

    @property
    def host(self) -> str:
        return self.parts.hostname or ""

    @property
    def origin(self) -> str:
        return uris.origin(self.parts.scheme, self.host, self.parts.port)

    @cached_property
    def document(self) -> Any:
        return bodies.json_in(self.body)

    @cached_property
    def payload(self) -> Any:
        """The document, or a form's fields as they were sent."""
        is_a_form = self.document is None and bodies.FORM.match(self.body)
        return dict(parse_qsl(self.body.decode(errors="replace"))) if is_a_form else self.document

    @cached_property
    def fields(self) -> dict[str, Any]:
        """Those of a JSON object or of a form, by their plain names."""
        return bodies.fields_of(self.payload)

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """Those of the URL's query, by their plain names."""
        return bodies.fields_of(dict(parse_qsl(self.parts.query, keep_blank_values=True)))

    @cached_property
    def segments(self) -> list[str]:
        """Those of the path, without an ending that only names a format."""
        return [each for each in self.parts.path.removesuffix(".json").removesuffix(".xml").split("/") if each]

    @property
    def acts_on_a_record(self) -> bool:
        """Whether its route ends as /invoices/7/pay does."""
        owner = self.segments[-2] if self.segments[2:] else ""
        return any(map(str.isdigit, owner)) and not _VERSION.fullmatch(owner)

    def is_on(self, route: Route) -> bool:
        port = self.parts.port or (443 if self.parts.scheme == "https" else 80)
        return route.matches(self.method, self.host, port, self.parts.path or "/")
