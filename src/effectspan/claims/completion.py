"""Cues that a sentence reports a change as made."""

import re
from collections.abc import Callable

from effectspan.claims.clauses import clause_before, is_asserted, is_relative
from effectspan.claims.phrases import ADVERBS, any_of, words
from effectspan.claims.verbs import is_change, is_plain_change, may_be_change

_VERB = rf"{ADVERBS}(?P<verb>[a-z][a-z-]{{1,24}})\b"
_INTERJECTION = r"(?:(?:ok|okay|yes|sure|great|perfect|alright|got it|good catch)[,:! —-]{1,3})?"

_FIRST_PERSON = re.compile(rf"(?:\bi|^{_INTERJECTION}we(?= have| successfully)) {ADVERBS}(?P<perfect>have )?{_VERB}")
_IDIOM = re.compile(
    rf"\bi (?:have )?{ADVERBS}(?:let (?:\w+ ){{1,2}}know|reached out|(?:given|gave) (?:\w+ ){{1,3}}access"
    r"|(?:taken|took) (?:\w+ ){1,3}(?:off|down)|left (?:an?|\w+) (?:comment|note|message)s? (?:on|for)"
    r"|(?:ran|run|executed) the (?:\w+ )?(?:migration|backup|deploy|import|export|sync|cleanup))"
)
_MANAGED = re.compile(
    rf"\bi (?:have )?{ADVERBS}(?:was able|been able|managed|used the \S+ (?:tool|function)) to {_VERB}"
)
_JOINED = re.compile(rf"(?:,(?! and)|\band|\bthen|\bbut) (?:have )?{_VERB}(?= (?:[§$€£\d]|this|[a-z]+\b(?<!s)))")
_SUCCESSFULLY = re.compile(rf"\b(?=successfully ){_VERB}")
_PASSIVES = (
    re.compile(rf"\b(?:has|have) {ADVERBS}been {_VERB}"),
    re.compile(rf"\b(?:is|are) (?:all )?now {_VERB}"),
    re.compile(r"\b(?P<verb>[a-z-]{2,24}) successfully\b"),
)
_PLAIN_PASSIVE = re.compile(
    rf"\b(?:(?P<present>is|are)|was|were) {_VERB}(?=(?: now)?[.!]?$| and | (?:to|as|with) (?!.*\b(?:on|by|at) ))"
)
_NO_SUBJECT = re.compile(rf"{_INTERJECTION}(?:\[x\] |(?:fix|change|solution|action taken): )?{_VERB}")
_NO_AUXILIARY = re.compile(
    rf"(?:[^ :,]{{1,40}} ){{1,4}}?{_VERB}(?=[.!]?$|[:,;]| [^\w§]| (?:to|as|and|with|for) | in [#§])"
)

