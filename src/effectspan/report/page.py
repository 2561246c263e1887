"""Puts the data, the styles and the scripts into one page that can load nothing else."""

import base64
import hashlib
import json
from collections.abc import Mapping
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


def render(data: Mapping[str, Any]) -> bytes:
    script, style = ("\n".join(map(_asset, names)) for names in (_SCRIPTS, _STYLES))
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; base-uri 'none'; "
        "form-action 'none'; require-trusted-types-for 'script'"
    )
    # With no `<`, nothing in the data can end its element.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(policy=policy, style=style, script=script, data=text).encode()


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
