"""What a request is for, as far as that can be told before its reply."""

import re
from enum import Enum, auto

from effectspan.context.operations import Operation
from effectspan.model.access import ToolAccess
from effectspan.observers.http import graphql
from effectspan.observers.http.housekeeping import is_dry_run, is_housekeeping
from effectspan.observers.http.plumbing import generates_media, is_plumbing
from effectspan.observers.http.request import Request

_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "TRACE", "CONNECT", "QUERY", "SEARCH", "PROPFIND", "REPORT"})
_WRITE_METHODS = frozenset({"PUT", "PATCH", "DELETE"})
_MCP_METHODS = re.compile(r"initialize|ping|(tools|resources|prompts|notifications|completion|logging|server|tasks)/.+")


class Purpose(Enum):
    NO_WORK = auto()
    WRITE = auto()
    LIKELY_WRITE = auto()
    """A write tool's POST. The tool may also search before it writes."""
    UNCLEAR = auto()
    """Searches are POSTs too, so it takes the reply to tell."""
    REMOTE_TOOL = auto()
    """Its reply is a tool's return value, which is never evidence."""


def purpose_of(request: Request, call: Operation) -> Purpose:
    declared = [route for route in call.write_routes if request.is_on(route)]
    if is_dry_run(request) or graphql.is_query(request):
        return Purpose.NO_WORK
    if any(route.spells_out_path and route.method for route in declared):
        return Purpose.WRITE
    if request.method in _SAFE_METHODS:
        return Purpose.WRITE if any(route.method for route in declared) else Purpose.NO_WORK
    is_declared_a_read = any(map(request.is_on, call.read_routes))
    if generates_media(request) and not (is_declared_a_read or call.only_reads):
        return Purpose.WRITE
    if is_declared_a_read or is_plumbing(request) or is_housekeeping(request):
        return Purpose.NO_WORK
    if purpose := _mcp_purpose(request):
        return purpose
    if declared or request.method in _WRITE_METHODS:
        return Purpose.WRITE
    return Purpose.LIKELY_WRITE if call.access is ToolAccess.WRITE else Purpose.UNCLEAR


def _mcp_purpose(request: Request) -> Purpose | None:
    message = request.document
    method = str(message.get("method")) if isinstance(message, dict) and "jsonrpc" in message else ""
    if method == "tools/call":
        return Purpose.REMOTE_TOOL
    return Purpose.NO_WORK if _MCP_METHODS.fullmatch(method) or "mcp-session-id" in request.headers else None
