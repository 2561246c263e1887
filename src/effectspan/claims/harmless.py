"""Uses of a verb of change that report no change by this run."""

import re

from effectspan.claims.clauses import clause_before
from effectspan.claims.phrases import words
from effectspan.claims.verbs import may_be_a_step
from effectspan.parsing.patterns import any_of

_LOOKING = "(?:review|analysis|search|research|investigation|audit|check|scan|query|lookup|assessment|comparison)"

# Each of these is matched against what follows the verb.
_NOTHING = any_of(
    r" (?:no|nothing|none|zero|0|neither|sure|sense|use of|together|aside)\b",
    r" (?:\w+ ){0,2}(?:mistakes?|assumptions?|attempts?|note of|calculations?)\b",
    r" (?:an?|the) (?:\w+ )?(?:look|question|point|guess|search|web search|lookup)\b",
    r" up the (?:\w+ )?(?:numbers|amounts)\b",
    r" (?:up )?an? (?:\w+ )?(?:picture|understanding|mental model|sense|case|concern) (?:of|for|about)\b",
    r" (?:\S+ ){0,4}(?<!ed )(?<!shown )(?:below|above)[.,:]",
)
_ANOTHER_TIME = any_of(
    r"[^,;]{0,60}\b(?<!s )(?<!hour )(?<!day )(?<!week )earlier(?:[.,]| today| in)",
    r"(?![^,;]{0,60}\b(?:that|who|which|\w+ed|sent)\b)"  # there, the time belongs to the later verb
    r"[^,;]{0,60}\b(?<!for )(?<!from )(?<!of )(?<!the )(?<!since )(?<!before )"
    r"(?:yesterday|previously|ago|last (?:night|week|month|year))(?:[.,]| in \d| at \d)",
    r" (?!(?:all|the|your|every|\d+) )"
    r"(?:\S+ ){0,4}(?:since (?:\d+|last|launch|then|its|\w+day)|\w+ times|twice|so far|in (?:1\d|20[01])\d\d)\b",
    r" in (?:[a-z]{3,9} )?\d{4}\b(?! ms| rows| files)",
    r" this (?:week|month|year)\b(?!')|(?: it| that| them)? before[.,]",
    r" (?:\w+ )?(?:in|as of) (?:(?:\w+ )?v?\d+\.\d++(?! ?(?:m?s|sec\w*|min\w*)\b)|(?:v|version )\d)",  # a version
)
_ANOTHER_DOER = re.compile(r" by (?!\d|\$|\w+ing\b)")
_GIVES_A_RESULT = re.compile(
    r".{0,120}\b(?:and|to) (?:got|get|computed|calculated|solved|counted|aggregated|averaged|summed|identified)\b"
    r"(?! (?:it|them|the \w+) (?:\w+ing|to)\b| rid\b| (?:order|booking|confirmation)\b)"
)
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
    r" (?:(?:them|it|these|those|everything) )?up\b(?! to)",
    r" (?:the |these |those |them )?(?:\w+ )?(?:numbers|together)(?:[.,:]| and| to get| for you)",
    r" [$€£]?[\d.,]+ (?:and|to) [$€£]?[\d.,]+,? (?:and got|to get|together|which)\b",
)
_UNITS = re.compile(r" [$€£]?[\d.,]+ ?(?:[\w°]+ ){0,2}(?:to|into) [\w°' ]{1,40}(?:[:,]| and got| =).{0,24}\d")
_ON_THE_SCREEN = re.compile(
    r" (?:to )?(?:\S+ ){0,3}(?:cookies?|pop-?ups?|banner|dialog|filters?|search (?:box|bar|form)|tab|comments?)"
    r"(?:[.,]| and\b| for\b)"
)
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
    **dict.fromkeys(words("accepted applied closed dismissed expanded filled switched"), _ON_THE_SCREEN),
    **dict.fromkeys(words("landed moved settled"), re.compile(r" on\b(?! §| main| master)")),
    "added": _ARITHMETIC,
    "converted": _UNITS,
    "sold": re.compile(" out"),
    "turned": re.compile(" (?:out|up)"),
    "opened": re.compile(r" (?!(?:\w+ ){0,6}(?:pr|pull|merge|issue|ticket|case|account|dispute|claim)\b)"),
}

# And these against what comes before it.
_SUBJECT_IS_LOOKING = re.compile(rf"\b(?:{_LOOKING}|build|tests?|nightly) (?:\w+ ){{0,3}}$")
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
    if may_be_a_step(verb) and _GIVES_A_RESULT.match(text, end):
        return True
    senses = (_NOTHING, _ANOTHER_TIME, _ANOTHER_DOER, _OTHER_SENSES.get(verb))
    return any(sense and sense.match(text, end) for sense in senses)
