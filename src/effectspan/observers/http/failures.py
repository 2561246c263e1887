"""Whether a 2xx reply says that nothing was done: by a refusal, a count of zero, or a batch in which all failed.

A body says so with `"ok": false`, a `status` such as "error" or 409, a non-empty `errors`, a count of 0 or a SOAP
fault, also one level down. A document with an `id` is taken for the record itself, and what only repeats the request is
no failure, so an order whose status was set to "rejected" counts. A mere hint, such as `[]` after a DELETE, is a gap.
"""

import re
from collections.abc import Iterable
from typing import Any

from effectspan.context.forks import cached_property
from effectspan.observers.http.bodies import fields_of
from effectspan.observers.http.counts import by_counts
from effectspan.observers.http.intent import operation_of
from effectspan.observers.http.reply import ENVELOPES, REMARKS, Reply, Sign, flag_in, has_text
from effectspan.observers.http.request import Request
from effectspan.observers.verbs import words_of

_MAX_DEPTH = 4
_ERRORS = ("error", "errors", "errcode", "errorcode", "errormessage", "errormessages", "iserror")
_FAILED_ENTRIES = re.compile(r"\w*(?:errors|failures)|(?:failed|rejected|unprocessed|unsuccessful)\w*")
_BATCHES = frozenset({*ENVELOPES, "entries", "items", "messages", "records", "responses", "results"})
_SUMMARIES = frozenset({"meta", "stats", "summary", "updates"})
_FAILED_STATUSES = ("error", "fail", "failed", "failure", "rejected", "denied")
_IDLE_STATUSES = ("noop", "nochange", "notmodified", "unchanged", "notfound")
_PENDING = ("accepted", "enqueued", "in_progress", "pending", "processing", "queued", "running", "scheduled", "started")
_VERBS = {"failed": "fail", "rejected": "reject", "denied": "deny"}
_ERROR_CODE = re.compile(r"[45]\d\d")
_POSITIONS = frozenset({"index", "row", "line", "position"})
_NAMES = frozenset({"id", "_id", "key", "uuid"})
_ABOUT_AN_ENTRY = REMARKS | _POSITIONS | _NAMES | {"body", "headers"}
_DAV_STATUS = re.compile(rb"status>\s*HTTP/[\d.]+ (\d)")


def stated_in(reply: Reply, request: Request) -> Sign | None:
    """What the reply itself says of the write, if anything."""
    if reply.is_xml_fault or reply.document is False or reply.headers.get("content-range") == "*/0":
        return Sign.NOTHING
    if reply.status == 207 and (classes := _DAV_STATUS.findall(reply.body)):
        return Sign.WRITTEN if b"2" in classes else Sign.NOTHING
    if reply.document == []:
        if "return=representation" in request.headers.get("prefer", ""):  # It lists the rows that were written.
            return Sign.NOTHING
        # It may also list what is left, as after the last label is removed.
        return Sign.DOUBT if request.method != "PUT" else None
    return _Reading(request, is_deferred=reply.status == 202).of(reply.document)


