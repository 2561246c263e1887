"""Cues that a sentence names a change as made."""

import re
from collections.abc import Callable

from effectspan.claims.clauses import is_asserted, is_in_passing, is_relative
from effectspan.claims.harmless import is_harmless
from effectspan.claims.phrases import ADVERBS, INTERJECTION, words
from effectspan.claims.verbs import is_change, is_plain_change, may_be_change
from effectspan.parsing.patterns import any_of

_VERB = rf"{ADVERBS}(?P<verb>[a-z][a-z-]{{1,24}})\b"


_FIRST_PERSON = re.compile(rf"(?:\bi|^{INTERJECTION}we(?= have| successfully)) {ADVERBS}(?:have )?{_VERB}")
_IDIOM = re.compile(
    rf"\bi (?:have )?{ADVERBS}(?:let (?:\w+ ){{1,2}}know|reached out|(?:given|gave) (?:\w+ ){{1,3}}access"
    r"|(?:taken|took) (?:\w+ ){1,3}(?:off|down)|left (?:an?|\w+) (?:comment|note|message)s? (?:on|for)"
    r"|(?:[\w ]{1,60} and )?(?:clicked|hit|pressed) (?:on )?(?:submit|save|send|buy|confirm|publish|delete)\b"
    r"|(?:ran|run|executed) the (?:\w+ )?(?:migration|backup|deploy|import|export|sync|cleanup))"
)
_MANAGED = re.compile(
    rf"\bi (?:have )?{ADVERBS}(?:(?:was able|been able|managed|used the \S+ (?:tool|function)) to|did) {_VERB}"
)
_JOINED = re.compile(rf"(?:,(?! and)|\band|\bthen|\bbut) (?:have )?{_VERB}(?= (?:[§$€£\d]|this|[a-z]+\b(?<!s)))")
_SUCCESSFULLY = re.compile(rf"\b(?=successfully ){_VERB}")
_ANOTHER_ACTS = re.compile(r"(?<!\bi )(?<!\bwe )\b(?:has|have|had) $")
_PASSIVES = (
    re.compile(rf"\b(?:has|have) {ADVERBS}been {_VERB}"),
    re.compile(rf"\b(?:is|are) (?:all )?now {_VERB}"),
    re.compile(r"\b(?:is|are) (?:all |both )?(?P<verb>implemented|fixed|committed)(?=$|[.,:!]| and | —)"),
    re.compile(r"\byou are (?:all )?(?P<verb>booked|rebooked|unsubscribed)\b"),
    re.compile(r"\b(?P<verb>[a-z-]{2,24}) successfully\b"),
)
_PLAIN_PASSIVE = re.compile(
    rf"\b(?:(?P<present>is|are)|was|were) {_VERB}"
    r"(?<!implemented(?= in| as| with))(?=(?: now)?[.!]?$| and | by \d| (?:at|in) §"
    r"| (?:to|into|as|with) (?!.*\b(?:on|by|at) )|(?<=booked) for )"
)
_IS_HOW_IT_WORKS = re.compile(r"(?:sent|saved|resolved|merged|updated) (?:to|into|as|with) (?!§|your?\b)")
_LOOKED_IT_UP = re.compile(r"i (?:have )?(?:just )?(?:checked|looked|searched|queried|found)\b")
_NO_SUBJECT = re.compile(
    rf"{INTERJECTION}(?:\[x\] |(?:fix|change|solution|summary|action taken): |§\d+ ?[:—-] )?{_VERB}"
)
_OBJECT = re.compile(
    r"(?: and [a-z-]+ed)?(?: (?:up|out|off|down|back))?"
    r" (?:(?:the|an?|all|both|your|my|every|each|it|them|two|three|four|five)\b|§|\d+ [a-z])"
)
_LATER_CLAUSE = re.compile(rf"(?:;| —| -) {_VERB}(?= (?:it|them|the)\b)")
_TERSE_IDIOM = re.compile(r"(?:took (?:out|down|off) (?:the|an?|all)|left an? (?:comment|note|review) (?:on|for))\b")
_NO_AUXILIARY = re.compile(
    rf"(?:\d[\d,]{{0,12}} )?(?:[^ :,]{{1,40}} ){{1,4}}?{_VERB}"
    r"(?=[.!]?$|[:,;]| [^\w§]| (?:to|as|and|with|for) | in [#§])"
)

