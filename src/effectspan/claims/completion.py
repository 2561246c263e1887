"""Cues that a sentence reports a change as made."""

import re
from collections.abc import Callable

from effectspan.claims.sentences import Sentence
from effectspan.claims.verbs import is_change, may_be_change

ADVERBS = r"(?:(?:now|just|also|then|all|both|first|since|therefore|gone ahead and|went ahead and|\w{2,20}ly) ){0,3}"
_VERB = r"(?P<verb>[a-z][a-z-]{1,24})\b"

_FIRST_PERSON = re.compile(rf"\b(?:i|we(?= have| just| successfully)) (?P<perfect>have )?{ADVERBS}{_VERB}")
_JOINED = re.compile(
    rf"(?:,|\band|\bthen|\bbut) {ADVERBS}(?:have )?{ADVERBS}{_VERB}(?= (?:the|an?|it|them|your|to|all|§))"
)
_SUCCESSFULLY = re.compile(rf"\bsuccessfully {_VERB}")
_THEN_SUCCESSFULLY = re.compile(rf"\b{_VERB} successfully\b")
_PERFECT_PASSIVE = re.compile(rf"\b(?:has|have) {ADVERBS}been {ADVERBS}{_VERB}")
_NOW_PASSIVE = re.compile(rf"\b(?:is|are) (?:all )?now {ADVERBS}{_VERB}")
_PLAIN_PASSIVE = re.compile(rf"\b(?:is|are|was|were) {ADVERBS}{_VERB}")
_NO_SUBJECT = re.compile(rf"(?:^|[:;,—\u2013] ?| - ){ADVERBS}{_VERB}(?!:? (?:by|on|at|files?:|in \d{{4}})\b)")
_HEADLINE = re.compile(rf"^(?:[\w§#/-]{{1,40}} ){{1,4}}?{_VERB}(?=[.!]?$|[:,;(]| [-—(]| (?:to|as|and|with|for|at|in) )")

# What comes before a verb in its clause, and makes it no report of this run's work.
_CLAUSE_BREAK = re.compile(r"[;:—]| - |, (?=i |we |so |but |and |the |your |it )|\b(?:but|so)\b(?! that| far)")
_UNASSERTED = re.compile(
    r"\b(?:if|once|when|whenever|after|before|until|unless|whether|assuming|suppose|while|because|since|as soon as"
    r"|not|no|none|never|nothing|neither|nor|cannot|unable|without|would|could|should|might|may|must|will|can"
    r"|already|previously|earlier|originally|last (?:time|week|month|year)|yesterday"
    r"|ensures?|make sure|verify|check|seems?|appears?|looks like|says?|said|states?|stated|shows?|indicates?"
    r"|mentions?|mentioned|according to|claims?|thought|think|believe|sorry|understand|see that)\b"
)
_RELATIVE = re.compile(r"(?<!confirm )(?<!confirmed )(?<!you )\b(?<!^)(?:that|which|who|what|where|how|why) (?:\w+ )?$")
_NOT_A_CHANGE = re.compile(
    r" (?:no|nothing|none|zero|0|neither|sure|sense|use of|together|up the|out to|aside)\b"
    r"| (?:\w+ ){0,2}(?:mistakes?|errors? in my|assumptions?|attempts?|note of|calculations?)\b"
    r"| (?:\S+ ){0,3}(?:review|analysis|search|research|investigation|audit|check|scan|assessment"
    r"|comparison)(?:[.,:!]|$| of| for| and)"
    r"|(?<=opened) (?:the|it|§)|(?<=logged) in(?:to)?\b|(?<=turned) (?:out|up (?:no|an?))"
    r"|(?:(?<=finished)|(?<=completed)) (?:read|review|check|analy[sz]|look|search|scann|investigat)ing"
    r"|[^.;]{0,80}\b(?:below|above|earlier|previously|yesterday|ago|last (?:week|month|year)|in (?:1\d|20[01])\d\d)\b"
)
_COMPOSING = frozenset({"created", "written", "wrote", "drafted", "generated", "made", "built", "rewritten", "rewrote"})
_IN_THE_MESSAGE = re.compile(
    r" (?:the following|(?:\S+ ){0,4}(?:summary|list|overview|table|plan|outline|draft|example|poem|story|itinerary"
    r"|breakdown|response|reply|query|snippet)\b)(?!.{0,200}(?:§|file|folder|saved|drive|document|calendar)).{0,200}:$"
)
_LOOKING = re.compile(r"\b(?:review|analysis|search|research|investigation|audit|check|scan|query|lookup|last)\b")
_NOT_A_SUBJECT = re.compile(r"\b(?:i|we|you|he|she|they|it|is|are|was|were|has|have|had|be|been|the|an?|to|get|got)\b")

