"""Requests that look like writes and are no work: logins, cursors and dry runs."""

import re
from typing import Any

from effectspan.observers.http.intent import operation_of
from effectspan.observers.http.request import Request
from effectspan.observers.verbs import words_of

_LOGIN = re.compile(r"(?:user|client|auth)?(?:log(?:in|on|out|off)|authenticate)(?:with\w+)?|signout|refreshtoken")
# These are logins only if they hand in a credential.
_SESSION = re.compile(
    r"(?:create|get|new)?(?:auth|access|api)?(?:auth|sessions?|tokens?|jwt|refresh)(?:auth|create)?|signin(?:with\w+)?"
)
_CREDENTIAL = re.compile(rb"""(?:password|passwd|secret|api_?key|refresh(?:_?token)?|assertion)\\?["']?\s*[:=]""", re.I)
_SEARCH_CURSOR = re.compile(r"/(?:_search/(?:scroll|point_in_time)|_pit|_sql/close|_refresh)(?:/|$)")
_CURSOR = re.compile(r"/(?:cursors?|scroll|_async_search)(?:/[^/]+)?/?$")
_DRY_RUNS = ("dryrun", "validateonly", "checkonly")


def is_housekeeping(request: Request) -> bool:
    path = request.parts.path
    closes_a_cursor = request.method == "DELETE" and _CURSOR.search(path)
    return bool(closes_a_cursor or _SEARCH_CURSOR.search(path)) or _is_a_login(request)


def is_dry_run(request: Request) -> bool:
    """In the body of a PUT or a PATCH, `dry_run` may be a setting that is being stored, so that proves nothing."""
    headers = {
        name: request.headers.get(header) for name, header in (("dryrun", "x-dry-run"), ("checkonly", "dry-run"))
    }
    in_body = request.method == "POST" and says_dry_run(request.fields)
    return in_body or says_dry_run(request.parameters) or says_dry_run(headers)


def says_dry_run(fields: dict[str, Any]) -> bool:
    return any(str(fields.get(name)).lower() in ("true", "1", "yes", "all", "['all']") for name in _DRY_RUNS)


def _is_a_login(request: Request) -> bool:
    """Or a logout. One on a record's route, such as /users/7/logout, is done to someone else, and is work."""
    if request.method not in ("POST", "DELETE") or request.acts_on_a_record:
        return False
    name = "".join(words_of(operation_of(request)))
    if request.method == "DELETE":
        return name in ("session", "logout", "signout")
    return bool(_LOGIN.fullmatch(name) or (_SESSION.fullmatch(name) and _CREDENTIAL.search(request.body)))
