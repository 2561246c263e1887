"""Whether the words at a place in a sentence are asserted, by the agent, about this run."""

import re

from effectspan.parsing.patterns import any_of

_REACH = 160  # how far back a word can govern a verb
_BREAK = any_of(
    r"[;—]|:(?!\d\d)| - ",
    r", (?=(?:i|we|so|but|and|the|an?|your|it|all) )",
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
    r"(?:seems?|appears?|looks like|thought|think|believe|hope|understand|noticed)\b",
    r"(?:(?:see|found|sorry) that|sorry to hear)\b",
    r"(?:says?|said|states|stated|shows|indicates?|mentions?|mentioned|according to|claims|told)\b",
    r"(?:means|implies|suggests|(?:reports|notes|writes|explains|(?<=s )show) that)\b",
)
# These only pick out what was changed: "meetings after 3", "last week's notes", "tasks that were not started".
_TIME = (
    r"(?:the )?(?:\d|§|noon|midday|midnight|lunch|today|tomorrow|yesterday|(?:next|this|last) \w+|end of|\w+day\b"
    r"|(?:jan|febr)uary|march|april|may\b|june|july|august|(?:septem|octo|novem|decem)ber)"
)
_QUALIFIER = any_of(
    rf"(?:after|before|since|until) {_TIME}",
    r"(?:from|for|of|on|in|in the|over the|during) (?:yesterday|last (?:week|month|year))\b",
    r"(?:yesterday|last (?:week|month|year))'s",
    r"(?<=\w )(?:previously|originally|earlier) (?=\w+ed (?:\w+ ){1,8}(?:has|have) )",
    r"(?<=\w )(?<!found )(?<!see )(?:that|who|which|whom) (?:\w+ )?(?:is|are|was|were|has|have|had|did)\b.*"
    r"(?= (?:has|have) (?:\w+ )?been (?:\w+ly )?$)",
)
_RELATIVE = re.compile(r"(?<!confirm)(?<!confirmed)(?<!you)(?<!know) (?:that|which|who|what|where|how|why) (?:\w+ )?$")
_BEFORE_AN_ASIDE = re.compile(
    r"\b(?:(?:the|an?|this|that|these|those|every|each|only|all) (?:[\w§,-]+ ){1,4}|(?:as|what|why|everything) )"
    r"(?<!and )(?<!then )(?<!, )$"
)


def clause_before(text: str, position: int) -> str:
    """The text from the start of the clause up to `position`."""
    return _BREAK.split(text[max(0, position - _REACH) : position])[-1]


def is_asserted(text: str, position: int) -> bool:
    """Whether the words at `position` are stated as a fact about this run.

    They are not under a negation, a condition, a modal verb, an earlier time, or somebody else's saying so.
    """
    if _CONDITION.match(text):
        return False
    clause = clause_before(text, position)
    return not _UNASSERTED.search(clause) or not _UNASSERTED.search(_QUALIFIER.sub("", clause))


def is_in_passing(text: str, position: int) -> bool:
    """Whether the "I" at `position` only describes a thing, as in "the change I made" and "as I wrote"."""
    return bool(_BEFORE_AN_ASIDE.search(clause_before(text, position)))


def is_relative(text: str, position: int) -> bool:
    """Whether `position` is in a relative clause, as in "the orders that have been shipped", which reports nothing."""
    return bool(_RELATIVE.search(clause_before(text, position)))
