"""The words in a request to a model, which tell a loop's first request what came before it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from effectspan.claims.recall import Memory, UnseenMemory
from effectspan.integrations.loops.fields import field, items, word
from effectspan.integrations.loops.replies import RequestedCall
from effectspan.runs.conversation import ConversationTurn
from effectspan.store.folder import Store

_MOST_ENTRIES = 40
_MOST_CHARACTERS = 1000
_NUDGE = re.compile(
    r"\b(?:continue|keep going|go on|carry on|resume|cut off|truncated|double.check|verify|confirm|review|reflect"
    r"|make sure|are you (?:sure|done|finished)|if you(?: are|'re| have) (?:done|finished)|final answer"
    r"|check (?:your|that|if|whether)|(?:call|use) a tool|valid json)\b",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"\b(?:summari[sz]e|compact|compress|condense|(?:write|create|provide|give|produce)\b[^.]{0,60}\bsummary)\b",
    re.IGNORECASE,
)


class Transcript:
    """A view of a request's body. Don't keep it: the body is the application's."""

    def __init__(self, body: object) -> None:
        self._body = body
        given = field(body, "input")
        history = [{"role": "user", "content": given}] if isinstance(given, str) else items(body, "input")
        self.entries: Sequence[object] = items(body, "messages") or history
        last = self.entries[-1] if self.entries else None
        self.prompt = text_of(last) if word(last, "role") in ("user", "developer", "system") else ""
        """What was said last, unless that is a tool's result."""

    @property
    def asks_for_a_summary(self) -> bool:
        return bool(_SUMMARY.search(self.prompt[:_MOST_CHARACTERS]))

    @property
    def is_a_nudge(self) -> bool:
        """Whether the prompt may only ask the model to finish, or to look over, what it has done."""
        return bool(_NUDGE.search(self.prompt[:_MOST_CHARACTERS]))

    def quotes(self, excerpt: str) -> bool:
        instructions = ({"content": field(self._body, name)} for name in ("system", "instructions"))
        return bool(excerpt) and any(excerpt in text_of(entry) for entry in (*instructions, *self.entries))

    def calls(self) -> Iterator[RequestedCall]:
        """The latest tool calls in it."""
        for entry in self.entries[-_MOST_ENTRIES:]:
            chat = (field(each, "function") for each in items(entry, "tool_calls"))
            for call in (*chat, *([entry] if word(entry, "type").endswith("_call") else ())):
                yield RequestedCall(name=word(call, "name"), given=word(call, "arguments"))
            for block in items(entry, "content"):
                if word(block, "type") == "tool_use":
                    yield RequestedCall(name=word(block, "name"), given=field(block, "input"))

    def as_a_later_turn(self, *, is_partial: bool) -> ConversationTurn | None:
        """None if it opens a conversation. `is_partial` says that the provider keeps the history."""
        if is_partial:
            return _LaterTurn("", self.prompt or None, None)
        earlier = self.entries[-_MOST_ENTRIES:-1]
        if not any(word(entry, "role") == "assistant" for entry in earlier):
            return None
        texts = [text_of(entry) for entry in earlier if word(entry, "role") in ("user", "assistant")]
        values = (value for call in self.calls() for value in call.arguments.values())
        names = tuple(value for value in values if isinstance(value, str) and len(value) < _MOST_CHARACTERS)
        return _LaterTurn("", self.prompt or None, tuple(text[:_MOST_CHARACTERS] for text in texts), names)


@dataclass(frozen=True)
class _LaterTurn(ConversationTurn):
    """Its memory is the history that it was sent with, so it holds in whichever process the earlier turns ran."""

    texts: tuple[str, ...] | None = None
    names: tuple[str, ...] = ()

    def memory(self, store: Store | None) -> Memory:
        return UnseenMemory() if self.texts is None else Memory().with_turn(self.texts, self.names)

    def remember(self, *_: object, **__: object) -> None:
        """The next turn brings its own history."""


def text_of(entry: object) -> str:
    return word(entry, "content") or "".join(word(block, "text") for block in items(entry, "content"))
