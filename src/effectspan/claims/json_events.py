"""Reads the JSON output of `claude -p` and `codex exec`, from its end backwards."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from effectspan.claims.cleaning import fence_of
from effectspan.claims.ending import Ending
from effectspan.claims.finish_reasons import read_finish_reason
from effectspan.claims.reader import read_claim
from effectspan.claims.wrappers import value_of
from effectspan.model.values import ClaimStatus, FinishReason

Event = dict[str, Any]

_MAX_LINES = 2000  # how far back an event is looked for
# Read backwards, a quote inside a string is the only one that a backslash follows.
_REVERSED_TOKEN = re.compile(r'"(?:[^"]++|"(?=\\))*+"?|[{}]')
_CLAUDE_TERMINAL_REASONS = {
    "aborted_streaming": FinishReason.CANCELLED,
    "aborted_tools": FinishReason.CANCELLED,
    "hook_stopped": FinishReason.CANCELLED,
    "blocking_limit": FinishReason.LIMIT,
    "prompt_too_long": FinishReason.LIMIT,
}
_CARRIED_ON = (ClaimStatus.DONE, ClaimStatus.ANSWERED, ClaimStatus.NOTHING_TO_DO)


def ending_in_events(text: str) -> Ending | None:
    """The ending that the last events tell, or None when this is not the JSON output of either program."""
    events = _last_objects(text)
    is_stream = failed = False
    for event in events:
        kind = str(event.get("type"))
        if kind == "result" and ("subtype" in event or "is_error" in event):
            return claude_ending(event)
        if kind == "turn.completed":
            return Ending(_codex_message(events), FinishReason.SUCCESS)
        if kind == "turn.failed":
            return Ending(None, FinishReason.ERROR)
        failed |= kind == "error" and not is_stream  # an error that other events follow was retried
        if kind in ("thread.started", "turn.started"):
            return Ending(None, FinishReason.ERROR if failed else None)
        if kind in ("assistant", "user") and "session_id" in event:
            return Ending()  # cut off in the middle of a turn
        is_stream |= kind.startswith("item.") or (kind in ("system", "stream_event") and "session_id" in event)
    return Ending(None, FinishReason.ERROR if failed else None) if is_stream else None


def claude_ending(result: Event) -> Ending:
    """The ending that one `result` event of the Claude program tells."""
    message = result.get("result")
    if result.get("is_error") or not isinstance(message, str):  # an error's text is the program's, not the agent's
        message = None
    if not message and result.get("structured_output") is not None:
        with suppress(orjson.JSONEncodeError):  # nested too deeply
            message = orjson.dumps(result["structured_output"]).decode()
    reason = _claude_finish_reason(result)
    # An agent that is denied one call often finds another way, so a denial counts only when it ended the work.
    if reason is FinishReason.SUCCESS and result.get("permission_denials") and read_claim(message) not in _CARRIED_ON:
        reason = FinishReason.REFUSED
    return Ending(message or None, reason)


def _claude_finish_reason(result: Event) -> FinishReason:
    """The most specific reason in a `result` event: a limit or a refusal counts before a plain error."""
    terminal_reason, subtype = str(result.get("terminal_reason")), str(result.get("subtype"))
    reasons = [
        _CLAUDE_TERMINAL_REASONS.get(terminal_reason),
        *map(read_finish_reason, (terminal_reason, subtype, result.get("stop_reason"))),
    ]
    for reason in reasons:
        if reason not in (None, FinishReason.SUCCESS, FinishReason.ERROR):
            return FinishReason(reason)
    failed = result.get("is_error") or subtype.startswith("error") or FinishReason.ERROR in reasons
    return FinishReason.ERROR if failed else FinishReason.SUCCESS


def _codex_message(earlier_events: Iterator[Event]) -> str | None:
    """The last message of the agent in Codex's turn. The events come last first."""
    for event in earlier_events:
        if event.get("type") == "turn.started":
            break
        item = event.get("item")
        if event.get("type") == "item.completed" and isinstance(item, dict) and item.get("type") == "agent_message":
            text = item.get("text")
            return text if text and isinstance(text, str) else None
    return None


def _last_objects(text: str) -> Iterator[Event]:
    """JSON objects, last first: one a line, indented over many lines, or the members of an array."""
    backwards = text[::-1]
    position, may_span_lines = 0, True
    for _ in range(_MAX_LINES):
        line_end = backwards.find("\n", position)
        line_end = len(text) if line_end < 0 else line_end
        line = backwards[position:line_end]
        brace = line_end - len(line.lstrip(" \t\r,]"))
        if position >= len(text) or fence_of(line[::-1]):  # what a message shows in a code block is no event
            return
        position = line_end + 1
        if backwards.startswith("}", brace):
            stands_alone = line.strip(" \t\r,") == "}"
            end = _end_of_object(backwards, brace, len(text) if stands_alone and may_span_lines else line_end)
            if isinstance(value := value_of(backwards[brace:end][::-1]), dict):
                position = end
                yield value
            elif stands_alone:
                may_span_lines = False  # each miss would scan everything again


def _end_of_object(backwards: str, start: int, limit: int) -> int:
    """Where the object that opens at `start` ends in the reversed text, or `start` if it doesn't before `limit`."""
    depth = 0
    for token in _REVERSED_TOKEN.finditer(backwards, start, limit):
        depth += (token[0] == "}") - (token[0] == "{")
        if not depth:
            return token.end()
    return start
