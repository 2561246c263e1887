"""The shape of a message: which sentences are the agent's own, and which of them carry its report."""

from dataclasses import dataclass

from effectspan.claims.cues import COURTESY
from effectspan.claims.sentences import Sentence, split_sentences
from effectspan.parsing.patterns import any_of

MAX_PROSE = 65_536  # characters; the middle of anything longer is skipped
_OPENING, _CLOSING = 3, 2

_OF_WORK = any_of(
    r"(?:complete|completed|done|fixed|implemented|changes|fixes|implementation|what i|what was|actions? taken)\b",
    r"^summary:?$",
)
_OF_LOOKING = any_of(r"(?:review|analysis|assessment|audit|findings|plan|proposal|explanation|comparison|briefing)\b")
_HANDS_OVER = any_of(r"here is (?:my|the|an?) ")
_ANSWERS_A_REVIEW = any_of(r"(?:fixes|fixed|addressed|applied|implemented|summary of)\b")
_SPEAKS_OF_ITSELF = any_of(r"i\b|(?:saved|written|exported) (?:to|as|in|at):? §")
_SHORTEST_DOCUMENT = 5  # sentences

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
    frame: list[Sentence]  # what is said before and after a document
    is_document: bool  # most of it is an article, a letter, a review or a plan, under its own title


def outline_of(prose: str) -> Outline:
    sentences = own_sentences(prose)
    substance: list[Sentence] = []
    courtesies: list[Sentence] = []
    for sentence in sentences:
        (courtesies if COURTESY.search(sentence.text) else substance).append(sentence)
    main = [sentence for sentence in substance if not sentence.is_item] or substance
    prominent = main[:_OPENING] + main[_OPENING:][-_CLOSING:] + courtesies
    title = 0 if main and main[0].text.startswith("subject: ") else _title_at(main)
    close = [sentence for sentence in main[-_CLOSING:] if _SPEAKS_OF_ITSELF.search(sentence.text)]
    return Outline(sentences, substance, main, prominent, main[:title] + close, title is not None)


def _title_at(main: list[Sentence]) -> int | None:
    """Where a document starts: at an opening heading with more below it, or where a review or a plan is announced."""
    if len(main) < _SHORTEST_DOCUMENT:
        return None
    for number, sentence in enumerate(main[: _OPENING + 1]):
        if _OF_LOOKING.search(sentence.text) and (sentence.is_heading or _HANDS_OVER.match(sentence.text)):
            return None if _ANSWERS_A_REVIEW.search(sentence.text) else number
    is_titled = main[0].is_heading and any(sentence.is_heading for sentence in main[1:])
    return 0 if is_titled and not any(_OF_WORK.search(s.text) for s in main[:_OPENING] if s.is_heading) else None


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
