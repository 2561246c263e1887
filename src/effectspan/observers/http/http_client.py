"""http.client carries requests, urllib3, urllib and httplib2, so each request is seen once, where it leaves."""

from dataclasses import dataclass, field
from http.client import HTTPConnection
from typing import Any
from weakref import WeakKeyDictionary

import wrapt

from effectspan.context import operations
from effectspan.context.hiding import hidden
from effectspan.context.patching import Patches
from effectspan.faults import Guard
from effectspan.interruptions import suppress
from effectspan.observers import uris
from effectspan.observers.http.bodies import MAX_BYTES
from effectspan.observers.http.exchange import Exchange
from effectspan.observers.http.request import Request
from effectspan.observers.http.strays import note_if_stray


@dataclass(slots=True)
class _Outgoing:
    exchange: Exchange
    method: str
    target: str
    sent: bytearray = field(default_factory=bytearray)

    def describe(self, connection: Any) -> Request:
        head, _, body = bytes(self.sent).partition(b"\r\n\r\n")
        lines = (line.partition(":") for line in head.decode("latin-1").split("\r\n")[1:])
        headers = {name.lower(): value.strip() for name, _, value in lines}
        url = self.target or "/"
        if url.startswith("/"):  # Otherwise it is a whole URL, for a proxy.
            tunnelled = connection._tunnel_host, connection._tunnel_port
            host, port = tunnelled if tunnelled[0] else (connection.host, connection.port)
            url = uris.origin("https" if connection.default_port == 443 else "http", host.strip("[]"), port) + url
        return Request(self.method.upper(), url, headers, body)


_outgoing: WeakKeyDictionary[HTTPConnection, _Outgoing] = WeakKeyDictionary()


def install(patches: Patches) -> None:
    patches.wrap(HTTPConnection, "putrequest", _starting)
    patches.wrap(HTTPConnection, "send", _sending)
    patches.wrap(HTTPConnection, "getresponse", _receiving)


def _starting(wrapped: Any, connection: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    result = wrapped(*args, **kwargs)
    with Guard("observing an HTTP request"):
        _outgoing.pop(connection, None)
        given = dict(zip(("method", "url"), args, strict=False)) | kwargs
        if call := operations.current_call():
            _outgoing[connection] = _Outgoing(Exchange(call), given["method"], given["url"])
        elif operations.open_operations:
            note_if_stray(given["method"], _address(connection, given["url"]))
    return result


def _address(connection: Any, target: str) -> str:
    return f"//{connection.host}{target}" if target.startswith("/") else target


def _sending(wrapped: Any, connection: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if args and isinstance(args[0], bytes) and args[0].startswith(b"CONNECT "):  # It only asks a proxy for a tunnel.
        return hidden(wrapped, connection, args, kwargs)
    outgoing = _outgoing.get(connection) if _outgoing else None
    if outgoing is None or operations.is_muted():
        return wrapped(*args, **kwargs)
    with operations.muted():
        result = wrapped(*args, **kwargs)
    is_first = not outgoing.sent
    if args and isinstance(args[0], bytes | bytearray) and len(outgoing.sent) <= MAX_BYTES:
        outgoing.sent += args[0][:MAX_BYTES]
    if is_first:
        outgoing.exchange.sending(lambda: outgoing.describe(connection))
    return result


def _receiving(wrapped: Any, connection: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    outgoing = _outgoing.pop(connection, None) if _outgoing else None
    if outgoing is None or not outgoing.sent:
        return wrapped(*args, **kwargs)
    outgoing.exchange.sending(lambda: outgoing.describe(connection))  # Now with its body.
    response = wrapped(*args, **kwargs)
    with Guard("observing an HTTP reply"):
        if outgoing.exchange.answered(response.status, response.headers) and response.fp:
            response.fp = _Reader(response, outgoing.exchange)
    return response


class _Reader(wrapt.ObjectProxy):  # type: ignore[type-arg]
    """Copies the body as the caller reads it. It sits below the response, because urllib3 reads from there too."""

    def __init__(self, response: Any, exchange: Exchange) -> None:
        super().__init__(response.fp)
        self._self_exchange = exchange
        self._self_chunked, self._self_will_close = response.chunked, response.will_close
        self._self_left: int | None = response.length
        self._self_at_end = False

    def read(self, size: int | None = -1, /) -> Any:
        data = self._copied(self.__wrapped__.read(size))
        self._self_at_end |= size is None or size < 0 or len(data or b"") < size
        return data

    def read1(self, size: int = -1, /) -> Any:
        return self._copied(self.__wrapped__.read1(size))

    def readline(self, size: int | None = -1, /) -> Any:
        line = self._copied(self.__wrapped__.readline(size))
        self._self_at_end |= self._self_chunked and line == b"0\r\n"
        return line

    def readinto(self, buffer: Any, /) -> Any:
        size = self.__wrapped__.readinto(buffer)
        self._copied(bytes(memoryview(buffer).cast("B")[: min(size or 0, MAX_BYTES + 1)]))
        return size

    def close(self) -> None:
        if self._self_will_close and not self._is_complete():
            # The connection is being thrown away, with a reply that has often arrived. Take it, and wait for nothing.
            with suppress(OSError, ValueError, AttributeError):
                self.__wrapped__.raw._sock.setblocking(False)
                self._copied(self.__wrapped__.read(MAX_BYTES))
        self._self_exchange.ended(complete=self._is_complete(), chunked=self._self_chunked)
        self.__wrapped__.close()

    def _copied(self, data: bytes | None) -> bytes | None:
        if data:
            self._self_exchange.received(data)
            if self._self_left is not None:
                self._self_left -= len(data)
        return data

    def _is_complete(self) -> bool:
        return self._self_at_end if self._self_left is None else self._self_left <= 0
