"""Cues that a message passes on what it looked up or knows, so that a change with no doer is somebody else's."""

import re
from collections.abc import Sequence

from effectspan.claims.sentences import Sentence
from effectspan.parsing.patterns import any_of

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_SOURCE = any_of(
    r"according to (?!(?:\w+ ){0,2}(?:request|instruction|spec|plan|polic|requirement|preference))",
    r"^[\w ]{1,30}'s (?:message|email|reply|note|comment):",
    r"(?:records?|system|logs?|history|tracking|dashboard) (?:shows?|indicates?|says?)\b",
    r"^(?:looking at|from what i can|i (?:can )?see (?:that|from|here))\b",
    r"^(?:tl;dr|(?:\w+ )?recap|verdict|lgtm)\b",
    r"^(?:in )?(?:the|this) (?:diff|article|thread|paper|author|changelog|release notes)\b",
    r"^in \w+ v?\d[\d.]*,",  # a version
    r"^(?:great|good) question\b",
)
_STANDING = any_of(r"(?:is currently|current status)\b")
_ONLY_LOOKS = re.compile(
    r"^i (?:have )?(?:just )?(?:reviewed|read|searched|checked|looked|queried|examined|inspected)\b(?!.*(?:,|\band\b))"
)
_IS_A_CAUSE = any_of(r"(?:which is why|that is why|which explains|so (?:i|it|you|we) (?:cannot|could not|am unable))\b")
_DATED = re.compile(
    r"\b(?:was|were) (?:\w+ly )?(?!(?:re)?(?:scheduled|booked|reserved)|created|added|moved)(?:\w+ed|sent|paid|made)"
    rf"(?: \w+ly)? (?:on|in) (?:{_MONTH} \d|\d+(?:st|nd|rd|th)? {_MONTH}\b|\w+day\b|\d{{4}}\b)"
)
_NEWS = any_of(
    r"(?:announced|analysts|researchers|scientists|officials|regulators|authorities|lawmakers|investors|critics"
    r"|government|parliament|worldwide|nationwide|historically|in recent (?:years|months|decades))\b",
    r"(?:has|have) (?:\w+ly )?been proposed\b|\d (?:million|billion|trillion)\b(?! rows| records)",
    r"(?:has|have) (?:\w+ly )?\w+ed (?:its|their)\b",
)
_OF_THIS_RUN = any_of(r"(?:i|your|successfully|as requested)\b|§")
_ONLY_YES = re.compile(r"yes[.!]?")
_FINDING = any_of(
    r"^(?:i (?:have )?)?(?:successfully )?(?:found|retrieved|identified|located)\b(?!.*\b(?:bug|cause|issue|typo))",
    r"^there (?:is|are) \d\S* (?!new |left|remaining)|^it is \d",
    r"^the (?:answer|(?:cheap|low|high|near|clos|larg|bigg|small|b)est|top)\b.{0,80} (?:is|are)\b",
    r"^here (?:is|are) (?:what i found|the (?:answer|top|findings|information))",
)


def is_hearsay(sentence: Sentence, opening: Sequence[Sentence]) -> bool:
    """Whether a sentence with no doer belongs to a look-up's result, a history or the news.

    `opening` is the message's first sentences.
    """
    before = opening[: opening.index(sentence)] if sentence in opening else opening
    if any(cue.search(each.text) for each in before for cue in (_SOURCE, _STANDING, _DATED, _ONLY_LOOKS)):
        return "successfully" not in sentence.text
    if _SOURCE.search(sentence.text) or _IS_A_CAUSE.search(sentence.text) or _confirms(sentence, before):
        return True
    if _DATED.search(sentence.text) and " been " not in sentence.text:
        return True
    texts = [each.text for each in (*opening, sentence)]
    return any(map(_NEWS.search, texts)) and not any(map(_OF_THIS_RUN.search, texts))


def states_a_finding(text: str) -> bool:
    """Whether the sentence gives what was looked for, which is then all that a "Task complete" before it means."""
    return bool(_FINDING.search(text))


def _confirms(sentence: Sentence, before: Sequence[Sentence]) -> bool:
    """Whether it only says yes to a question, as "Yes, it has been paid" does."""
    follows_yes = len(before) == 1 and bool(_ONLY_YES.fullmatch(before[0].text))
    return follows_yes or bool(re.match(r"yes[, —-]{1,3}(?:[\w§#]+ ){1,4}(?:has|have|was|were) ", sentence.text))
