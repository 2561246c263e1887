"""The `Acknowledged` check."""

import re
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote

from effectspan.checks.base import Check, CheckContext
from effectspan.checks.readback import refuse_zero
from effectspan.model.effects import CheckResult, Effect
from effectspan.model.errors import InputError
from effectspan.model.text import counted
from effectspan.observers import uris
from effectspan.observers.messages import PARTLY_SENT, redis_commands
from effectspan.parsing import arguments
from effectspan.parsing.arguments import Count, CountLike

_PORT = re.compile(r"^(\w+://[^/]+):\d+(?=/|$)")


class Acknowledged(Check):
    """Holds when other systems confirmed `count` of this run's writes to `uri`. For what can't be read back.

    It counts what tool calls did in this process.

    Args:
        uri: As in `artifact.uris`, where `*` stands for any text. The port may be left out.
            A scheme alone, such as `"smtp"`, is all of its URIs.
        count: A number, a `range`, or `(least, most)`. By default, any but 0.
        change: Count only effects with this change, such as `created`, `deleted` or `sent`.
    """

    timeout = None

    def __init__(self, uri: str, *, count: CountLike = (1, None), change: str | None = None) -> None:
        given = arguments.text("the URI", uri).strip()
        if not re.fullmatch(r"[a-z0-9*]+(://[^@?\s]+)?", given):
            raise InputError('Acknowledged takes a scheme such as "smtp", or a URI with no query and no credentials')
        self.name = _as_exported(given) if "://" in given else f"{'http*' if given == 'http' else given}://*"
        self._pattern = self.name.replace("[", "[[]")
        self._exact_pattern = unquote(given.rstrip("/")).replace("[", "[[]") if "://" in given else self._pattern
        self._count = Count.parse("count", count)
        self._change = None if change is None else arguments.text("change", change)
        refuse_zero(self._count)

    def covers(self, effect: Effect) -> bool:
        uri, pattern = effect.uri.partition("#")[0], self._pattern
        if effect.exact_uri:  # Two addresses may look alike once they are masked.
            uri, pattern = unquote(effect.exact_uri), self._exact_pattern
        return any(fnmatchcase(each, pattern) for each in (uri, _PORT.sub(r"\1", uri)))

    def after(self, before: Any, aftermath: CheckContext) -> CheckResult:
        changes = [effect.change for effect in aftermath.observation.effects if self.covers(effect)]
        number = changes.count(self._change) if self._change else len(changes)
        found = f"{counted(number, 'write')} acknowledged"
        if PARTLY_SENT in changes and self._change is None:
            return self.failed(f"{counted(changes.count(PARTLY_SENT), 'mail')} refused for some recipients")
        too_many = self._count.most is not None and number > self._count.most
        is_settled = too_many or (number in self._count and self._count.most is None)
        if aftermath.unseen and not is_settled:
            return self.unknown(f"{found}, expected {self._count}, but {aftermath.unseen[0]}")
        return self.passed(found) if number in self._count else self.failed(f"{found}, expected {self._count}")


def _as_exported(uri: str) -> str:
    """Masks what the observers mask, so that a pasted URL matches, and its secret stays out of the check's name."""
    scheme, _, rest = uri.rstrip("/").partition("://")
    authority, _, path = rest.partition("/")
    if scheme == "redis" and "/" in path:
        database, _, key = path.partition("/")
        return redis_commands.key_uri(f"redis://{authority}/{database}", key)
    if scheme.startswith(("http", "*")) and path:
        return f"{scheme}://{authority}{uris.safe_path(authority.partition(':')[0], path)}"
    return f"{scheme}://{rest}"
