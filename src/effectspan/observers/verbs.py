"""What the name of a remote operation says that it does, as in `chat.postMessage`, `_search` or `DescribeTasks`."""

import re
from enum import Enum, auto
from itertools import takewhile


class Action(Enum):
    READ = auto()
    WRITE = auto()


def _table(reads: str, writes: str) -> dict[str, Action]:
    return dict.fromkeys(reads.split(), Action.READ) | dict.fromkeys(writes.split(), Action.WRITE)


COMPUTING = frozenset(
    {"analyze", "calculate", "classify", "detect", "discover", "geocode", "predict", "recommend", "rerank", "scan"}
    | {"select", "simulate", "suggest", "summarize", "tokenize", "translate", "validate"}
)
"""These work something out. Done to a record, they may also store the result."""

_VERBS = _table(
    reads=" ".join(COMPUTING - {"scan"})
    + " autocomplete describe exists explain fetch find get lookup mget msearch retrieve",
    writes="""
        accept activate add allocate append apply approve archive assign associate attach cancel close complete copy
        create deactivate delete deploy deregister destroy detach disable disassociate edit enable enqueue insert
        invite kick mark merge modify move patch publish purge put reboot register reject remove rename reopen replace
        resend reset restart restore revoke save send set stop submit subscribe terminate unarchive unassign unlink
        unpublish unsubscribe untag update upload upsert write
    """,
)
# These also name things, as in `order_search` and `list_add`, so they give way to the verbs above.
_NOUNS_TOO = _table(
    reads="aggregate count estimate filter head history info list preview query replies scan scrape scroll search",
    writes="book change charge comment import order pay pin post purchase push refund reply schedule tag transfer",
)
QUALIFIERS = frozenset({"admin", "batch", "bulk", "multi", "transact"})
_PREPOSITIONS = frozenset({"by", "for", "from", "in", "into", "to", "with"})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_MAX_LENGTH = 200
_QUERY = re.compile(r"\s*(?:select|show|with|match|for|prefix|unwind|begin)\b", re.IGNORECASE)
_WRITE = re.compile(
    r"\b(?:insert|update|upsert|replace|delete|merge|create|drop|alter|truncate|set|remove|into|call|exec|grant|copy)\b",
    re.IGNORECASE,
)
_WRITING_STATEMENT = re.compile(
    r"\s*(?:(?:insert|replace|upsert|merge)\s+(?:into|data|or)\b|delete\s+(?:from|data|where)\b|update\s+\S+\s+set\b"
    r"|(?:create|drop|alter|truncate)\s+(?:table|index|view|database|schema|or)\b|(?:create|merge|insert)\s*[({])",
    re.IGNORECASE,
)


def words_of(name: str) -> list[str]:
    """In lower case, from snake case, camel case or any other."""
    return [word.lower() for word in _WORD.findall(name[:_MAX_LENGTH])]


def verb_of(name: str) -> str:
    """The word that says what is done. Empty if there is none, or if two disagree, as in `get_or_create`."""
    words = [word for word in words_of(name) if word not in QUALIFIERS]
    words = list(takewhile(lambda word: word not in _PREPOSITIONS, words))
    if {"and", "or"}.intersection(words):
        verbs = [word for word in words if _action(word)]
        return verbs[0] if len(set(map(_action, verbs))) == 1 and words[-1] in verbs else ""
    if words[1:] and words[-1] in ("preview", "estimate") and words[0] == "create":
        return ""
    ends = words[:1] + words[-1:]
    verbs = [word for word in ends if word in _VERBS][:1] or [word for word in ends if word in _NOUNS_TOO]
    return verbs[0] if len(set(map(_action, verbs))) == 1 else ""


def action_of(name: str) -> Action | None:
    """None where the name doesn't tell, as with `execute` or `refunds`."""
    return _action(verb_of(name))


def is_a_statement(text: str) -> bool:
    """Whether it starts as SQL, Cypher, SPARQL or AQL does."""
    return bool(_QUERY.match(text) or _WRITING_STATEMENT.match(text))


def action_of_statements(statements: list[str]) -> Action | None:
    """None if there are none, or if one starts as a query and may go on to write."""
    if any(map(_WRITING_STATEMENT.match, statements)):
        return Action.WRITE
    return Action.READ if statements and not any(map(_WRITE.search, statements)) else None


def _action(word: str) -> Action | None:
    return _VERBS.get(word) or _NOUNS_TOO.get(word)
