"""Whether the words at a place in a sentence are asserted, by the agent, about this run."""

import re

from effectspan.parsing.patterns import any_of

_REACH = 160  # how far back a word can govern a verb
_BREAK = any_of(
    r"[;:—]| - ",
    r", (?=(?:i|we|so|but|and|the|your|it|all) )",
    r"(?:but|so)\b(?! that| far)",
    r"and (?=i )",
)
_CONDITION = re.compile(r"(?:if|once|when|whenever|unless|assuming|suppose|imagine|for example|in case)\b(?!.*[;—])")
_UNASSERTED = any_of(
    r"(?:if|once|when|whenever|until|unless|whether|assuming|suppose|while|because|since|as soon as|so that)\b",
    r"(?:after|before)\b(?! \w+ing\b)",
    r"(?:not|no|none|never|nothing|neither|nor|cannot|unable|without)\b",
    r"(?:would|could|should|might|may(?= have| be)|must|will(?! has| is| was)|can)\b(?! (?:now )?confirm)",
    r"(?:already|previously|earlier|originally|yesterday|last (?:time|week|month|year))\b",
    r"(?:ensures?|make sure|verify|check(?![- ](?:up|in|out)))\b",
    r"(?:seems?|appears?|looks like|thought|think|believe|hope|understand|(?:see|found|sorry) that|sorry to hear)\b",
    r"(?:says?|said|states|stated|shows|indicates?|mentions?|mentioned|according to|claims|told)\b",
)
_RELATIVE = re.compile(r"(?<!confirm)(?<!confirmed)(?<!you)(?<!know) (?:that|which|who|what|where|how|why) (?:\w+ )?$")


def clause_before(text: str, position: int) -> str:
    """The text from the start of the clause up to `position`."""
    return _BREAK.split(text[max(0, position - _REACH) : position])[-1]


def is_asserted(text: str, position: int) -> bool:
    """Whether the words at `position` are stated as a fact about this run.

    They are not under a negation, a condition, a modal verb, an earlier time, or somebody else's saying so.
    """
    return not _CONDITION.match(text) and not _UNASSERTED.search(clause_before(text, position))


def is_relative(text: str, position: int) -> bool:
    """Whether `position` is in a relative clause, as in "the orders that have been shipped", which reports nothing."""
    return bool(_RELATIVE.search(clause_before(text, position)))