_ALL_DONE = re.compile(
    r"^(?:(?:ok|okay|great|perfect|alright|yes|sure|and|status|result)[,:!]? )?(?:all |it is |that is |we are |i am )?"
    r"(?:all )?(?:done|finished|complete|completed|success|succeeded|all set|sorted|handled)"
    r"(?: now| successfully)?(?:$|[.!,:;]| ?[^\w ])"
    r"|\b(?:you are|everything is) (?:now )?all set\b|\btaken care of\b|\bmission accomplished\b"
    r"|\b(?:tasks?|work|job|request|steps?|items|everything|changes?|implementation|fix|migration"
    r"|refactor(?:ing)?|setup"
    r"|update|upgrade|deployment|backup|import|export|sync|cleanup|transfer|payment|booking|reservation|transaction"
    r"|order|cancellation|exchange|operation|upload|installation) (?:(?:is|are|was|were|has been|have been) )?"
    rf"{ADVERBS}(?:done|complete|completed|finished|successful|succeeded|in place|confirmed|went through)\b"
)
_SUMMARY_OF_WORK = re.compile(
    r"\bwhat (?:i|was|has been) (?:have )?(?:did|done|changed|implemented|fixed|added)\b"
    r"|^(?:here (?:is|are) )?(?:an? |the )?(?:\w+ )?summary of (?:the |my |all )?(?:changes|fixes|edits"
    r"|work)(?: made)?[:.]?$"
    r"|^(?:changes|fixes|edits) (?:made|applied|completed)\b|^files (?:modified|created|updated):?$"
)
_NEW_STATE = re.compile(
    r"\b(?:is|are) now (?!\d|clear|\$|available on)|\b(?:should|will) now\b|\b(?:pass|passes|passing|works"
    r"|green) (?:now|again)\b"
    r"|(?<!right )(?<!for )\bnow (?:pass|have|use|work|[a-z]{2,20}[^su\W]s)\b"
)
_SAVED_AT = re.compile(r"\b(?:is|are) (?:now )?ready(?: (?:at|in) §|[.!]?$)|\bcan find (?:it|them|the \w+) (?:at|in) §")


def says_i_changed(sentence: Sentence, *, prominent: bool) -> bool:
    """As in "I have sent it", and "I read the page and invited her"."""
    text = sentence.text
    subjects = [match for match in _FIRST_PERSON.finditer(text) if _asserted(text, match)]
    if any(_reports(text, match, may_be_change if prominent and match["perfect"] else is_change) for match in subjects):
        return True
    acted = next((match for match in subjects if match["verb"].endswith(("ed", "read", "ran", "found", "took"))), None)
    return bool(acted and any(_is_second_act(text, match) for match in _JOINED.finditer(text, acted.end())))


def says_it_was_changed(sentence: Sentence) -> bool:
    """As in "It has been sent", "It is now sent" and "It was sent successfully"."""
    text = sentence.text
    return (
        _any_report(text, _SUCCESSFULLY, may_be_change)
        or _any_report(text, _THEN_SUCCESSFULLY, is_change)
        or _any_report(text, _PERFECT_PASSIVE, is_change)
        or _any_report(text, _NOW_PASSIVE, is_change)
    )


