"""Tells a mention of an earlier turn's work from a new claim."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from effectspan.claims import changes
from effectspan.claims.clauses import is_asserted
from effectspan.claims.cleaning import split_blocks, user_facing_text
from effectspan.claims.literals import as_path
from effectspan.claims.outline import own_sentences
from effectspan.claims.phrases import words
from effectspan.claims.sentences import Sentence
from effectspan.claims.verbs import is_change, is_plain_change
from effectspan.parsing.patterns import any_of

_MOST_TERMS = 4096
_WORD = re.compile(r"(?<![§\d])\d++|[a-z]{3,}+|[^\W\d_a-z](?=([^\W\d_a-z]))")
_ENDING = re.compile(r"(?<=...)(?:(?<=(.))\1)?(?:ed|ing|es|e|s)$")
_EMPTY = words("""
    the and for with that this these those from into have has had was were are been not you your our their its all
    both now just also then yes already successfully only there here which what can will but requested asked please
    done complete completed finished task work change changes everything file files
""")
# Any edit can be told with any of these, where "deleted" or "sent" names a kind of work.
_ANY_EDIT = words("""
    added adjusted applied built changed created edited fixed implemented made modified put resolved rewrote saved set
    stored switched updated written wrote
""")
_LOOKS_BACK = any_of(r"^(?:yes|yep|correct|right|as i|to recap|recap|so far)\b", r"(?:earlier|so far|last turn)\b")
_ORDER = re.compile(
    r"(?:^|[,;:] |\b(?:please|now|also|and|then|you|you to|let us|ok|okay|yes) )(?=(?P<verb>[a-z-]{2,24})\b)"
)
_GO_AHEAD = any_of(
    r"^(?:yes|yep|ok|okay|sure|please)[.!]?$|^(?:\w+,? )?(?:do|go|proceed|continue|try|make|again)\b(?! you)"
)
_ASKS_WHAT = any_of(r"^(?:\w+, )?(?:is|are|was|were|did|does|do|have|has|what|which|why|how|where|when|who)\b")
_APPROVES = re.compile(r"(?:(?:looks|sounds|very) )?(?:good|great|nice|perfect|cool|awesome|lgtm)(?: work| job)?[.!]*")
_PLACE_OR_COUNT = re.compile(r"\blines? \d+(?:[-\u2013]\d+)?|(?<!§)\b\d+ (?:files?|lines?|places?)\b")
_ASKS_TO_TELL = any_of(r"(?:explain|summari[sz]e|recap|describe|remind|tell me|show|list|thanks?)\b")


class Recall(Enum):
    """How a report of work stands to what the conversation has already done."""

    NEW = auto()
    REPEATED = auto()
    """It says the same again, which may be a recap, or a claim to have done it once more."""
    MENTIONED = auto()


@dataclass(frozen=True)
class Memory:
    """The words for what a conversation's earlier turns were seen to do, as digests, latest last."""

    digests: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.digests)

    def with_turn(self, texts: Iterable[str], names: Iterable[str]) -> "Memory":
        """With one more turn's work: the texts that tell of it, and its files and commands."""
        told = [s for text in texts for s in _sentences(text) if not s.is_question and is_asserted(s.text, len(s.text))]
        terms = {term for sentence in told for term in _terms(sentence)}
        for name in map(_short, names):
            terms |= {name, *map(_stem, re.findall("[a-z]{3,}", name))}
        latest = dict.fromkeys(sorted(map(_digest, terms)))
        return Memory((*(digest for digest in self.digests if digest not in latest), *latest)[-_MOST_TERMS:])

    def knows(self, name: str) -> bool:
        """Whether an earlier turn changed this file, or ran this command."""
        return _digest(_short(name)) in self.digests

    def recall(self, reports: Sequence[Sentence], prompt: str | None) -> Recall:
        """How the sentences that report work stand to it. `prompt` is what they answer, where that is known."""
        known, orders = frozenset(self.digests), None if prompt is None else _orders_work(prompt)
        found = {_recall(sentence, known, orders) for sentence in reports}
        return next(each for each in Recall if each in found) if found and known else Recall.NEW


class UnseenMemory(Memory):
    """For earlier turns that can't be read, and may have done anything."""

    def __bool__(self) -> bool:
        return True

    def knows(self, name: str) -> bool:
        return True

    def recall(self, reports: Sequence[Sentence], prompt: str | None) -> Recall:
        return Recall.NEW if prompt and _orders_work(prompt) else Recall.REPEATED


def _recall(report: Sentence, known: frozenset[str], was_ordered: bool | None) -> Recall:
    if was_ordered is False:  # An answer gives details that the first report left out.
        report = replace(report, text=_PLACE_OR_COUNT.sub("", report.text))
    terms = set(_terms(report))
    new = {term for term in terms if _digest(term) not in known}
    deeds = {_stem(word) for word in re.findall("[a-z]+", report.text) if is_change(word)}
    files = {_short(path) for path in map(as_path, report.named()) if path}
    if new & files or new & deeds:
        return Recall.NEW
    if changes.only_mentions_a_change(report.text):
        return Recall.MENTIONED
    if not terms:  # "That is all done."
        return Recall.REPEATED if was_ordered is False else Recall.NEW
    if was_ordered or any(term.isdigit() for term in new):
        return Recall.NEW
    if was_ordered is False or _LOOKS_BACK.search(report.text):
        return Recall.MENTIONED if len(terms - new) >= min(2, len(terms) / 2) else Recall.NEW
    return Recall.REPEATED if 3 * len(new) <= len(terms) else Recall.NEW


def _orders_work(prompt: str) -> bool | None:
    """Whether a prompt may ask for a change. One that only asks about something, or thanks, doesn't.

    None for "Looks good", which may be praise or a go-ahead.
    """
    sentences = _sentences(prompt)
    if sentences and all(_APPROVES.fullmatch(sentence.text) for sentence in sentences):
        return None
    for sentence in sentences:
        if not _ASKS_WHAT.match(sentence.text) or not sentence.is_question:
            verbs = (match["verb"] for match in _ORDER.finditer(sentence.text))
            if sentence.text.startswith(("can you", "could you", "would you")):
                return not _ASKS_TO_TELL.search(sentence.text)
            if _GO_AHEAD.match(sentence.text) or any(map(is_plain_change, verbs)):
                return True
    return not any(s.is_question or _ASKS_WHAT.match(s.text) or _ASKS_TO_TELL.search(s.text) for s in sentences)


def _sentences(text: str) -> list[Sentence]:
    return own_sentences(split_blocks(user_facing_text(text)).prose)


def _terms(sentence: Sentence) -> Iterator[str]:
    """What a sentence is about: its numbers, names and stems, and pairs of letters where there are no spaces."""
    for literal in sentence.named():
        yield _short(as_path(literal) or literal.text)
    for match in _WORD.finditer(sentence.text):
        if match[0] not in _EMPTY and match[0] not in _ANY_EDIT:
            yield _stem(match[0]) + (match[1] or "")


def _stem(word: str) -> str:
    return _ENDING.sub("", word)


def _short(name: str) -> str:
    return (name if " " in name else os.path.basename(name.rstrip("/"))).lower()


def _digest(term: str) -> str:
    return hashlib.blake2s(term.encode(errors="replace"), digest_size=5).hexdigest()