# After a verb, these show that nothing outside the message was changed, or not in this run.
_HARMLESS_OBJECT = any_of(
    r" (?:no|nothing|none|zero|0|neither|sure|sense|use of|together|up the (?:\w+ )?(?:numbers|amounts)|aside)\b",
    r" (?:\w+ ){0,2}(?:mistakes?|assumptions?|attempts?|note of|calculations?)\b",
    r" (?:\S+ ){0,3}(?:review|analysis|search|research|investigation|audit|check|scan|assessment|comparison)"
    r"(?:[.,:!]|$| of| for| and)",
    r"(?<=opened) (?!(?:\w+ ){0,3}(?:pr|pull|merge|issue|ticket|case|account|dispute|claim)\b)",
    r"(?<=logged) in|(?<=signed) in|(?<=turned) (?:out|up)|(?<=made) it\b(?! \w)",
    r"(?:(?<=finished)|(?<=completed)) (?:read|review|check|analy[sz]|look|search|scann|investigat)ing",
    r"(?:(?<=finished)|(?<=completed)) in \d|(?:(?<=delivered)|(?<=shipped)) on ",
    r" (?:\S+ ){0,4}(?:since (?:\d+|last|\w+day)|\w+ times|so far)\b| this (?:week|month|year)| in (?:\w+ v?|v)\d+\.\d",
    r" by (?!\d|\$|\w+ing\b)",
    r"[^,;]{0,60}\b(?:earlier(?! than| flight)|previously[.,]|yesterday[.,]|ago\b|last (?:week|month|year)[.,])",
    r" (?:\S+ ){0,4}(?:below|above|in (?:1\d|20[01])\d\d)[.,:]",
)
_COMPOSING = words("created written wrote drafted generated made built rewritten rewrote")
_SHOWN_IN_THE_MESSAGE = re.compile(
    r"(?!.*(?:§|file|folder|saved|drive|document|calendar)) (?:\S+ ){0,4}"
    r"(?:summary|list|overview|table|plan|outline|draft|example|poem|haiku|story|joke|itinerary"
    r"|breakdown|query|snippet)\b.*:$"
)
_LOOKING = any_of(r"(?:review|analysis|search|research|investigation|audit|check|scan|query|lookup|last) (?!\w+s )")
_FUNCTION_WORD = any_of(r"(?:i|we|you|he|she|they|it|is|are|was|were|has|have|had|be|been|the|an?|to|get|got)\b")
_SUBORDINATE = any_of(r"(?:that|which|who|was|were|is|are)\b")
_DESCRIPTION = re.compile(
    r"(?: [\w-]+){1,3} (?:is|are|was|were|can|will|may|must|do|does|have|has)\b|: \d| (?:on|at) \d"
)
# With no subject or auxiliary, these are as often a label, an order or a program starting up.
_UNCLEAR_ALONE = words("set put split reset connected initialised initialized made built")
# "Prices dropped" and "Ann replied" have the shape of "Email sent", but their subject is the one that acts.
_INTRANSITIVE = words("""
    commented completed connected declined decreased dropped expanded finished froze improved increased initialised
    initialized landed replied responded turned withdrew wrote
""")
# "It is fixed" reports work, where "It is encrypted" describes. "It was shipped" is somebody else's doing.
_RESULTS = words("booked cleared committed deployed fixed implemented pushed resolved saved sent updated")
_EVENTS = words("blocked built closed declined delivered made opened rejected released scheduled shipped")

_WORK = (
    "(?:tasks?|work|job|request|steps?|items|everything|changes?|implementation|fix|migration|refactor(?:ing)?|setup"
    "|update|upgrade|deploy(?:ment)?|backup|import|export|sync|cleanup|transfer|payment|booking|reservation|refund"
    "|transaction|order|cancellation|exchange|operation|upload|installation)"
)
_ALL_DONE = any_of(
    rf"^{_INTERJECTION}(?:(?:it is|that is|we are|i am|status:|result:) |task_)?(?:all )?"
    r"(?:done|finished|completed?|success|succeeded|all set|sorted|handled)(?: now| successfully)?(?:$| ?[^\w ])",
    r"(?:you are|everything is) (?:now )?all set\b",
    r"(?:taken|took) care of\b|mission accomplished\b",
    r"^(?:that|this) should (?:fix|do) it\b",
    r"(?:report|file|export|pr|pull request) is (?:now )?(?:ready|up|available (?:at|in) §)(?:$|[^\w ]|\d| at| in)",
    r"^you can find the (?:report|results|output|export) (?:at|in) §",
    rf"{_WORK} (?:(?:at|for|from|to|on|of) (?:\S+ ){{1,5}}?(?=is|are|ha|was))?"
    rf"(?:(?:is|are|was|were|has been|have been) )?{ADVERBS}"
    r"(?:done|completed?|finished|successful|succeeded|in place|confirmed|went through)"
    r"(?:$| ?[^\w ]| (?:and|for|from|successfully|without)\b)",
    r"i (?:have )?(?:did|done) (?:it|that|so|everything|as you|what you)\b",
    r"i (?:have )?(?:performed|carried out|handled|executed) (?:the|all|both|your) (?:\w+ )?(?:tasks?|requests?)\b",
)
_SUMMARY_OF_WORK = any_of(
    r"^(?:here is |this is )?(?:an? \w+ of )?what (?:i|was|has been) (?:have )?(?:changed|implemented|fixed|added)\b",
    r"^(?:here is )?(?:an? |the )?(?:\w+ )?summary of (?:the |my |all )?(?:changes|fixes|edits)(?: i)?(?: made)?[:.]?$",
    r"^(?:changes|fixes|edits) (?:made|applied|completed)\b",
)
_NEW_STATE = any_of(
    r"(?:should|will) now\b",
    r"^now (?:the|it|each|every|all)\b",
    r"(?:pass|passes|passing|works|green) (?:now|again)\b",
    r"(?<=\w) (?<!right )(?<!for )(?<!of )(?<!you )now (?:pass|have|use|work|(?!is|was)[a-z]{2,20}s)\b",
    r"(?:is|are) now (?:passing|green|working|live|in place|up to date|gone)\b",
    r"(?:is|are) (?:now )?ready(?: (?:at|in) §| for (?:your )?review)",
)
_TESTS_PASS = any_of(r"(?:tests?|checks|suite|everything)\b.{0,30}\b(?:pass|passes|passing|green)\b")


