"""What a POST says that it asks for: by its route, the procedure that it calls, or the statement that it holds."""

import re
from collections.abc import Iterator
from typing import Any

from effectspan.observers.http import graphql
from effectspan.observers.http.bodies import fields_of
from effectspan.observers.http.request import Request
from effectspan.observers.verbs import COMPUTING, Action, action_of, action_of_statements, is_a_statement, verb_of

_PROCEDURE_HEADERS = ("x-amz-target", "soapaction")
_PROCEDURE_FIELDS = ("action", "operation", "op", "cmd")
_XML_PROCEDURE = re.compile(rb"<methodName>([\w.]+)<")
_STATEMENT_FIELDS = ("sql", "query", "q", "statement", "stmt", "update")


def operation_of(request: Request) -> str:
    """Its name, without a namespace: `postMessage` for a POST to /api/chat.postMessage."""
    given = request.parameters | request.fields
    xml = _XML_PROCEDURE.search(request.body[:1024])
    names = [
        graphql.mutation_in(request),
        (given.get("operationname") or "graphql") if "extensions" in given else None,  # The server has its text.
        *(request.headers.get(name) for name in _PROCEDURE_HEADERS),
        given.get("method") if "params" in given or "jsonrpc" in given or "method" in request.parameters else None,
        xml and xml[1].decode(),
    ]
    route = request.segments[-1] if request.segments else ""
    # On a route that names a collection or an operation, a field called `action` is data.
    if not (is_plural(route) or action_of(route)):
        names += map(given.get, _PROCEDURE_FIELDS)
    name = next((name for name in names if name and isinstance(name, str)), route)
    return re.split(r"[./:#]", name.strip('"').removesuffix("()"))[-1]


def asked_by(request: Request) -> Action | None:
    if graphql.mutation_in(request):
        return Action.WRITE
    name, texts = operation_of(request), list(_texts(request))
    action, verb, statements = action_of(name), verb_of(name), list(filter(is_a_statement, texts))
    if statements and action is not Action.WRITE:
        return action_of_statements(statements)
    # A route called `query` takes writes too, in languages that we don't know.
    if verb == "query" and any(texts) and action_of_statements(texts) is not Action.READ:
        return None
    return None if verb in COMPUTING and request.acts_on_a_record else action


def holds_a_statement(request: Request) -> bool:
    """Whether it holds SQL or the like, which may write whatever its route is called."""
    return any(map(is_a_statement, _texts(request)))


def is_plural(segment: str) -> bool:
    """Whether it reads like the name of a collection, such as `refunds`."""
    return bool(re.fullmatch(r"[A-Za-z_-]+[a-rtv-z]s", segment)) and not segment.endswith("is")


def _texts(request: Request) -> Iterator[str]:
    if request.document is None and not request.fields:
        yield request.body[:4096].decode(errors="replace")
    lists: list[Any] = [request.document, *request.fields.values()]
    entries = [fields_of(each) for value in lists if isinstance(value, list) for each in value[:100]]
    for fields in (request.parameters, request.fields, *entries):
        yield from (text for name in _STATEMENT_FIELDS if isinstance(text := fields.get(name), str))
