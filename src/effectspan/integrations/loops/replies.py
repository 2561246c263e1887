"""What a model answered, whole or piece by piece, in the formats of Chat Completions, Responses and Messages."""

from dataclasses import dataclass

from effectspan.claims.finish_reasons import asks_for_tool, read_finish_reason
from effectspan.integrations.loops.fields import field, items, word
from effectspan.model.values import FinishReason
from effectspan.parsing.json_text import parsed

# The items of a response that the application has to carry out. The provider runs any other `_call`.
_LOCAL_CALLS = frozenset(
    {"function_call", "custom_tool_call", "computer_call", "local_shell_call", "shell_call", "apply_patch_call"}
    | {"mcp_approval_request"}
)
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_TO_BE_CONTINUED = ("pause_turn", "compaction", "queued", "in_progress")


@dataclass(slots=True)
class RequestedCall:
    id: str = ""
    name: str = ""
    given: object = ""
    """JSON text, or what that stands for."""

    @property
    def arguments(self) -> dict[str, object]:
        found = parsed(self.given) if isinstance(self.given, str) else self.given
        return found if isinstance(found, dict) else {}


class ModelReply:
    """Give `add` a whole reply, or each event of a stream."""

    def __init__(self) -> None:
        self.id = ""
        self.calls: dict[object, RequestedCall] = {}
        """By their place in the reply."""
        self.remote_tools: list[str] = []
        """Those that the provider ran."""
        self.is_complete = False
        self._stop = ""
        self._texts: list[str] = []
        self._is_refused = False
        self._open_choices: set[object] = set()

    @property
    def text(self) -> str:
        return "".join(self._texts)

    @property
    def is_final(self) -> bool:
        """Whether the loop has nothing more to do."""
        return self.is_complete and not (self.calls or self._stop in _TO_BE_CONTINUED)

    @property
    def ending(self) -> FinishReason | None:
        """None if it stopped for a tool, and yet we found no call in it."""
        if self._is_refused:
            return FinishReason.REFUSED
        return None if asks_for_tool(self._stop) else read_finish_reason(self._stop) or FinishReason.SUCCESS

    def add(self, data: object) -> None:
        kind = field(data, "type")
        kind = str(getattr(kind, "value", kind) or "")
        if field(data, "choices") is not None:
            self._add_choices(data)
        elif kind in _LAST_EVENTS:
            self._add_response(field(data, "response"))
        elif kind == "response.output_item.added":
            self._add_item(field(data, "item"))
        elif kind.startswith(("message", "content_block")):
            self._add_message_event(kind, data)
        elif field(data, "output") is not None:
            self._add_response(data)

    def _add_choices(self, completion: object) -> None:
        for choice in items(completion, "choices"):
            index, whole = field(choice, "index") or 0, field(choice, "message")
            message = field(choice, "delta") or whole
            for position, call in enumerate(items(message, "tool_calls")):
                place = None if message is whole else field(call, "index")
                self._add_call((index, position if place is None else place), word(call, "id"), call)
            if legacy := field(message, "function_call"):
                self._add_call((index, "function"), "", {"function": legacy})
            stop = word(choice, "finish_reason")
            if not index:
                self._texts.append(word(message, "content"))
                self._is_refused |= bool(word(message, "refusal"))
                self._stop = stop or self._stop
            if stop or message is whole:
                self._open_choices.discard(index)
                self.is_complete = not self._open_choices
            elif not self.is_complete:
                self._open_choices.add(index)

    def _add_call(self, place: object, call_id: str, piece: object) -> None:
        call = self.calls.get(place)
        if call and call_id and call.id not in ("", call_id):  # Some providers give every call the index 0.
            self.calls[call.id], call = call, None
        if call is None:
            call = self.calls[place] = RequestedCall()
        function = field(piece, "function") or field(piece, "custom")
        call.id, call.name = call.id or call_id, call.name or word(function, "name")
        call.given = f"{call.given}{word(function, 'arguments')}"

    def _add_response(self, response: object) -> None:
        output = items(response, "output")
        for item in output:
            self._add_item(item)
        for item in output:
            kind = word(item, "type")
            if kind == "message":
                self._texts = [word(part, "text") for part in items(item, "content")]
                self._is_refused = any(word(part, "type") == "refusal" for part in items(item, "content"))
            elif kind == "shell_call_output":  # The provider's own container ran it.
                self.calls.pop(word(item, "call_id"), None)
                self.remote_tools.append("shell")
            elif kind.endswith("_call") and not _is_local(item):
                self.remote_tools.append(word(item, "name") or kind.removesuffix("_call"))
        self.id, self.is_complete = word(response, "id"), True
        self._stop = word(response, "incomplete_details", "reason") or word(response, "status")

    def _add_item(self, item: object) -> None:
        if _is_local(item):
            call_id = word(item, "call_id") or word(item, "id")
            name = word(item, "name") or word(item, "type").removesuffix("_call")
            self.calls[call_id] = RequestedCall(call_id, name, word(item, "arguments"))

    def _add_message_event(self, kind: str, event: object) -> None:
        if kind in ("message", "message_start"):
            for index, block in enumerate(items(field(event, "message") or event, "content")):
                self._add_block(index, block)
        elif kind == "content_block_start":
            self._add_block(field(event, "index"), field(event, "content_block"))
        elif kind == "content_block_delta":
            self._texts.append(word(event, "delta", "text"))
            if call := self.calls.get(field(event, "index")):
                call.given = (call.given if isinstance(call.given, str) else "") + word(event, "delta", "partial_json")
        self._stop = word(event, "stop_reason") or word(event, "delta", "stop_reason") or self._stop
        self.is_complete |= bool(self._stop) or kind in ("message", "message_stop")

    def _add_block(self, index: object, block: object) -> None:
        kind = word(block, "type")
        if kind == "tool_use":
            self.calls[index] = RequestedCall(word(block, "id"), word(block, "name"), field(block, "input"))
        elif kind.endswith("_tool_use"):
            self.remote_tools.append(word(block, "name"))
            self._texts.clear()  # What came before is no final word.
        elif kind == "text":
            self._texts.append(word(block, "text"))


def _is_local(item: object) -> bool:
    return word(item, "type") in _LOCAL_CALLS or word(item, "execution") == "client"
