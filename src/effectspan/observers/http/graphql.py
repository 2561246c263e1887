"""Tells GraphQL's queries from its mutations. Both are POSTs to one route."""

import re
from typing import Any

from effectspan.observers.http.request import Request

_NOISE = re.compile(r'""".*?(?:"""|\Z)|"(?:\\.|[^"\\])*"?|#[^\n]*', re.DOTALL)
_START = re.compile(r"\s*(?:\{\s*[A-Za-z_.]|(?:query|mutation|subscription|fragment)\b[^{]*\{)")
_MUTATION = re.compile(r"(?:^|\})\s*mutation\b\s*(\w*)")
_FIRST_FIELD = re.compile(r"(?:^|\})\s*mutation\b[^{]*\{\s*(?:\w+\s*:\s*)?(\w+)")


def is_query(request: Request) -> bool:
    operations = request.document if isinstance(request.document, list) else [request.document]
    return bool(operations) and all(map(_only_queries, operations))


def _only_queries(operation: Any) -> bool:
    if not isinstance(operation, dict) or not isinstance(operation.get("query"), str):
        return False
    source = _NOISE.sub(" ", operation["query"])
    mutations, chosen = _MUTATION.findall(source), operation.get("operationName")
    return bool(_START.match(source)) and (chosen not in mutations if chosen else not mutations)


def mutation_in(request: Request) -> str:
    """The name of the first field that it mutates, such as `closeIssue`. Empty if it is no mutation."""
    source = request.fields.get("query")
    found = _FIRST_FIELD.search(_NOISE.sub(" ", source)) if isinstance(source, str) else None
    return found[1] if found else ""
