"""What a request is for, as far as that can be told before its reply."""

import re
from enum import Enum, auto
from typing import Any

from effectspan.context.operations import Operation
from effectspan.model.access import ToolAccess
from effectspan.observers.http.plumbing import is_plumbing
from effectspan.observers.http.request import Request

_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "TRACE", "CONNECT", "QUERY", "SEARCH", "PROPFIND", "REPORT"})
_WRITE_METHODS = frozenset({"PUT", "PATCH", "DELETE"})
_MCP_METHODS = re.compile(r"initialize|ping|(tools|resources|prompts|notifications|completion|logging|server|tasks)/.+")
_GRAPHQL_NOISE = re.compile(r'""".*?(?:"""|\Z)|"(?:\\.|[^"\\])*"?|#[^\n]*', re.DOTALL)
_GRAPHQL_START = re.compile(r"\s*(?:\{\s*[A-Za-z_.]|(?:query|mutation|subscription|fragment)\b[^{]*\{)")
_MUTATION = re.compile(r"(?:^|\})\s*mutation\b\s*(\w*)")


class Purpose(Enum):
    NO_WORK = auto()
    WRITE = auto()
    UNCLEAR = auto()
    """Searches are POSTs too."""
    REMOTE_TOOL = auto()
    """Its reply is a tool's return value, which is never evidence."""


def purpose_of(request: Request, call: Operation) -> Purpose:
    declared = [route for route in call.write_routes if request.is_on(route)]
    if any(route.spells_out_path and route.method for route in declared) and not _is_graphql_query(request):
        return Purpose.WRITE
    if request.method in _SAFE_METHODS:
        return Purpose.WRITE if any(route.method for route in declared) else Purpose.NO_WORK
    if any(map(request.is_on, call.read_routes)) or is_plumbing(request) or _is_graphql_query(request):
        return Purpose.NO_WORK
    if purpose := _mcp_purpose(request):
        return purpose
    if declared or request.method in _WRITE_METHODS or call.access is ToolAccess.WRITE:
        return Purpose.WRITE
    return Purpose.UNCLEAR


def _mcp_purpose(request: Request) -> Purpose | None:
    message = request.document
    method = str(message.get("method")) if isinstance(message, dict) and "jsonrpc" in message else ""
    if method == "tools/call":
        return Purpose.REMOTE_TOOL
    return Purpose.NO_WORK if _MCP_METHODS.fullmatch(method) or "mcp-session-id" in request.header_names else None


def _is_graphql_query(request: Request) -> bool:
    operations = request.document if isinstance(request.document, list) else [request.document]
    return bool(operations) and all(map(_only_queries, operations))


def _only_queries(operation: Any) -> bool:
    if not isinstance(operation, dict) or not isinstance(operation.get("query"), str):
        return False
    source = _GRAPHQL_NOISE.sub(" ", operation["query"])
    mutations, chosen = _MUTATION.findall(source), operation.get("operationName")
    return bool(_GRAPHQL_START.match(source)) and (chosen not in mutations if chosen else not mutations)
