"""What a request to a model says about a loop, in the formats of Chat Completions, Responses and Messages."""

from collections.abc import Sequence
from dataclasses import dataclass

from effectspan.integrations.loops.fields import field, items, word
from effectspan.integrations.loops.transcript import Transcript, text_of
from effectspan.integrations.tool_calls import REMOTE_READERS

ANSWER_TOOLS = frozenset({"final_answer", "final_result", "finish", "done", "task_complete", "attempt_completion"})
"""The usual names of a tool that only carries the final message."""

_MODEL_ITEMS = ("_call", "_approval_request", "reasoning")
_RESULT_ITEMS = ("_call_output", "_approval_response", "tool_search_output")


@dataclass(frozen=True, slots=True)
class ModelRequest:
    """It keeps none of the conversation's text."""

    offers_tools: bool
    """Whether the model may choose a tool that does more than search."""
    forces_a_tool: bool
    """Whether the model is left no choice, which is how structured output is asked for."""
    is_repeatable: bool
    """Whether the tool is forced by name, so that a result only tells the model to try again."""
    results: frozenset[str]
    """The ids of the calls whose results have come since the model last spoke."""
    opening: int | None
    """A hash of the first user message, unless the provider keeps the history."""
    length: int
    follows: str
    """The id of the response or the conversation that it continues, where the provider keeps the history."""
    has_a_prompt: bool
    """Whether it ends in words of the user's or the program's, and not in a tool's result."""
    asks_for_a_summary: bool
    offers_an_answer_tool: bool
    unreported: tuple[str, ...] = ()
    """The types of offered tools that a gateway may run without the reply showing it."""

    @classmethod
    def read(cls, body: object) -> "ModelRequest":
        transcript = Transcript(body)
        history = transcript.entries
        tools = [each for each in (*items(body, "tools"), *items(body, "functions")) if not _only_searches(each)]
        choice = field(body, "tool_choice") or field(body, "function_call")
        mode = choice if isinstance(choice, str) else word(choice, "type")
        is_named = bool(word(choice, "name") or word(choice, "function", "name"))
        follows = word(body, "previous_response_id") or word(body, "conversation") or word(body, "conversation", "id")
        return cls(
            offers_tools=bool(tools) and mode != "none",
            forces_a_tool=is_named or (mode in ("required", "any") and len(tools) == 1),
            is_repeatable=is_named,
            results=_fresh_results(history),
            opening=None if follows else _opening(history),
            length=len(history),
            follows=follows,
            has_a_prompt=bool(transcript.prompt),
            asks_for_a_summary=transcript.asks_for_a_summary,
            offers_an_answer_tool=any(word(field(each, "function") or each, "name") in ANSWER_TOOLS for each in tools),
            unreported=tuple({"mcp" for each in tools if word(each, "server_url").startswith("litellm_proxy")}),
        )

    @property
    def starts_a_loop(self) -> bool:
        """Whether it is a run's first request, given that it continues none."""
        if self.results:
            return not (self.is_repeatable or self.asks_for_a_summary)
        return self.offers_tools and not self.forces_a_tool


def only_searches(kind: str) -> bool:
    """Whether a provider's tool of this type or name only reads. Types end in a date, or in `_preview`."""
    return kind.startswith(tuple(REMOTE_READERS))


def _only_searches(tool: object) -> bool:
    return only_searches(word(tool, "type"))


def _fresh_results(history: Sequence[object]) -> frozenset[str]:
    found = set()
    for entry in reversed(history):
        role, kind = word(entry, "role"), word(entry, "type")
        if role == "assistant" or kind.endswith(_MODEL_ITEMS):
            break
        if role in ("tool", "function"):
            found.add(word(entry, "tool_call_id"))
        elif kind.endswith(_RESULT_ITEMS):
            found.add(word(entry, "call_id") or word(entry, "approval_request_id") or word(entry, "id"))
        else:
            blocks = items(entry, "content")
            found.update(word(block, "tool_use_id") for block in blocks if word(block, "type") == "tool_result")
    return frozenset(found)


def _opening(history: Sequence[object]) -> int | None:
    first = next((entry for entry in history if word(entry, "role") == "user"), None)
    text = text_of(first)
    return hash(text) if text else None
