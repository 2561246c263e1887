"""Puts the data, the styles and the scripts into one page that can load nothing else."""

import base64
import hashlib
import io
import json
from collections.abc import Iterator, Mapping
from importlib.resources import files
from string import Template
from typing import Any

# They share one scope, in this order.
_SCRIPTS = (
    "elements.js",
    "runs.js",
    "timeline.js",
    "history.js",
    "curves.js",
    "table.js",
    "detail.js",
    "address.js",
    "main.js",
)
_STYLES = ("page.css", "table.css", "charts.css", "detail.css")
_ALREADY_JSON = ("runs", "parts")

compact_json = json.JSONEncoder(separators=(",", ":")).encode


def render(data: Mapping[str, Any]) -> bytes:
    """The page for what `data.report_data` gives."""
    script, style = ("\n".join(map(_asset, names)) for names in (_SCRIPTS, _STYLES))
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; base-uri 'none'; "
        "form-action 'none'; require-trusted-types-for 'script'"
    )
    values = {"policy": policy, "style": style, "script": script}
    before, after = (Template(half).substitute(values).encode() for half in _asset("page.html").split("$data"))
    page = io.BytesIO()
    page.write(before)
    # With no `<`, nothing in the data can end its element.
    page.writelines(piece.replace("<", "\\u003c").encode() for piece in _pieces(data))
    page.write(after)
    return page.getvalue()


def _pieces(data: Mapping[str, Any]) -> Iterator[str]:
    """The data as one JSON object, in small pieces."""
    yield compact_json({name: value for name, value in data.items() if name not in _ALREADY_JSON}).removesuffix("}")
    for name in _ALREADY_JSON:
        yield f',"{name}":['
        yield from (f",{item}" if position else item for position, item in enumerate(data[name]))
        yield "]"
    yield "}"


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
