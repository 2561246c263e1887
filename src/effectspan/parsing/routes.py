"""HTTP routes that users declare as reads or writes."""

import re
from dataclasses import dataclass

from effectspan.model.errors import InputError

_FORM = re.compile(
    r"(?:(?P<method>[a-z]+|\*)\s+)?(?:https?://)?"
    r"(?P<host>\[[0-9a-f:.]+\]|[\w.*-]*)(?::(?P<port>\d+|\*))?(?P<path>/[^\s?#]*)?",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"\{[^/{}]*\}")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


@dataclass(frozen=True, slots=True)
class Route:
    """`[METHOD] [host[:port]][/path]`, where a part that is left out matches anything.

    `*` stands for any text, and `{name}` for one segment of the path.
    """

    method: str | None
    host: re.Pattern[str]
    port: int | None
    path: re.Pattern[str]
    spells_out_path: bool

    @classmethod
    def parse(cls, text: str) -> "Route":
        """Raises InputError, which doesn't quote the text: a pasted URL may hold a secret."""
        match = _FORM.fullmatch(text.strip())
        if not match or not (match["host"] or match["path"]) or text.strip().upper() in _METHODS:
            raise InputError('a route looks like "POST api.example.com/search", with no query and no credentials')
        method, port, path = match["method"] or "*", match["port"] or "*", match["path"] or "*"
        return cls(
            method=None if method == "*" else method.upper(),
            host=re.compile(_pattern(match["host"].strip("[]").lower() or "*")),
            port=None if port == "*" else int(port),
            path=re.compile("[^/]+".join(map(_pattern, _PLACEHOLDER.split(path.rstrip("/")))) + "/?"),
            spells_out_path="*" not in path,
        )

    def matches(self, method: str, host: str, port: int, path: str) -> bool:
        if self.method not in (None, method) or self.port not in (None, port):
            return False
        return bool(self.host.fullmatch(host) and self.path.fullmatch(path))


def _pattern(text: str) -> str:
    return ".*".join(map(re.escape, re.split(r"\*+", text)))
