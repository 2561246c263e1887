"""One request as it goes on the wire. A redirect or a retry is another."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import SplitResult, urlsplit

from effectspan.observers import uris
from effectspan.observers.http import bodies
from effectspan.parsing.routes import Route


@dataclass
class Request:
    method: str
    url: str
    header_names: Collection[str] = ()
    """In lower case."""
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

    def is_on(self, route: Route) -> bool:
        port = self.parts.port or (443 if self.parts.scheme == "https" else 80)
        return route.matches(self.method, self.host, port, self.parts.path or "/")
