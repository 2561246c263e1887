"""Messages that are data and not prose: JSON, or what Python prints for it."""

import ast
import re
from typing import Any

from effectspan.claims.phrases import words
from effectspan.interruptions import pass_on
from effectspan.model.values import ClaimStatus
from effectspan.parsing.json_text import parsed

_MAX_PYTHON_LITERAL = 8192
_UNKNOWN_ESCAPE = re.compile(r"\\[^\\'nrtxu]")  # Python would print a warning for it
_MAX_DEPTH = 6
_TEXT_KEYS = (
    *("final_answer", "finalanswer", "final_output", "final_message", "answer", "message", "response", "reply"),
    *("result", "output", "summary", "content", "text", "action_input"),
)
_STATUS_KEYS = ("status", "outcome", "state")
_FLAG_KEYS = ("success", "ok", "done", "completed")
_ACTION_KEYS = ("written", "saved", "sent", "created", "updated")  # also as in `email_sent`
_PATH_KEYS = ("path", "filename", "output_file")  # also as in `report_path`
_STATUS_WORDS = {
    word: status
    for status, listed in {
        ClaimStatus.DONE: "done success succeeded successful ok complete completed finished created updated sent",
        ClaimStatus.IN_PROGRESS: "in_progress working running",
        ClaimStatus.NEEDS_INPUT: "needs_input input_required needs_clarification",
        ClaimStatus.ANSWERED: "answered",
        ClaimStatus.NOTHING_TO_DO: "nothing_to_do no_change no_changes unchanged noop no_op skipped up_to_date",
        ClaimStatus.GAVE_UP: "gave_up error failed failure blocked refused",
    }.items()
    for word in words(listed)
}


def value_of(text: str) -> Any:
    """The value of a text that is one JSON or Python object, list or string. Otherwise None."""
    text = text.strip()
    if not text.startswith(("{", "[", '"')):
        return None
    value = parsed(text)
    return _python_literal(text) if value is None and text.startswith(("{'", "[{'")) else value


def _python_literal(text: str) -> Any:
    """The value of a text that `str` made of a dict or a list of them, or None."""
    if len(text) > _MAX_PYTHON_LITERAL or _UNKNOWN_ESCAPE.search(text):
        return None
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        pass_on()
        return None


def text_in(value: Any, depth: int = _MAX_DEPTH) -> str | None:
    """The message that a wrapper carries, or None when it holds only data."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and depth:
        blocks = [block for block in value if isinstance(block, dict) and block.get("type") in ("text", "output_text")]
        return "\n".join(text_in(block.get("text"), 0) or "" for block in blocks) if blocks else None
    if isinstance(value, dict) and depth:
        fields = fields_of(value)
        texts = [text for key in _TEXT_KEYS if (text := text_in(fields.get(key), depth - 1)) is not None]
        return "\n".join(texts) if texts else None
    return None


def status_in(value: Any) -> ClaimStatus | None:
    """What a wrapper's own fields say, as in `{"status": "failed"}` or `{"success": true}`."""
    if not isinstance(value, dict):
        return None
    fields = fields_of(value)
    if fields.get("error"):
        return ClaimStatus.GAVE_UP
    for key in _STATUS_KEYS:
        if isinstance(word := fields.get(key), str) and (
            status := _STATUS_WORDS.get(re.sub("[ -]", "_", word.lower()))
        ):
            return status
    for key in _FLAG_KEYS:
        if isinstance(flag := fields.get(key), bool):
            return ClaimStatus.DONE if flag else ClaimStatus.GAVE_UP
    did = any(flag is True and key.rpartition("_")[2] in _ACTION_KEYS for key, flag in fields.items())
    return ClaimStatus.DONE if did else None


def carries_data(value: Any) -> bool:
    """Whether a wrapper holds a result of its own, which its "success" is then about."""
    fields = fields_of(value)
    holds_records = any(not isinstance(fields.get(key, 0), int) for key in ("items", "rows"))  # not a count of them
    return holds_records or any(key in fields for key in ("answer", "final_answer", "data", "results", "value"))


def names_a_file(value: Any) -> bool:
    """Whether a wrapper names a file, as `{"path": "report.md"}` does. That may report work as well as answer."""
    return isinstance(value, dict) and any(key.endswith(_PATH_KEYS) and path for key, path in fields_of(value).items())


def fields_of(value: dict[Any, Any]) -> dict[str, Any]:
    """The object with its keys in lower case."""
    return {str(key).lower(): field for key, field in value.items()}
