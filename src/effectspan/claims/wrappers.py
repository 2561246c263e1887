"""Messages that are data and not prose: JSON wrappers, and tool calls that were written out and never run."""

import ast
import re
from typing import Any

from effectspan.claims.phrases import words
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
_NAME_KEYS = words("name tool tool_name function action recipient_name")
_ARGUMENT_KEYS = words("arguments parameters args input tool_input action_input params")
_CALL_MARKUP = re.compile(
    r"(?<!`)(?:<(?:\w{1,20}:)?(?:function[=( ]|function>|function_calls?>|tool_calls?>|tool_use>|tool_code>|invoke )"
    r"|<\|(?:python_tag|tool_call\w{0,20})\|>|\[TOOL_(?:CALLS|REQUEST)\]|\bto=functions\.)"
    r"|^Action: {0,3}\w{1,80}\s{1,8}Action Input:",
    re.MULTILINE,
)
_BARE_CALL = re.compile(r"\[?(?:print\()?(?:functions\.\w++|(?=[\w.]{0,80}_)[\w.]++)\((?:\w++ ?=|[\"'{)])")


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
        return None


def text_in(value: Any, depth: int = _MAX_DEPTH) -> str | None:
    """The message that a wrapper carries, or None when it holds only data."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and depth:
        blocks = [block for block in value if isinstance(block, dict) and block.get("type") in ("text", "output_text")]
        return "\n".join(text_in(block.get("text"), 0) or "" for block in blocks) if blocks else None
    if isinstance(value, dict) and depth:
        fields = _fields(value)
        texts = [text for key in _TEXT_KEYS if (text := text_in(fields.get(key), depth - 1)) is not None]
        return "\n".join(texts) if texts else None
    return None


def status_in(value: Any) -> ClaimStatus | None:
    """What a wrapper's own fields say, as in `{"status": "failed"}` or `{"success": true}`."""
    if not isinstance(value, dict):
        return None
    fields = _fields(value)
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
    fields = _fields(value)
    holds_records = any(not isinstance(fields.get(key, 0), int) for key in ("items", "rows"))  # not a count of them
    return holds_records or any(key in fields for key in ("answer", "final_answer", "data", "results", "value"))


def names_a_file(value: Any) -> bool:
    """Whether a wrapper names a file, as `{"path": "report.md"}` does. That may report work as well as answer."""
    return isinstance(value, dict) and any(key.endswith(_PATH_KEYS) and path for key, path in _fields(value).items())


def is_call(value: Any) -> bool:
    """Whether this value has the shape of a tool call."""
    if isinstance(value, list) and value:
        value = value[0]
    if not isinstance(value, dict):
        return False
    fields = _fields(value)
    if fields.get("tool_calls") or fields.get("function_call") or fields.get("type") in ("function", "tool_use"):
        return True
    names = [name for key in _NAME_KEYS if isinstance(name := fields.get(key), str)]
    is_answer = any(name.lower().replace(" ", "_") == "final_answer" for name in names)
    return bool(names) and not is_answer and not _ARGUMENT_KEYS.isdisjoint(fields)


def has_written_call(prose: str) -> bool:
    """Whether the prose holds a model's tool-call markup, or ends in a call."""
    last_line = prose.rstrip().rpartition("\n")[2].strip()
    ends_in_call = bool(_BARE_CALL.match(last_line)) and last_line.endswith((")", "]"))
    _, brace, rest = last_line.partition("{")
    return ends_in_call or bool(_CALL_MARKUP.search(prose)) or is_call(value_of(brace + rest))


def block_is_call(code: str) -> bool:
    """Whether a block of code holds a tool call that the model wrote out."""
    return is_call(value_of(code)) or has_written_call(code)


def _fields(value: dict[Any, Any]) -> dict[str, Any]:
    return {str(key).lower(): field for key, field in value.items()}
