"""Patches for httpx and its forks. They sit on the network transports, so an in-process app stays observed."""

import sys
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

import wrapt

from effectspan.context import operations
from effectspan.context.patching import Patches
from effectspan.observers.http.exchange import Exchange
from effectspan.observers.http.request import Request
from effectspan.observers.http.strays import note_if_stray

_BEFORE_SENDING = ("ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError", "UnsupportedProtocol")


def install(patches: Patches) -> None:
    _install_on(sys.modules["httpx"], patches)


def install_httpx2(patches: Patches) -> None:
    """httpx2 is the fork that model SDKs have moved to."""
    _install_on(sys.modules["httpx2"], patches)


def _install_on(library: ModuleType, patches: Patches) -> None:
    patches.wrap(library.HTTPTransport, "handle_request", partial(_handling, library))
    patches.wrap(library.AsyncHTTPTransport, "handle_async_request", partial(_handling_async, library))


def _handling(library: ModuleType, wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (call := operations.current_call()) is None:
        _note_if_stray(*args, **kwargs)
        return wrapped(*args, **kwargs)
    with _sending(library, call, *args, **kwargs) as exchange:
        response = wrapped(*args, **kwargs)
    return _followed(response, exchange, _Stream)


async def _handling_async(
    library: ModuleType, wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    if (call := operations.current_call()) is None:
        _note_if_stray(*args, **kwargs)
        return await wrapped(*args, **kwargs)
    with _sending(library, call, *args, **kwargs) as exchange:
        response = await wrapped(*args, **kwargs)
    return _followed(response, exchange, _AsyncStream)


def _note_if_stray(request: Any) -> None:
    note_if_stray(request.method, request.url)


@contextmanager
def _sending(library: ModuleType, call: operations.Operation, request: Any) -> Iterator[Exchange]:
    exchange = Exchange(call)
    exchange.sending(
        lambda: Request(request.method, str(request.url), request.headers, vars(request).get("_content", b""))
    )
    try:
        with operations.muted():
            yield exchange
    except tuple(getattr(library, name) for name in _BEFORE_SENDING):
        exchange.never_sent()
        raise


def _followed(response: Any, exchange: Exchange, stream: type["_Followed"]) -> Any:
    exchange.answered(response.status_code, response.headers)
    if response.status_code != 101:  # After an upgrade it is no longer HTTP.
        response.stream = stream(response.stream, exchange)
    return response


class _Followed(wrapt.ObjectProxy):  # type: ignore[type-arg]
    """Reading is muted, since HTTP/2 and TLS send while they receive."""

    def __init__(self, stream: Any, exchange: Exchange) -> None:
        super().__init__(stream)
        self._self_exchange = exchange


class _Stream(_Followed):
    def __iter__(self) -> Iterator[bytes]:
        chunks = iter(self.__wrapped__)
        while True:
            with operations.muted():
                chunk = next(chunks, None)
            if chunk is None:
                break
            self._self_exchange.received(chunk)
            yield chunk
        self._self_exchange.ended(complete=True)

    def close(self) -> None:
        self._self_exchange.ended(complete=False)
        with operations.muted():
            self.__wrapped__.close()


class _AsyncStream(_Followed):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = aiter(self.__wrapped__)
        try:
            while True:
                with operations.muted():
                    chunk = await anext(chunks, None)
                if chunk is None:
                    break
                self._self_exchange.received(chunk)
                yield chunk
            self._self_exchange.ended(complete=True)
        finally:
            if isinstance(chunks, AsyncGenerator):
                await chunks.aclose()

    async def aclose(self) -> None:
        self._self_exchange.ended(complete=False)
        with operations.muted():
            await self.__wrapped__.aclose()
