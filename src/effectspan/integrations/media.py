"""Recognises an image, a sound or a video in what a tool returns, whichever framework wraps it."""

import re
from itertools import islice
from typing import Any

_CLASS = re.compile(r"Image|Audio|Video|^Figure$")
_KIND = re.compile(r"(input_|output_)?(image|audio|video)(_url$|/|$)")
_DATA_URI = ("data:image/", "data:audio/", "data:video/")
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"ID3", b"OggS", b"fLaC")
_LABELS = ("type", "media_type", "mime_type", "mimeType")
# Where frameworks keep a tool's return value, and the parts of one.
_HOLDERS = ("output", "content", "return_value", "artifact", "tool_result", "inline_data")
_MAX_PARTS, _MAX_DEPTH = 8, 4


def is_in(value: Any, depth: int = _MAX_DEPTH) -> bool:
    kind = type(value)
    if kind is str:
        return bool(value.startswith(_DATA_URI))
    if kind is bytes:
        return bool(value.startswith(_SIGNATURES))
    if value is None or not depth:
        return False
    if kind in (list, tuple):
        return any(is_in(part, depth - 1) for part in islice(value, _MAX_PARTS))
    if _CLASS.search(kind.__name__):
        return True
    fields = value if issubclass(kind, dict) else getattr(value, "__dict__", None) or {}
    if any(type(label := fields.get(name)) is str and _KIND.match(label) for name in _LABELS):
        return True
    if any(type(block := fields.get(name)) is dict and "source" in block for name in ("image", "video")):  # Bedrock's
        return True
    return any(is_in(fields.get(name), depth - 1) for name in _HOLDERS)
