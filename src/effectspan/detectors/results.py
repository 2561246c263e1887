"""Whether what a tool returned tells the model that it failed, as many tools do in place of raising."""

import re
from itertools import islice

_FAILED = re.compile(
    r"(?i)\W*(?:\w*(?:error|exception)|failure|traceback|timeout|unable|could ?n[o']t)\b"
    r"|\W*(?:[\w.]+ ){0,3}(?<!no )(?:error|exception)(?::| occurred)"
    r"|\W*(?:[a-z_.]+ ){0,3}(?:failed|timed out|went wrong|denied|blocked|not (?:executed|allowed|permitted))\b"
    r"|\W*\{[^{]*?(?:\"(?:ok|success)\": ?false|\"error\": ?(?:\"\w|\{)|\"status\": ?\"(?:error|fail))"
)
_READ_LENGTH = 200
_FLAGS = ("ok", "success")
_ERRORS = ("error", "isError", "is_error")
_WRAPPERS = ("status", "content", "text", "result", "output", "tool_result")


def reports_failure(result: object, depth: int = 4) -> bool:
    """Reads the start of a text, or the usual fields of a dictionary or a model. No code of the host's runs."""
    kind = type(result)
    if kind is str:
        return _FAILED.match(str(result)[:_READ_LENGTH]) is not None
    if depth and kind in (list, tuple) and isinstance(result, list | tuple):
        return any(reports_failure(each, depth - 1) for each in islice(result, 1))
    fields = vars(result) if hasattr(kind, "__pydantic_fields__") else result
    if not (depth and issubclass(type(fields), dict) and isinstance(fields, dict)):
        return False
    errors = (dict.get(fields, name) for name in _ERRORS)
    return (
        any(dict.get(fields, name) is False for name in _FLAGS)
        or any(error for error in errors if type(error) in (str, bool, dict))
        or any(reports_failure(dict.get(fields, name), depth - 1) for name in _WRAPPERS)
    )
