"""OpenAI's and Anthropic's SDKs. All their methods and helpers send through one function, and read through httpx."""

import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from typing import Any

from effectspan.context.patching import Patches
from effectspan.integrations import hooks
from effectspan.integrations.hooks import Arguments, Keywords
from effectspan.integrations.loops import model_calls
from effectspan.integrations.loops.fields import field, word
from effectspan.integrations.loops.model_calls import ModelCall
from effectspan.parsing.json_text import parsed

_PATHS = ("/chat/completions", "/responses", "/v1/messages")
_READER = "_effectspan_reader"


def install(package: str, patches: Patches) -> None:
    clients = sys.modules[f"{package}._base_client"]
    patches.wrap(clients.SyncAPIClient, "request", model_calls.function(_body, _listen))
    patches.wrap(clients.AsyncAPIClient, "request", model_calls.coroutine(_body, _listen))


def install_httpx(package: str, patches: Patches) -> None:
    patches.wrap(sys.modules[package].Response, "iter_bytes", _iterating)
    patches.wrap(sys.modules[package].Response, "aiter_bytes", _iterating_async)


def _body(args: Arguments, kwargs: Keywords) -> object:
    options = hooks.argument(args, kwargs, 1, "options")
    body = field(options, "json_data")
    if word(options, "url").partition("?")[0] in _PATHS and isinstance(body, dict):
        return body | dict(field(options, "extra_json") or {})
    return None


def _listen(call: ModelCall, result: Any) -> None:
    """The result is a parsed reply, a stream, or a raw response that may or may not have been read."""
    held = getattr(result, "__dict__", {})
    response = held.get("http_response") or held.get("response")
    if not hasattr(response, "iter_bytes"):
        call.hear(result)
    elif (content := vars(response).get("_content")) is None:
        vars(response)[_READER] = _BodyReader(call)
    else:
        reader = _BodyReader(call)
        reader.feed(content)
        reader.end()


class _BodyReader:
    """Gives a call each server-sent event of a body, or the whole of one that is JSON."""

    def __init__(self, call: ModelCall) -> None:
        self.call = call
        self._unread = bytearray()
        self._is_json: bool | None = None

    def feed(self, chunk: bytes) -> None:
        self._unread += chunk
        if self._is_json is None and (start := self._unread.lstrip()[:1]):
            self._is_json = start == b"{"
        if not self._is_json and b"\n" in chunk:
            *lines, self._unread = self._unread.split(b"\n")
            for line in lines:
                self._read_line(line)

    def end(self) -> None:
        if self._is_json:
            self.call.hear(parsed(bytes(self._unread)))
        else:
            self._read_line(self._unread)
        self.call.fail(EOFError("the reply was cut off"))

    def _read_line(self, line: bytearray) -> None:
        if not line.startswith(b"data:"):
            return
        data = bytes(line[5:]).strip()
        if data == b"[DONE]":
            self.call.close()
        elif field(event := parsed(data), "error"):
            self.call.fail(RuntimeError("the stream reported an error"))
        else:
            self.call.hear(event)


def _iterating(wrapped: Any, response: Any, args: Arguments, kwargs: Keywords) -> Any:
    reader = vars(response).pop(_READER, None)
    return _relayed(wrapped(*args, **kwargs), reader) if reader else wrapped(*args, **kwargs)


def _iterating_async(wrapped: Any, response: Any, args: Arguments, kwargs: Keywords) -> Any:
    reader = vars(response).pop(_READER, None)
    return _relayed_async(wrapped(*args, **kwargs), reader) if reader else wrapped(*args, **kwargs)


def _relayed(chunks: Any, reader: _BodyReader) -> Iterator[bytes]:
    try:
        with closing(chunks):
            for chunk in chunks:
                reader.feed(chunk)
                reader.call.settle()
                yield chunk
        reader.end()
    except BaseException as error:
        reader.call.fail(error)
        raise
    finally:
        reader.call.settle()


async def _relayed_async(chunks: Any, reader: _BodyReader) -> AsyncIterator[bytes]:
    try:
        async for chunk in chunks:
            reader.feed(chunk)
            await reader.call.settle_async()
            yield chunk
        reader.end()
    except BaseException as error:
        reader.call.fail(error)
        raise
    finally:
        await reader.call.settle_async()
