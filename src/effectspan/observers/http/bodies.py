"""Reads copies of bodies. Nothing here touches a connection."""

import codecs
import re
import sys
import zlib
from contextlib import suppress
from typing import Any

import orjson

MAX_BYTES = 1 << 20
_FAILED_STATUSES = ("error", "fail", "failed", "failure", "rejected", "denied")
_CHUNK_HEADER = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]+)[^\n]*\n")
_XML_FAULT = re.compile(
    rb"\s*(?:<\?xml[^>]*>\s*)?(?:<Error[ >]|<methodResponse>\s*<fault>)|.*?Body>\s*<(?:\w+:)?Fault\b", re.S
)


def parsed(body: bytes) -> Any:
    """None unless it is JSON, within the limits of size and of nesting (1,024 levels)."""
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(body.removeprefix(codecs.BOM_UTF8)) if len(body) <= MAX_BYTES else None
    return None


def unchunked(data: bytes) -> bytes:
    chunks, position = [], 0
    while (header := _CHUNK_HEADER.match(data, position)) and (size := int(header[1], 16)):
        position = min(header.end() + size, len(data))
        chunks.append(data[header.end() : position])
    return b"".join(chunks)


def decompressed(body: bytes, encoding: str) -> bytes:
    """The body as it is if it can't be decompressed, since some clients have done that already."""
    with suppress(Exception):  # Each library has errors of its own.
        if encoding in ("gzip", "x-gzip", "deflate"):
            has_header = body.startswith(b"\x1f\x8b") or (body[0] & 15 == 8 and int.from_bytes(body[:2]) % 31 == 0)
            return zlib.decompressobj(47 if has_header else -15).decompress(body, MAX_BYTES + 1) or body
        # A client only asks for these when it has loaded a library for them.
        if encoding == "br" and (brotli := _loaded("brotli", "brotlicffi")):
            return bytes(brotli.Decompressor().process(body, output_buffer_limit=MAX_BYTES + 1))
        if encoding == "zstd" and (zstd := _loaded("compression.zstd", "backports.zstd")):
            return bytes(zstd.ZstdDecompressor().decompress(body, MAX_BYTES + 1))
        if encoding == "zstd" and (zstandard := _loaded("zstandard")):
            return bytes(zstandard.ZstdDecompressor().stream_reader(body).read(MAX_BYTES + 1))
    return body


def _loaded(*names: str) -> Any:
    return next((sys.modules[name] for name in names if name in sys.modules), None)


def reports_failure(body: bytes) -> bool | None:
    """Whether a 2xx reply says that nothing was done. None if it is neither JSON nor a fault in XML."""
    document = parsed(body)
    if document is None:
        return True if _XML_FAULT.match(body[:4096]) else None
    if isinstance(document, list):  # a batch
        return bool(document) and all(map(_is_failure, document))
    return _is_failure(document)


def _is_failure(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    fields = {key.lower(): value for key, value in document.items()}
    for flag in ("ok", "success", "succeeded"):
        if fields.get(flag) in (True, False, "true", "false"):
            return fields[flag] in (False, "false")
    if isinstance(data := fields.get("data"), dict) and fields.keys() <= {"data", "errors", "extensions"}:
        return _is_graphql_failure(data, bool(fields.get("errors")))
    if isinstance(items := fields.get("items"), list) and fields.get("errors") is True:  # Elasticsearch's bulk reply
        return all(isinstance(item, dict) and any(map(_has_error, item.values())) for item in items)
    if fields.get("id") and not fields.keys() & {"jsonrpc", "errors"}:
        return False  # It is the record itself, such as a job whose status was just set to "failed".
    says_so = any(str(fields.get(key)).lower() in _FAILED_STATUSES for key in ("status", "result"))
    return says_so or _has_error(fields) or fields.get("result") == "noop"


def _is_graphql_failure(data: dict[str, Any], has_errors: bool) -> bool:
    """With `errors`, it takes one mutation that gave a result for anything to have been done."""
    if not data:
        return has_errors
    return all(_is_refusal(result) or (has_errors and _is_hollow(result)) for result in data.values())


def _is_hollow(result: Any) -> bool:
    return result is None or (isinstance(result, dict) and all(value is None for value in result.values()))


def _is_refusal(result: Any) -> bool:
    return isinstance(result, dict) and (bool(result.get("userErrors")) or _is_failure(result))


def _has_error(fields: Any) -> bool:
    keys = ("error", "errors", "errcode", "error_code", "errorcode")
    return isinstance(fields, dict) and any(fields.get(key) and fields[key] not in ("0", "false") for key in keys)
