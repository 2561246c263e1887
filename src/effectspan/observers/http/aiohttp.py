"""aiohttp's client. The patches sit below redirects, retries and middleware."""

from collections import deque
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from aiohttp import BaseConnector, ClientRequest, ClientResponse

from effectspan.context import operations
from effectspan.context.hiding import hidden_async
from effectspan.context.patching import Patches
from effectspan.faults import Guard
from effectspan.observers.http.exchange import Exchange
from effectspan.observers.http.request import Request
from effectspan.observers.http.strays import note_if_stray

_exchanges: WeakKeyDictionary[ClientResponse, Exchange] = WeakKeyDictionary()


def install(patches: Patches) -> None:
    patches.wrap(BaseConnector, "connect", hidden_async)
    patches.wrap(ClientRequest, "send", _sending)
    patches.wrap(ClientResponse, "start", _receiving)


async def _sending(wrapped: Any, request: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (call := operations.current_call()) is None:
        note_if_stray(request.method, request.url)
        return await wrapped(*args, **kwargs)
    exchange = Exchange(call)
    exchange.sending(partial(_described, request))
    with operations.muted():
        response = await wrapped(*args, **kwargs)
    _exchanges[response] = exchange
    return response


def _described(request: Any) -> Request:
    body = getattr(request.body, "_value", request.body)
    return Request(request.method, str(request.url), request.headers, body if isinstance(body, bytes) else b"")


async def _receiving(wrapped: Any, response: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    exchange = _exchanges.pop(response, None)
    result = await wrapped(*args, **kwargs)
    if exchange and exchange.answered(response.status, response.headers):
        with Guard("observing an HTTP reply"):
            content = response.content
            if hasattr(content, "_buffer"):
                content._buffer = _CopyingBuffer(content._buffer, exchange)
            content.on_eof(partial(exchange.ended, complete=True))
    return result


class _CopyingBuffer(deque[bytes]):
    """Copies the body as it arrives, so that it is known even if the caller only looks at the status."""

    def __init__(self, arrived: deque[bytes], exchange: Exchange) -> None:
        super().__init__()
        self._exchange = exchange
        for data in arrived:
            self.append(data)

    def append(self, data: bytes, /) -> None:
        self._exchange.received(data)
        super().append(data)
