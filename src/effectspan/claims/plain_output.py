"""Tells an agent's final message from the logs and the progress lines around it."""

import re

from effectspan.claims.cleaning import fence_of
from effectspan.claims.ending import Ending
from effectspan.claims.wrappers import value_of
from effectspan.model.values import FinishReason
from effectspan.parsing.patterns import any_of

MAX_CHARACTERS = 256 * 1024
_LINE_START = 300  # how much of a line the patterns see
_MAX_TRAILING_LOGS = 20  # text that more logs than this follow was not the last word

_TIME = r"(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|CRITICAL|FATAL)"
_LOG_PREFIX = any_of(
    rf"^\[?{_TIME}\]?(?:[ |:-]{{1,4}}(?:[\w.]{{1,60}} - )?\[?(?i:{_LEVEL})\b {{0,8}}\]?)?[ |:-]{{1,8}}",
    rf"^{_LEVEL}(?::[\w.]{{1,80}}:|[ :|]{{1,8}})",
    rf"^\[(?i:{_LEVEL}|log|tool) {{0,8}}\][ :]{{0,8}}",
    r"^(?:time|ts|level)=",
)
_PROGRESS = any_of(
    r"\d%\||\[[#=>.\- ]{5,100}\] {0,3}\d|[█▉▓━]{3}.{0,100}\d(?:%|/\d)",
    r"^\[ {0,3}\d{1,9}(?:/\d{1,9}|%)\]",
    r"^(?i:step|turn|iteration|epoch) \d{1,9}(?:/| of )\d",
    r"^[\u2800-\u28ff]",  # a spinner
    r"^(?:[A-Z][a-z]{1,20}ing|Progress)\b.{0,200}\d(?:%|/\d{1,9})\)?$",
)
_ACTIVITY = re.compile(r"[A-Z][a-z]{1,20}ing\b.{0,200}(?:\.\.\.|…)(?: ?(?i:done|ok)\.?)?$")
_CLAUDE_LIMIT = re.compile(r"Error: (?:Reached max turns|Exceeded USD budget) \(")


def ending_in_text(text: str) -> Ending:
    """The ending in output that is plain text. Only Claude Code's line about a limit gives a finish reason."""
    message = _final_message(text[-MAX_CHARACTERS:].rstrip())
    if _CLAUDE_LIMIT.match(message):
        return Ending(None, FinishReason.LIMIT)
    return Ending(message or None)


def _final_message(text: str) -> str:
    """The last stretch of lines that holds no log. When there is none, the last log's own words."""
    message: list[str] = []
    last_log, logs_since, in_code = "", 0, False
    rows = text.split("\n")
    for number, row in enumerate(rows, 1):
        _, overwritten, line = row.rstrip().rpartition("\r")
        in_code ^= bool(fence_of(line))
        is_shown = in_code or (bool(message) and not logs_since and message[-1].endswith(":"))
        logged = None if is_shown else _logged(line, is_last=number == len(rows))
        if logged is not None:
            last_log, logs_since = logged or last_log, logs_since + 1
        elif line and (logs_since or overwritten):
            message, logs_since = [line], 0
        else:
            message.append(line)
    said = "\n".join(message).strip()
    return said if said and logs_since <= _MAX_TRAILING_LOGS else last_log


def _logged(line: str, *, is_last: bool) -> str | None:
    """What a log line says, "" for a progress line, and None for any other line."""
    start = line[:_LINE_START]
    if prefix := _LOG_PREFIX.match(start):
        return line[prefix.end() :]
    if _PROGRESS.search(start) or (not is_last and _ACTIVITY.match(start)):
        return ""
    record = value_of(line) if line.startswith('{"') else None
    if isinstance(record, dict) and not record.keys().isdisjoint(("level", "levelname", "severity")):
        return str(record.get("msg") or record.get("message") or record.get("event") or "")
    return None