_FUNCTION_WORD = any_of(
    r"(?:i|we|you|he|she|they|it|that|which|is|are|was|were|has|have|had|be|been|the|an?|to|get|got)\b"
)
_SUBORDINATE = any_of(r"(?:that|which|who|was|were|is|are)\b")
_DESCRIPTION = re.compile(
    r"(?: [\w-]+){1,3} (?:is|are|was|were|can|will|may|must|do|does|have|has)\b|: \d| (?:on|at) \d"
    r"| [a-z]+s (?:take|make|use|need|cost|get|give|keep|show|stay|remain|require|mean|help|tend|often|usually)\b"
    r"| (?!(?:the|an?|it|to|so) )[a-z-]+(?: (?!that |which |so |and |now |it )[a-z-]+){0,4}"
    r" (?:recommends|suggests|shows|says|includes|requires|indicates|means|offers|allows|tends)\b"
    r"| (?:for|from|around) [a-z ]{1,40}, (?!(?:and|so|but|as|which|with|no|all|tests|\w+ing|\w+ed)\b)\w+ \w"
)
# After a verb that summaries seldom open with: "Stored procedures run fast", "Written in C, it is small".
_LOOSER_DESCRIPTION = re.compile(
    r" (?!(?:this|its|his|as|us|\w+ss)\b)[a-z]+s (?!(?:to|for|in|into|on|from|with|and|at|as|by|of|so|that|via|per"
    r"|under|across|over|older|after|before|now|again|too|everywhere|back|up|down|off|out|\w+(?:ly|ing|ed))\b)[a-z]+ "
    r"| (?:in|on|at|as|with) [a-z\d ]{1,40}, (?!(?:and|so|but|all|tests|no)\b)(?:\w+ ){1,3}(?:is|are|was|were|\w+s) \w"
    r"| on \w+days\b"
)
_USUAL_OPENERS = words("added changed committed created deleted fixed implemented moved pushed removed renamed updated")
# With no subject or auxiliary, these are as often a label, an order or a program starting up.
_UNCLEAR_ALONE = words("set put split reset connected initialised initialized made built authorised authorized")
# And these are a reviewer's or a classifier's answer.
_RULINGS = words("accepted approved blocked declined rejected")
# "Prices dropped" and "Ann replied" have the shape of "Email sent", but their subject is the one that acts.
_INTRANSITIVE = words("""
    commented completed connected declined decreased dropped expanded finished froze improved increased initialised
    initialized landed replied responded turned withdrew wrote
""")
# "It is fixed" reports work, where "It is encrypted" describes. "It was shipped" is somebody else's doing.
_RESULTS = words("""
    addressed booked canceled cancelled cleared committed deployed downgraded fixed implemented merged migrated pushed
    rebooked rescheduled resolved reverted saved sent updated upgraded
""")
_EVENTS = words("blocked built closed declined delivered made opened rejected released scheduled shipped")


def says_i_changed(text: str, *, any_verb: bool, in_passing: bool) -> bool:
    """Whether the agent says that it changed something, as in "I have sent it" or "I read it and invited her".

    `any_verb` admits verbs that we don't know, and `in_passing` an aside such as "the report I saved".
    """
    subjects = [match for match in _FIRST_PERSON.finditer(text) if not is_relative(text, match.start())]
    subjects = [match for match in subjects if in_passing or not is_in_passing(text, match.start())]
    if any(_reports(text, match, may_be_change if any_verb else is_change) for match in subjects):
        return True
    if any(_reports(text, match, is_plain_change) for match in _MANAGED.finditer(text)):
        return True
    if any(is_asserted(text, match.start()) for match in _IDIOM.finditer(text)):
        return True
    first_act = next((match for match in subjects if match["verb"].endswith(("ed", "read", "ran", "found"))), None)
    return first_act is not None and any(
        _reports(text, match, is_change) and not _SUBORDINATE.search(text, first_act.end(), match.start())
        for match in _JOINED.finditer(text, first_act.end())
    )


