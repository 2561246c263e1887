"""A reply that accepted a request, and the words in which replies say how it went."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from effectspan.context.forks import cached_property
from effectspan.observers.http import bodies

ENVELOPES = ("data", "result", "response")
"""The fields under which an API puts its real answer."""
REMARKS = frozenset(
    {"code", "description", "detail", "details", "errcode", "errmsg", "error", "errorcode", "errormessage", "errors"}
    | {"issuccess", "jsonrpc", "message", "msg", "ok", "reason", "requestid", "result", "status", "statuscode"}
    | {"acknowledged", "succeeded", "success", "time", "took", "traceid", "warning", "warnings"}
)
"""Fields that are about the request, and not about a record."""

_FLAGS = ("ok", "success", "succeeded", "issuccess")
_XML_FAULT = re.compile(
    rb"\s*(?:<\?xml[^>]*>\s*)?(?:<Error[ >]|<methodResponse>\s*<fault>|<\w+>\s*<[sS]uccess>false<)"
    rb"|.*?Body>\s*<(?:\w+:)?Fault\b",
    re.S,
)


class Sign(Enum):
    """What a reply shows. Where it says nothing either way, there is no sign."""

    WRITTEN = auto()
    NOTHING = auto()
    DOUBT = auto()
    """It hints that nothing was written, and doesn't prove it."""


@dataclass
class Reply:
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    """Looked up by names in lower case."""
    body: bytes = b""
    """Decompressed, and cut off if it is large."""

    @cached_property
    def document(self) -> Any:
        return bodies.json_in(self.body)

    @property
    def is_xml_fault(self) -> bool:
        return self.document is None and bool(_XML_FAULT.match(self.body[:4096]))


def flag_in(fields: dict[str, Any]) -> bool | None:
    """The value of `ok`, `success` or the like."""
    flags = (fields[flag] for flag in _FLAGS if fields.get(flag) in (True, False, "true", "false"))
    return next((flag in (True, "true") for flag in flags), None)


def has_text(fields: dict[str, Any]) -> bool:
    """Whether it holds text that is no remark, as a record does."""
    return any(value and isinstance(value, str) for key, value in fields.items() if key not in REMARKS)
