"""Agents' final messages from ../shared/data. Their statuses are model-labelled."""

import json
from dataclasses import dataclass

from tests.support.shared import SHARED


@dataclass(frozen=True)
class Message:
    source: str
    language: str
    text: str
    claim: str | None = None
    wrote: bool | None = None  # a guess from the turn's tool calls


def labelled():
    """Drawn at random within each source and kind, so fit for rates."""
    first = [Message(row["source"], "en", row["final_message"], row["claim"]) for row in _rows("claims/claims.jsonl")]
    return [message for message in first if message.claim] + _messages("labelled")


def for_training_only():
    """Those with no label, and those picked because an earlier reader paged on them."""
    return _messages("unlabelled") + _messages("false_pages")


def _messages(name):
    rows = _rows(f"messages/{name}.jsonl")
    return [Message(row["source"], row["language"], row["text"], row.get("claim"), row["wrote"]) for row in rows]


def _rows(path):
    with (SHARED / "data" / path).open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))
