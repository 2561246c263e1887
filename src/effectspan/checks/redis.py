"""The `Redis` check."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import orjson

from effectspan.checks.base import CheckContext
from effectspan.checks.content import Content, decoded
from effectspan.checks.readback import MAX_BYTES, MAX_ITEMS, ValueReadBack, missing_driver
from effectspan.interruptions import pass_on
from effectspan.model.effects import CheckResult
from effectspan.model.errors import InputError, Unreadable
from effectspan.model.values import EffectKind
from effectspan.observers.messages import redis_commands
from effectspan.parsing import arguments
from effectspan.parsing.arguments import CountLike
from effectspan.parsing.json_text import parsed

_SIZES = {"string": "STRLEN", "hash": "HLEN", "list": "LLEN", "set": "SCARD", "zset": "ZCARD"}


@dataclass(frozen=True, slots=True)
class _KeyState:
    """A key's type and contents at one moment."""

    type: str
    value: str | None = None
    items: list[str] = field(default_factory=list)
    last_id: str = "0-0"
    """Of a stream. Only the entries after it are read the next time."""


class Redis(ValueReadBack):
    """Holds when `key` has the expected value and did not before the run, or has gained the expected items.

    A string or a hash is one value. A list, set, sorted set or stream is items. Nothing is consumed.

    Args:
        key: The key.
        url: The server, as `redis://`, `rediss://` or `unix://`. Its password is never exported.
        equals: The whole string, or the whole of an item.
        contains: Text that it must hold, or several such texts.
        json: Values of the fields of a hash, of a stream's entry, or of a JSON string.
        count: How many more items must match than before: a number, a `range`, or `(least, most)`.
        absent: It must have existed before the run, and be gone.
        within: Seconds to keep asking after the run has ended.
        timeout: Seconds for one answer.
    """

    kind = EffectKind.DB

    def __init__(
        self,
        key: str,
        *,
        url: str = "redis://localhost:6379",
        equals: str | int | None = None,
        contains: str | Iterable[str] = (),
        json: Mapping[str, Any] | None = None,
        count: CountLike | None = None,
        absent: bool = False,
        within: float = 0,
        timeout: float = 10,
    ) -> None:
        super().__init__(Content(equals, contains, json), count, absent, within, timeout)
        self._key, self._url = arguments.text("the key", key), arguments.text("url", url).strip()
        self.name = self.uri = redis_commands.key_uri(_server(self._url), self._key)

    def read(self, before: _KeyState | None, cwd: str = ".") -> _KeyState:
        try:
            import redis
        except ImportError:
            raise missing_driver("redis") from None
        try:
            with redis.from_url(self._url, socket_timeout=self.timeout, socket_connect_timeout=self.timeout) as client:
                return self._state(client, before)
        except (redis.RedisError, OSError) as error:
            pass_on()
            raise Unreadable(f"the server can't be read ({type(error).__name__})") from None

    def compare(self, before: _KeyState, after: _KeyState, aftermath: CheckContext) -> CheckResult:
        if after.type == "none" or self.absent or (after.value is not None and not self.count):
            earlier, later = (None if each.type == "none" else each.value or "" for each in (before, after))
            return self.compare_values(earlier, later, aftermath)
        if after.value is not None:
            return self.failed(f"it is a {after.type}, which has no items to count")
        return self.compare_items(before.items, after.items, aftermath)

    def _state(self, client: Any, before: _KeyState | None) -> _KeyState:
        key, kind = self._key, _text(client.type(self._key))
        if kind == "none" or self.absent:
            return _KeyState(kind)
        if kind == "stream":
            return self._stream(client, before)
        if kind not in _SIZES:
            raise Unreadable("its type is not one of Redis's own")
        if client.execute_command(_SIZES[kind], key) > (MAX_BYTES if kind == "string" else MAX_ITEMS):
            raise Unreadable(f"it has more than {MAX_BYTES >> 20} MiB or {MAX_ITEMS} items")
        if kind in ("string", "hash"):
            return _KeyState(
                kind, _text(client.get(key) or "") if kind == "string" else self._record(client.hgetall(key))
            )
        members = (
            client.smembers(key) if kind == "set" else (client.lrange if kind == "list" else client.zrange)(key, 0, -1)
        )
        return _KeyState(kind, items=list(map(_text, members)))

    def _stream(self, client: Any, before: _KeyState | None) -> _KeyState:
        if before is None:
            last = client.xrevrange(self._key, count=1)
            return _KeyState("stream", last_id=_text(last[0][0]) if last else "0-0")
        entries = client.xrange(self._key, f"({before.last_id}", count=MAX_ITEMS + 1)
        if len(entries) > MAX_ITEMS:
            raise Unreadable(f"it has more than {MAX_ITEMS} new entries")
        return _KeyState("stream", items=[self._record(entry) for _, entry in entries])

    def _record(self, stored: Mapping[Any, Any]) -> str:
        """As JSON. Redis keeps every field as text, so one is read as a number or an object where that is expected."""
        record: dict[str, Any] = {_text(name): _text(value) for name, value in stored.items()}
        for path, expected in self.content.json.items():
            name = path if path in record else str(path).partition(".")[0]
            if isinstance(record.get(name), str) and (name != path or not isinstance(expected, str)):
                value = parsed(record[name])
                record[name] = record[name] if value is None else value
        return orjson.dumps(record, option=orjson.OPT_SORT_KEYS).decode()


def _text(value: bytes | str) -> str:
    return decoded(value) if isinstance(value, bytes) else value


def _server(url: str) -> str:
    """As the observer names it. The driver has a parser for this, but may not be installed."""
    try:
        parts = urlsplit(url)
        settings: dict[str, Any] = {"path": parts.path}
        if parts.scheme in ("redis", "rediss"):
            settings = {"host": parts.hostname or "localhost", "port": parts.port or 6379, "db": parts.path.strip("/")}
        elif parts.scheme != "unix":
            raise ValueError
        settings["db"] = int(dict(parse_qsl(parts.query)).get("db") or settings.get("db") or 0)
    except ValueError:
        pass_on()
        raise InputError("the url of a Redis check must look like redis://host:6379/0") from None
    return redis_commands.server_uri(settings)
