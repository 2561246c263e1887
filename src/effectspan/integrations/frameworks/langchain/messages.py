"""What LangChain's messages say. A graph's state may hold message objects, or plain dictionaries."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from effectspan.claims.ending import Ending
from effectspan.claims.finish_reasons import read_finish_reason
from effectspan.integrations.endings import CUT_SHORT
from effectspan.model.values import FinishReason

_REASON_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason")
# At a limit, the framework ends the run with one of these in the model's name.
_LIMIT_NOTICE = re.compile(r"Model call limits exceeded|Sorry, need more steps|('.*' t|T)ool call limit reached")


def _role(message: Any) -> object:
    return message.get("role") if isinstance(message, dict) else getattr(message, "type", None)


def ending_of(message: Any) -> Ending:
    if _role(message) not in ("ai", "AIMessageChunk", "assistant"):
        return Ending()
    if isinstance(message, dict):
        return Ending(message.get("content"))
    text, metadata = str(message.text), message.response_metadata
    if not metadata and _LIMIT_NOTICE.match(text):
        return Ending(None, FinishReason.LIMIT)
    blocks = [block.get("type") for block in message.content if isinstance(block, dict)]
    if message.additional_kwargs.get("refusal") or "refusal" in blocks:
        return Ending(None, FinishReason.REFUSED)
    stated = [*map(metadata.get, _REASON_KEYS), (metadata.get("incomplete_details") or {}).get("reason")]
    reason = next(filter(None, map(read_finish_reason, stated)), None)
    if getattr(message, "invalid_tool_calls", None) and not message.tool_calls and reason not in CUT_SHORT:
        return Ending(None, FinishReason.ERROR)
    is_prose = not message.tool_calls and message.additional_kwargs.get("parsed") is None
    return Ending(text if is_prose else None, reason)


def remote_tools(message: Any) -> Iterator[str]:
    for block in message.content_blocks if isinstance(message.content, list) else ():
        if block["type"] == "server_tool_call":
            yield block.get("extras", {}).get("tool_name") or block["name"]


def tools_since_the_request(messages: Sequence[Any]) -> Iterator[str]:
    for message in reversed(messages):
        if _role(message) == "human":
            return
        if _role(message) == "tool":
            yield message.name or ""
        elif _role(message) == "ai":
            yield from remote_tools(message)


def answered_tools(messages: Sequence[Any]) -> Iterator[str]:
    """The tool of each result since the last request that is not an error."""
    succeeded = set()
    for message in takewhile(lambda each: _role(each) != "human", reversed(messages)):
        if getattr(message, "status", None) == "success":
            succeeded.add(message.tool_call_id)
        yield from (call["name"] for call in getattr(message, "tool_calls", ()) if call["id"] in succeeded)