class _Reading:
    """Reads a reply's document in the light of what was sent."""

    def __init__(self, request: Request, *, is_deferred: bool) -> None:
        self._request = request
        self._is_deferred = is_deferred
        self._sent = fields_of(request.document)

    @cached_property
    def _operation(self) -> str:
        return "".join(words_of(operation_of(self._request)))

    def of(self, document: Any, depth: int = 0, *, is_entry: bool = False) -> Sign | None:
        if depth > _MAX_DEPTH:
            return None
        if isinstance(document, list):
            return _together(self.of(each, depth + 1, is_entry=True) for each in document)
        fields = fields_of(document)
        # It is the record itself, such as a job whose status is "failed". A batch's entries also name their records.
        is_record = bool(fields.get("id")) and not fields.keys() & {"jsonrpc", "errors"}
        is_record &= not (is_entry and fields.keys() <= _ABOUT_AN_ENTRY)
        news = {key: value for key, value in fields.items() if key == "id" or self._sent.get(key, ...) != value}
        self._is_deferred |= any(str(fields.get(key)).lower() in _PENDING for key in ("status", "state"))
        if counted := self._counted(news):
            return counted
        if isinstance(fields.get("data"), dict) and fields.keys() <= {"data", "errors", "extensions"}:
            return self._graphql(fields["data"], bool(fields.get("errors")), depth)
        if is_record:
            return Sign.NOTHING if flag_in(news) is False and (is_entry or not depth) else None
        return self._report(news, depth, is_entry)

    def _counted(self, fields: dict[str, Any]) -> Sign | None:
        """Work that has only been queued has counts of zero too."""
        counted = by_counts(fields, self._request.method)
        return None if counted is Sign.NOTHING and self._is_deferred else counted

    def _report(self, fields: dict[str, Any], depth: int, is_entry: bool) -> Sign | None:
        succeeded = flag_in(fields)
        failures = [value for key, value in fields.items() if _FAILED_ENTRIES.fullmatch(key) and value]
        is_refused = succeeded is False or (succeeded is None and (_has_error(fields) or self._has_failed(fields)))
        if failures and (partial := self._beside_failures(fields, failures, depth)):
            return partial
        if is_refused:
            may_be_a_record = depth and succeeded is None and not is_entry and has_text(fields)
            return Sign.DOUBT if may_be_a_record else Sign.NOTHING
        inside = self._inside(fields, depth, is_entry)
        is_hinted = (failures and not succeeded) or any(fields.get(key) is False for key in ENVELOPES)
        return inside or (Sign.DOUBT if is_hinted and not has_text(fields) else None)

    def _beside_failures(self, fields: dict[str, Any], failures: list[Any], depth: int) -> Sign | None:
        """What became of the rest of a batch, in a reply that lists or counts failed entries."""
        others = (value for key, value in fields.items() if key not in REMARKS and not _FAILED_ENTRIES.fullmatch(key))
        entries = [each for value in others if isinstance(value, list) for each in value if isinstance(each, dict)]
        kept = [each for each in entries if self.of(each, depth + 1, is_entry=True) is not Sign.NOTHING]
        if any(map(_names_a_record, kept)) or (type(done := fields.get("success")) is int and done > 0):
            return Sign.WRITTEN
        if entries:
            return Sign.DOUBT if kept else Sign.NOTHING
        failed = max(len(each) if isinstance(each, list) else each if type(each) is int else 0 for each in failures)
        if not (failed and (size := _batch_size(self._request.document))):
            return None
        if failed >= size:
            return Sign.NOTHING
        listed = [each for value in failures if isinstance(value, list) for each in value]
        are_about_entries = all(fields_of(each).keys() & (_POSITIONS | _NAMES) for each in listed)
        return Sign.WRITTEN if are_about_entries and flag_in(fields) is not False else Sign.DOUBT

    def _inside(self, fields: dict[str, Any], depth: int, is_entry: bool) -> Sign | None:
        """One level down: in an envelope, under the operation's name, or in a batch's entries."""
        payload = {key: value for key, value in fields.items() if value and isinstance(value, dict | list)}
        signs: list[Sign | None] = []
        for key, value in payload.items():
            is_the_answer = key in _BATCHES or key.removesuffix("response").removesuffix("result") == self._operation
            if key in _SUMMARIES:
                signs += filter(None, [self._counted(fields_of(value))])
            elif is_the_answer or (is_entry and len(fields) == 1):
                signs.append(self.of(value, depth + 1, is_entry=is_entry))
            elif fields.keys() - REMARKS == {key} and self.of(value, depth + 1) is Sign.NOTHING:
                signs.append(Sign.DOUBT)  # It may be a record that has no id.
        return _together(signs)

    def _graphql(self, data: dict[str, Any], has_errors: bool, depth: int) -> Sign | None:
        """With `errors`, it takes one mutation that gave a result for anything to have been done."""
        if not data:
            return Sign.NOTHING if has_errors else None
        if (whole := self.of(data, depth + 1)) in (Sign.WRITTEN, Sign.NOTHING):
            return whole
        signs = (
            Sign.NOTHING
            if fields_of(result).get("usererrors") or (has_errors and is_hollow(result))
            else self.of(result, depth + 1)
            for result in data.values()
        )
        return _together(signs) or whole

    def _has_failed(self, fields: dict[str, Any]) -> bool:
        words = [value.lower() for key in ("status", "result") if isinstance(value := fields.get(key), str)]
        code = fields.keys() & {"message", "msg"} and fields.get("code")
        return (
            any(word in _FAILED_STATUSES and not _asks_for(word, self._request) for word in words)
            or any("".join(words_of(word)) in _IDLE_STATUSES for word in words)
            or any(_ERROR_CODE.fullmatch(str(each)) for each in (fields.get("status"), fields.get("statuscode"), code))
        )


def is_hollow(result: Any) -> bool:
    return result is None or (isinstance(result, dict) and all(value is None for value in result.values()))


def _together(signs: Iterable[Sign | None]) -> Sign | None:
    """It takes every part to say that nothing was written, and one to say that something was."""
    found = set(signs)
    if Sign.WRITTEN in found:
        return Sign.WRITTEN
    if not found or None in found:
        return None
    return Sign.DOUBT if Sign.DOUBT in found else Sign.NOTHING


def _has_error(fields: dict[str, Any]) -> bool:
    return any(fields.get(key) and fields[key] not in ("0", "false") for key in _ERRORS)


def _names_a_record(entry: dict[str, Any]) -> bool:
    """Also under the name of what was done to it, as in `{"index": {"_id": "7"}}`."""
    inner = next(iter(entry.values())) if len(entry) == 1 else None
    return any(fields.keys() & {*_NAMES, "status"} for fields in (fields_of(entry), fields_of(inner)))


def _batch_size(document: Any) -> int:
    lists = [document] if isinstance(document, list) else fields_of(document).values()
    return max(
        (len(each) for each in lists if isinstance(each, list) and each and isinstance(each[0], dict)), default=0
    )


def _asks_for(status: str, request: Request) -> bool:
    """Whether the request names it as a value, or as the verb of its route or its mutation."""
    text = f"{request.parts.path} {request.body.decode(errors='replace')}"
    is_a_value = re.search(rf'[:=]\s*\\?"?{status}\s*(?:[\\"&,)}}]|$)', text, re.IGNORECASE)
    return bool(is_a_value or (status in _VERBS and re.search(rf"[/{{](?:\s|\\n)*{_VERBS[status]}(?![a-z])", text)))
