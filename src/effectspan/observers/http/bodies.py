"""Reads copies of bodies. Nothing here touches a connection."""

import re
import zlib
from typing import Any

from effectspan.context.imports import imported
from effectspan.interruptions import suppress
from effectspan.parsing.json_text import parsed

MAX_BYTES = 1 << 20
FORM = re.compile(rb"[\w.%\[\]-]+=")
_CHUNK_HEADER = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]+)[^\n]*\n")


def json_in(body: bytes) -> Any:
    """The JSON value of a body, or None if it has none or is too large."""
    return parsed(body) if len(body) <= MAX_BYTES else None


def fields_of(document: Any) -> dict[str, Any]:
    """An object's fields by their plain names, which are the same in snake case and in camel case."""
    items = document.items() if isinstance(document, dict) else ()
    return {key[:1].lower() + key[1:].lower().replace("_", "").replace("-", ""): value for key, value in items}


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
    return next(filter(None, map(imported, names)), None)