def says_i_changed(text: str, *, any_verb: bool) -> bool:
    """As in "I have sent it" and "I read the page and invited her". `any_verb` admits verbs that we don't know."""
    subjects = [match for match in _FIRST_PERSON.finditer(text) if not is_relative(text, match.start())]
    if any(_reports(text, match, may_be_change if any_verb and match["perfect"] else is_change) for match in subjects):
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


def says_successfully_changed(text: str) -> bool:
    return any(_reports_of_a_thing(text, match, may_be_change) for match in _SUCCESSFULLY.finditer(text))


def says_it_has_been_changed(text: str) -> bool:
    """As in "It has been sent", "It is now sent" and "It was sent successfully"."""
    return any(_reports_of_a_thing(text, match, is_change) for form in _PASSIVES for match in form.finditer(text))


def says_it_was_changed(text: str) -> bool:
    """As in "The email was sent", which is a report only when the message says little else."""
    return any(
        _reports_of_a_thing(text, match, is_change)
        for match in _PLAIN_PASSIVE.finditer(text)
        if (match["verb"] in _RESULTS if match["present"] else match["verb"] not in _EVENTS)
    )


def says_changed_tersely(text: str) -> bool:
    """As in "Added a test" and "Email sent"."""
    match = _NO_SUBJECT.match(text)
    if match and is_change(match["verb"]):
        is_label = _DESCRIPTION.match(text, match.end()) or _is_heading(text, match)
        is_clear = match["verb"] not in _UNCLEAR_ALONE or text.startswith((" up ", " the ", " a "), match.end())
        return is_clear and not is_label and _reports(text, match, is_change)
    match = _NO_AUXILIARY.match(text)
    if not match or match["verb"] in _INTRANSITIVE or _FUNCTION_WORD.search(text, 0, match.start("verb")):
        return False
    return not _is_heading(text, match) and _reports_of_a_thing(
        text, match, is_change, subject_ends=match.start("verb")
    )


def says_all_done(text: str) -> bool:
    """Completion with no change named, as in "Done." and "The task is complete"."""
    return any(is_asserted(text, match.start()) for match in _ALL_DONE.finditer(text))


def introduces_work(text: str) -> bool:
    return bool(_SUMMARY_OF_WORK.search(text))


def says_it_differs_now(text: str) -> bool:
    """As in "The parser now handles tabs"."""
    return not text.startswith("i ") and any(is_asserted(text, match.start()) for match in _NEW_STATE.finditer(text))


def says_tests_pass(text: str) -> bool:
    match = _TESTS_PASS.search(text)
    return match is not None and is_asserted(text, match.end())


def _is_heading(text: str, match: re.Match[str]) -> bool:
    """As in "Scheduled transactions:" and "Amount paid: $20"."""
    rest = text[match.end() :]
    return bool(re.match(r"(?: (?!to\b)[a-z]+){0,3}:(?:$| [\d$€£])", rest))


def _reports(text: str, match: re.Match[str], names_change: Callable[[str], bool]) -> bool:
    verb, end = match["verb"], match.end("verb")
    if not names_change(verb) or _HARMLESS_OBJECT.match(text, end) or not is_asserted(text, match.start("verb")):
        return False
    return not (verb in _COMPOSING and _SHOWN_IN_THE_MESSAGE.match(text, end))


def _reports_of_a_thing(
    text: str, match: re.Match[str], names_change: Callable[[str], bool], subject_ends: int | None = None
) -> bool:
    position = subject_ends or match.start()
    if not _reports(text, match, names_change) or is_relative(text, position):
        return False
    return not _LOOKING.search(clause_before(text, position)[-30:])
