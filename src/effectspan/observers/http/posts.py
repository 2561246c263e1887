"""Tells a POST that wrote from one that read. It takes both the request and its reply to show either."""

import re
from typing import Any

import orjson

from effectspan.observers.http import bodies, graphql
from effectspan.observers.http.bodies import fields_of
from effectspan.observers.http.failures import is_hollow
from effectspan.observers.http.intent import asked_by, holds_a_statement, is_plural, operation_of
from effectspan.observers.http.reply import ENVELOPES, REMARKS, Reply, flag_in
from effectspan.observers.http.request import Request
from effectspan.observers.verbs import Action, action_of, words_of

_IDS = ("id", "_id", "gid", "sid", "uid", "uuid", "ts", "messageid")
_RESULTS = frozenset(
    {*ENVELOPES, "docs", "documents", "hits", "items", "matches", "records", "results", "rows", "value", "values"}
)
_SEARCH_TERMS = frozenset(
    {"q", "query", "queries", "search", "filter", "filters", "where", "vector", "keywords", "jql"}
)
_PAGING = frozenset({"limit", "offset", "page", "pagesize", "perpage", "size", "cursor", "sort", "topk", "maxresults"})
_DONE = frozenset(
    {"ok", "success", "successful", "succeeded", "accepted", "created", "updated", "deleted", "saved", "sent", "queued"}
)
# What takes these also answers "ok", and an agent's own reports are not its work.
_REPORTS = frozenset(
    {"analytics", "audit", "beacon", "collect", "event", "events", "health", "heartbeat", "ingest", "log", "logs"}
    | {"alive", "keepalive", "metrics", "ping", "spans", "stats", "telemetry", "traces", "track", "usage"}
)
_QUESTIONS = frozenset({"auth", "authorize", "can", "check", "is", "status", "test", "verify"})


def shows_a_read(request: Request, reply: Reply) -> bool:
    """It asked for something, and got data: not a bare acknowledgement, and not a new record."""
    action, document = asked_by(request), _answer(reply)
    if action is Action.WRITE or "location" in reply.headers:
        return False
    fields = fields_of(document)
    has_results = isinstance(document, list) or any(isinstance(fields.get(key), list | dict) for key in _RESULTS)
    if _has_new_id(fields, request) and not has_results:
        return False
    if action is Action.READ:
        if document is None:
            return len(reply.body) > bodies.MAX_BYTES or (holds_a_statement(request) and not _acknowledges(reply))
        is_about_a_record = any(_has_new_id(fields_of(fields.get(key)), request) for key in _own_names(request))
        return not (_acknowledges(reply) or is_about_a_record or _may_have_added(request, reply))
    is_a_listing = isinstance(document, list) or any(
        _lists(value) for key, value in fields.items() if key not in REMARKS
    )
    return is_a_listing and _seeks(request) and not holds_a_statement(request)


def shows_a_write(request: Request, reply: Reply) -> bool:
    """It named a write and was confirmed, added to a collection and got an id, or handed something in and got `ok`."""
    action, document, name = asked_by(request), _answer(reply), operation_of(request)
    fields = fields_of(document)
    if graphql.mutation_in(request):
        return not all(map(is_hollow, fields_of(fields.get("data")).values()))
    is_located = "location" in reply.headers
    has_receipt = is_located or any(_has_new_id(each, request) for each in _records(document))
    if action is Action.WRITE:
        is_confirmed = flag_in(fields) or _says_done(fields) or any(key in fields for key in _IDS)
        return bool(is_confirmed or has_receipt or _acknowledges(reply) or type(document) is int)
    words = words_of(name)
    if action or not request.body or holds_a_statement(request) or _seeks(request) or _is_no_deed(words):
        return False
    updates_a_record = request.segments[1:] and is_plural(request.segments[-2]) and _is_named(fields, request)
    is_said_plainly = _acknowledges(reply) and reply.body.strip() != b"{}"
    return bool((is_plural(name) and has_receipt) or updates_a_record or is_said_plainly)


def _answer(reply: Reply) -> Any:
    """The document, or in JSON-RPC its result, since the `id` beside that is the request's."""
    document = reply.document
    return document.get("result") if isinstance(document, dict) and "jsonrpc" in document else document


def _acknowledges(reply: Reply) -> bool:
    """Whether it holds no data, which the reply to a read would."""
    document = _answer(reply)
    if not isinstance(document, dict):
        return document is True or reply.body[:64].strip(b'" \r\n.').decode(errors="replace").lower() in {"", *_DONE}
    fields = fields_of(document)
    is_bare = fields.keys() <= REMARKS and not any(isinstance(value, dict | list) for value in fields.values())
    return is_bare and bool(not fields or flag_in(fields) or _says_done(fields) or fields.get("acknowledged"))


def _says_done(fields: dict[str, Any]) -> bool:
    return any(str(fields.get(key)).lower() in _DONE for key in ("status", "result", "message", "msg", "errmsg"))


def _records(document: Any) -> list[dict[str, Any]]:
    """The document itself, and the one object that it wraps, if it does."""
    fields = fields_of(document)
    inner = [value for key, value in fields.items() if key in ENVELOPES or fields.keys() - REMARKS == {key}]
    return [fields, *map(fields_of, inner)]


def _own_names(request: Request) -> list[str]:
    """Under which a new saved search or list would come back."""
    words = words_of(operation_of(request))
    return ["".join(words), "data"] if words[-1:] in (["list"], ["search"], ["query"], ["filter"], ["scan"]) else []


def _may_have_added(request: Request, reply: Reply) -> bool:
    """Whether it went to a list, such as /shopping-list, and what it sent is in the list that came back."""
    route = request.segments[-1] if request.segments else ""
    is_a_list = "." not in route and words_of(route)[-1:] in (["list"], ["history"], ["replies"], ["info"])
    sent = (value for key, value in request.fields.items() if key not in _SEARCH_TERMS | _PAGING)
    return is_a_list and any(orjson.dumps(value) in reply.body for value in sent if value and isinstance(value, str))


def _has_new_id(fields: dict[str, Any], request: Request) -> bool:
    ids = [str(value) for key in _IDS if (value := fields.get(key)) and isinstance(value, str | int)]
    sent = {*request.segments, *map(str, request.fields.values()), *request.parameters.values()}
    return any(each not in sent for each in ids)


def _is_named(fields: dict[str, Any], request: Request) -> bool:
    return any(str(fields.get(key)) == request.segments[-1] for key in _IDS)


def _lists(value: Any) -> bool:
    return isinstance(value, list) or any(isinstance(fields_of(value).get(key), list) for key in _RESULTS)


def _seeks(request: Request) -> bool:
    """Whether it reads like a search, though its own name is no verb: /search/issues, or a body with a `query`."""
    sent = request.fields.keys()
    name = operation_of(request)
    if sent and sent <= _SEARCH_TERMS | _PAGING:
        return True
    is_searching = any(action_of(each) is Action.READ for each in request.segments[-2:-1] if each != "list")
    return name == "queries" or (bool(sent & _SEARCH_TERMS) and (is_searching or not is_plural(name)))


def _is_no_deed(words: list[str]) -> bool:
    """Whether its name is that of a report, a question, or a collection of searches."""
    singular = re.sub(r"(?<=ch)es$|s$", "", words[-1]) if words else ""
    return not (_REPORTS | _QUESTIONS).isdisjoint(words) or action_of(singular) is Action.READ
