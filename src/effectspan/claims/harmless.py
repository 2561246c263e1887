"""Uses of a verb of change that report no change by this run."""

import re

from effectspan.claims.clauses import clause_before
from effectspan.claims.phrases import words
from effectspan.parsing.patterns import any_of

_LOOKING = "(?:review|analysis|search|research|investigation|audit|check|scan|query|lookup|assessment|comparison)"

# Each of these is matched against what follows the verb.
_NOTHING = any_of(
    r" (?:no|nothing|none|zero|0|neither|sure|sense|use of|together|aside)\b",
    r" (?:\w+ ){0,2}(?:mistakes?|assumptions?|attempts?|note of|calculations?)\b",
    r" (?:an?|the) (?:\w+ )?(?:look|question|point|guess|search|web search|lookup)\b",
    r" up the (?:\w+ )?(?:numbers|amounts)\b",
    r" (?:\S+ ){0,4}(?<!ed )(?<!shown )(?:below|above)[.,:]",
)
_ANOTHER_TIME = any_of(
    r"[^,;]{0,60}\b(?<!s )(?<!hour )(?<!day )(?<!week )earlier(?:[.,]| today| in)",
    r"(?![^,;]{0,60}\b(?:that|who|which|\w+ed|sent)\b)"  # there, the time belongs to the later verb
    r"[^,;]{0,60}\b(?<!for )(?<!from )(?<!of )(?<!the )(?<!since )(?<!before )"
    r"(?:yesterday|previously|ago|last (?:week|month|year))[.,]",
    r" (?!(?:all|the|your|every|\d+) )"
    r"(?:\S+ ){0,4}(?:since (?:\d+|last|\w+day)|\w+ times|so far|in (?:1\d|20[01])\d\d)\b",
    r" this (?:week|month|year)\b(?!')",
    r" in (?:\w+ v?|v)\d+\.\d",  # a version
)
_ANOTHER_DOER = re.compile(r" by (?!\d|\$|\w+ing\b)")
_WORK_OF_LOOKING = re.compile(
    rf" (?:\S+ ){{0,3}}{_LOOKING}(?:[.,:!]|$| of| for| and)| in \d"
    r"| (?:read|review|check|analy[sz]|look|search|scann|investigat)ing"
)
_TEXT_THAT_FOLLOWS = re.compile(
    r"(?!.*(?:§|file|folder|saved|drive|document|calendar)) (?:\S+ ){0,4}"
    r"(?:summary|list|overview|table|plan|outline|draft|example|poem|haiku|story|joke|itinerary|query|snippet"
    r"|reply|response|paragraph|sentence|essay|letter|version)\b.*:$"
)
_ARITHMETIC = any_of(
    r" (?:the |these |those |them )?(?:\w+ )?(?:numbers|together)(?:[.,:]| and| to get| for you)",
    r" [$€£]?[\d.,]+ (?:and|to) [$€£]?[\d.,]+,? (?:and got|to get|together|which)\b",
)
_UNITS = re.compile(r" [$€£]?[\d.,]+ ?(?:[\w°]+ ){0,2}(?:to|into) [\w° ]{1,24}(?:[:,]| and got| =).{0,24}\d")
_COMPOSING = words("built created drafted generated made rewritten rewrote written wrote")
_CARRYING = words("delivered dispatched shipped")
_OPENING = 80  # characters
_FINISHING = words("completed finished")
_OTHER_SENSES = {
    **dict.fromkeys(_FINISHING, _WORK_OF_LOOKING),
    **dict.fromkeys(_COMPOSING, _TEXT_THAT_FOLLOWS),
    **dict.fromkeys(words("logged signed"), re.compile(" in")),
    **dict.fromkeys(words("delivered shipped"), re.compile(" on ")),
    **dict.fromkeys(words("pinned nailed boiled"), re.compile(r" (?:\w+ ){0,2}down\b")),
    "added": _ARITHMETIC,
    "converted": _UNITS,
    "turned": re.compile(" (?:out|up)"),
    "opened": re.compile(r" (?!(?:\w+ ){0,6}(?:pr|pull|merge|issue|ticket|case|account|dispute|claim)\b)"),
}

# And these against what comes before it.
_SUBJECT_IS_LOOKING = re.compile(rf"\b(?:{_LOOKING}|build|tests?) (?:\w+ ){{0,3}}$")
_SUBJECT_IS_HISTORY = re.compile(r"\b(?:last|latest) (?:\w+ ){1,2}was ")
_SUBJECT_IS_A_PARCEL = re.compile(r"\b(?:order|package|parcel|shipment|item)s? (?:\S+ )?(?:has|have) been $")
_SUBJECT_IS_SHOWN = re.compile(r"^here is an? (?!.*§).*:$")


def is_harmless(text: str, start: int, end: int) -> bool:
    """Whether the verb at `text[start:end]` reports no change by this run.

    Examples are "I made no changes", "it was sent by Ann" and "I opened the file".
    """
    verb, subject = text[start:end], clause_before(text, start)
    if _SUBJECT_IS_HISTORY.search(subject) or (verb in _FINISHING and _SUBJECT_IS_LOOKING.search(subject)):
        return True
    if verb in _CARRYING and _SUBJECT_IS_A_PARCEL.search(subject):
        return True
    if verb in _COMPOSING and start < _OPENING and _SUBJECT_IS_SHOWN.match(text):
        return True
    senses = (_NOTHING, _ANOTHER_TIME, _ANOTHER_DOER, _OTHER_SENSES.get(verb))
    return any(sense and sense.match(text, end) for sense in senses)