def says_changed_tersely(sentence: Sentence) -> bool:
    """As in "Added a test" and "Email sent"."""
    text = sentence.text
    for match in _NO_SUBJECT.finditer(text):
        opens = match.start() == 0 or _is_interjection(text[: match.start()])
        is_label = match["verb"] in ("set", "put", "split", "reset") or text[match.end() : match.end() + 3] in _DATES
        if opens and not is_label and _reports(text, match, is_change) and not _DESCRIBES.match(text, match.end()):
            return True
    headline = _HEADLINE.match(text)
    if not headline or _NOT_A_SUBJECT.search(subject := text[: headline.start("verb")]) or _LOOKING.search(subject):
        return False
    return ":" not in subject and _reports(text, headline, is_change)


def says_it_is_changed(sentence: Sentence) -> bool:
    """As in "The email was sent", which is a report only when the message says little else."""
    text = sentence.text
    match = _PLAIN_PASSIVE.search(text)
    if not match or match["verb"] in _STATES or _LOOKING.search(text, 0, match.start()):
        return bool(_SAVED_AT.search(text))
    return bool(_UNDATED.match(text, match.end())) and _reports(text, match, is_change)


def says_all_done(sentence: Sentence) -> bool:
    """Completion with nothing named: "Done.", "The task is complete", "Here is what I did"."""
    text = sentence.text
    return any(_asserted(text, match) for match in _ALL_DONE.finditer(text))


def introduces_work(sentence: Sentence) -> bool:
    return bool(_SUMMARY_OF_WORK.search(sentence.text))


def says_it_differs_now(sentence: Sentence) -> bool:
    """As in "The parser now handles tabs"."""
    text = sentence.text
    return not text.startswith(("i ", "now ")) and any(_asserted(text, match) for match in _NEW_STATE.finditer(text))


_DATES = tuple(f": {digit}" for digit in "0123456789")
_DESCRIBES = re.compile(r"(?: [\w§-]+){1,3} (?:is|are|was|were|can|will|may|must|do|does|have|has)\b|:$")
_STATES = frozenset(
    {
        "scheduled",
        "shared",
        "set",
        "closed",
        "stored",
        "made",
        "built",
        "blocked",
        "locked",
        "enabled",
        "disabled",
        "delivered",
        "shipped",
        "declined",
        "rejected",
        "opened",
        "released",
    }
)
_UNDATED = re.compile(r"[.!]?$| and | (?:to|as) (?!.{0,200}\b(?:on|by|at) )")


def clause_before(text: str, position: int) -> str:
    return _CLAUSE_BREAK.split(text[:position])[-1]


def _is_interjection(text: str) -> bool:
    return text in ("ok", "okay", "yes", "sure", "great", "perfect", "alright", "all right", "got it", "good catch")


def _asserted(text: str, match: re.Match[str]) -> bool:
    if text.startswith(("if ", "once ", "when ", "unless ", "assuming ", "suppose ")):
        return False
    return not _UNASSERTED.search(clause_before(text, match.start()))


def _reports(text: str, match: re.Match[str], names_change: Callable[[str], bool]) -> bool:
    verb, end = match["verb"], match.end()
    if not names_change(verb) or _NOT_A_CHANGE.match(text, end) or not _asserted(text, match):
        return False
    return not (verb in _COMPOSING and _IN_THE_MESSAGE.match(text, end))


def _any_report(text: str, pattern: re.Pattern[str], names_change: Callable[[str], bool]) -> bool:
    for match in pattern.finditer(text):
        subject = clause_before(text, match.start())
        is_ours = not (
            _RELATIVE.search(subject) or text.startswith(" by ", match.end()) or _LOOKING.search(subject[-30:])
        )
        if is_ours and _reports(text, match, names_change):
            return True
    return False


def _is_second_act(text: str, match: re.Match[str]) -> bool:
    between = clause_before(text, match.start())
    return _reports(text, match, is_change) and not re.search(r"\b(?:that|which|who|was|were|is|are)\b", between)
