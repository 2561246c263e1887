"""Whether a 2xx reply says that nothing was done."""

import re
from typing import Any

from effectspan.observers.http.bodies import json_in
from effectspan.observers.http.request import Request

_FLAGS = ("ok", "success", "succeeded", "issuccess")
_ERRORS = ("error", "errors", "errcode", "errorcode", "errormessage", "errormessages", "iserror")
_ENVELOPES = ("data", "result", "response")
_FAILED_STATUSES = ("error", "fail", "failed", "failure", "rejected", "denied")
_VERBS = {"failed": "fail", "rejected": "reject", "denied": "deny"}
_ERROR_CODE = re.compile(r"[45]\d\d")
_DONE = "(affected|updated|modified|deleted|inserted|upserted|created)"
_ROW_COUNT = re.compile(f"rows{_DONE}|{_DONE}(rows|count)")
_XML_FAULT = re.compile(
    rb"\s*(?:<\?xml[^>]*>\s*)?(?:<Error[ >]|<methodResponse>\s*<fault>)|.*?Body>\s*<(?:\w+:)?Fault\b", re.S
)


def reports_failure(body: bytes, request: Request) -> bool | None:
    """None if the body is neither JSON nor a fault in XML."""
    document = json_in(body)
    if document is None:
        return True if _XML_FAULT.match(body[:4096]) else None
    if isinstance(document, list):  # a batch
        return bool(document) and all(_is_failure(each, request) for each in document)
    return document is False or _is_failure(document, request)


def _is_failure(document: Any, request: Request) -> bool:
    fields, sent = _fields(document), _fields(request.document)
    # It is the record itself, such as a job whose status is "failed".
    is_record = bool(fields.get("id")) and not fields.keys() & {"jsonrpc", "errors"}
    fields = {key: value for key, value in fields.items() if key not in sent or sent[key] != value}
    counts = [value for key, value in fields.items() if _ROW_COUNT.fullmatch(key)]
    if counts and not is_record and all(count == 0 for count in counts):
        return True
    if (succeeded := _flag(fields)) is not None:
        return not succeeded
    if isinstance(data := fields.get("data"), dict) and fields.keys() <= {"data", "errors", "extensions"}:
        return _is_refused_inside(fields, request) or _is_graphql_failure(data, bool(fields.get("errors")), request)
    if isinstance(items := fields.get("items"), list) and fields.get("errors") is True:  # Elasticsearch's bulk reply
        return all(isinstance(item, dict) and any(map(_has_error, item.values())) for item in items)
    if is_record:
        return False
    return _has_error(fields) or _has_failed_status(fields, request) or _is_refused_inside(fields, request)


def _fields(document: Any) -> dict[str, Any]:
    """By names that are the same in snake case and in camel case."""
    items = document.items() if isinstance(document, dict) else ()
    return {key[:1].lower() + key[1:].lower().replace("_", ""): value for key, value in items}


def _flag(fields: dict[str, Any]) -> bool | None:
    flags = (fields[flag] for flag in _FLAGS if fields.get(flag) in (True, False, "true", "false"))
    return next((flag in (True, "true") for flag in flags), None)


def _has_error(document: Any) -> bool:
    fields = _fields(document)
    return any(fields.get(key) and fields[key] not in ("0", "false") for key in _ERRORS)


def _has_failed_status(fields: dict[str, Any], request: Request) -> bool:
    words = [str(fields.get(key)).lower() for key in ("status", "result")]
    codes = [fields.get("status"), fields.get("statuscode"), fields.keys() & {"message", "msg"} and fields.get("code")]
    return (
        any(word in _FAILED_STATUSES and not _asks_for(word, request) for word in words)
        or any(_ERROR_CODE.fullmatch(str(code)) for code in codes)
        or fields.get("result") == "noop"
    )


def _asks_for(status: str, request: Request) -> bool:
    """Whether the request names it as a value, or as the verb of its route or its mutation."""
    text = f"{request.parts.path} {request.body.decode(errors='replace')}"
    is_a_value = re.search(rf'[:=]\s*\\?"?{status}\s*(?:[\\"&,)}}]|$)', text, re.IGNORECASE)
    return bool(is_a_value or (status in _VERBS and re.search(rf"[/{{](?:\s|\\n)*{_VERBS[status]}(?![a-z])", text)))


def _is_refused_inside(fields: dict[str, Any], request: Request) -> bool:
    inner = (_fields(fields.get(key)) for key in _ENVELOPES)
    sent = _flag(_fields(request.document))
    return sent is not False and any(_flag(each) is False and not each.get("id") for each in inner)


def _is_graphql_failure(data: dict[str, Any], has_errors: bool, request: Request) -> bool:
    """With `errors`, it takes one mutation that gave a result for anything to have been done."""
    if not data:
        return has_errors
    return all(_is_refusal(result, request) or (has_errors and _is_hollow(result)) for result in data.values())


def _is_hollow(result: Any) -> bool:
    return result is None or (isinstance(result, dict) and all(value is None for value in result.values()))


def _is_refusal(result: Any, request: Request) -> bool:
    return bool(_fields(result).get("usererrors")) or _is_failure(result, request)