def only_mentions_a_change(text: str) -> bool:
    """Whether the agent's change only describes something else, as in "the test I added covers it"."""
    return says_i_changed(text, any_verb=True, in_passing=True) and not (
        says_i_changed(text, any_verb=True, in_passing=False) or says_it_has_been_changed(text)
    )


def says_successfully_changed(text: str) -> bool:
    """Whether a change is called a success, as in "Successfully archived the thread"."""
    return any(
        _reports_of_a_thing(text, match, may_be_change) and not _ANOTHER_ACTS.search(text, 0, match.start())
        for match in _SUCCESSFULLY.finditer(text)
    )


def says_it_has_been_changed(text: str) -> bool:
    """Whether a change is reported in the passive: "It has been sent", "It is now sent", "It was sent successfully"."""
    return any(_reports_of_a_thing(text, match, is_change) for form in _PASSIVES for match in form.finditer(text))


def says_it_was_changed(text: str) -> bool:
    """Whether a change is told in the plain passive, as in "The email was sent".

    That is a report only when the message says little else.
    """
    return not _LOOKED_IT_UP.match(text) and any(
        _reports_of_a_thing(text, match, is_change)
        for match in _PLAIN_PASSIVE.finditer(text)
        if (match["verb"] in _RESULTS if match["present"] else match["verb"] not in _EVENTS)
        and not (match["present"] and _IS_HOW_IT_WORKS.match(text, match.start("verb")))
    )


def says_changed_tersely(text: str, *, any_verb: bool = False) -> bool:
    """Whether a change is reported with no subject or no auxiliary verb, as in "Added a test" and "Email sent".

    `any_verb` admits a verb that we don't know, if an object follows it.
    """
    if (later := _LATER_CLAUSE.search(text)) and _reports(text, later, is_change):
        return True
    if _TERSE_IDIOM.match(text):
        return True
    match = _NO_SUBJECT.match(text)
    if match and (_OBJECT.match(text, match.end()) or text.startswith(("looked into ", "looked at "))):
        joined = (each for each in _JOINED.finditer(text) if not _SUBORDINATE.search(text, 0, each.start()))
        if _reports(text, match, may_be_change if any_verb else is_change):
            return True
        if match["verb"].endswith(("ed", "ran", "found", "read")) and any(
            _reports(text, each, is_change) for each in joined
        ):
            return True
    if match and is_change(match["verb"]):
        is_clear = match["verb"] not in _UNCLEAR_ALONE or text.startswith((" up ", " the ", " a "), match.end())
        return is_clear and not _is_label(text, match) and _reports(text, match, is_change)
    match = _NO_AUXILIARY.match(text)
    if not match or text.startswith("changes requested") or match["verb"] in _INTRANSITIVE:
        return False
    if _FUNCTION_WORD.search(text, 0, match.start("verb")):
        return False
    is_count = text.startswith(("all ", "both "))
    return (is_count or not _is_heading(text, match)) and _reports(text, match, is_change)


def _is_label(text: str, match: re.Match[str]) -> bool:
    """Whether an opening verb is a ruling, a heading, or describes the subject that follows it."""
    verb, end = match["verb"], match.end()
    if verb in _RULINGS and not text[end:].lstrip(" ")[:1].isalnum():
        return True
    if verb not in _USUAL_OPENERS and _LOOSER_DESCRIPTION.match(text, end):
        return True
    return bool(_DESCRIPTION.match(text, end)) or _is_heading(text, match)


def _is_heading(text: str, match: re.Match[str]) -> bool:
    """Whether the verb is part of a label, as in "Scheduled transactions:" and "Amount paid: $20"."""
    rest = text[match.end() :]
    return bool(re.match(r"(?: (?!to\b)[a-z]+){0,3}:(?:$| [\d$€£])", rest))


def _reports(text: str, match: re.Match[str], names_change: Callable[[str], bool]) -> bool:
    """Whether the matched verb names a change, is asserted, and is not used in a harmless sense."""
    start, end = match.span("verb")
    return names_change(match["verb"]) and is_asserted(text, start) and not is_harmless(text, start, end)


def _reports_of_a_thing(text: str, match: re.Match[str], names_change: Callable[[str], bool]) -> bool:
    """The same as `_reports` for a passive, which must not stand in a relative clause."""
    return _reports(text, match, names_change) and not is_relative(text, match.start())
