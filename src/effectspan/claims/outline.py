"""The shape of a message: which sentences are the agent's own, and which of them carry its report."""

from dataclasses import dataclass

from effectspan.claims.cues import COURTESY
from effectspan.claims.sentences import Sentence, split_sentences
from effectspan.parsing.patterns import any_of

MAX_PROSE = 65_536  # characters; the middle of anything longer is skipped
_OPENING, _CLOSING = 3, 2

_INTRODUCES_OTHER_WORDS = any_of(
    r"^(?:\w+[,!] )?(?:here|below) is (?:an?|the|your|one) (?:\S+ ){0,3}?"
    r"(?:draft|template|example|sample|translation|poem|story|letter|transcript|wording|changelog|commit message"
    r"|(?:email|message|reply|response) (?:you|that you|from))\b.{0,200}:$",
    r"^(?:suggested|proposed|draft|example|sample)\b.{0,40}:$",
    r"(?:says|said|wrote|reads|states|writes|(?:could|can|might) (?:say|send|write)(?: \w+){0,3}):$",
)


@dataclass(frozen=True)
class Outline:
    """A message's sentences, in selections that narrow down to those that carry its report."""

    sentences: list[Sentence]
    substance: list[Sentence]  # without thanks, good wishes and offers of more help
    main: list[Sentence]  # and without lists, tables and code, unless there is nothing else
    prominent: list[Sentence]  # the opening and the close, where a report stands


def outline_of(prose: str) -> Outline:
    sentences = own_sentences(prose)
    substance: list[Sentence] = []
    courtesies: list[Sentence] = []
    for sentence in sentences:
        (courtesies if COURTESY.search(sentence.text) else substance).append(sentence)
    main = [sentence for sentence in substance if not sentence.is_item] or substance
    return Outline(sentences, substance, main, main[:_OPENING] + main[_OPENING:][-_CLOSING:] + courtesies)


def own_sentences(prose: str) -> list[Sentence]:
    """The sentences, without a draft or somebody else's text that the message introduces and doesn't mark."""
    if len(prose) > MAX_PROSE:
        prose = f"{prose[: MAX_PROSE // 2]}\n{prose[-MAX_PROSE // 2 :]}"
    sentences = split_sentences(prose)
    for number, sentence in enumerate(sentences[:-1], 1):
        if _INTRODUCES_OTHER_WORDS.search(sentence.text) and not sentences[number].is_literal:
            last_line = sentences[-1].line
            closes = last_line > sentences[number].line + 1  # a last line that is set apart is the agent's again
            return sentences[:number] + [later for later in sentences[number:] if closes and later.line == last_line]
    return sentences
