"""Reads what an agent claimed from its final message."""

import re
from dataclasses import dataclass
from typing import Any

from effectspan.claims import calls, cues, foreign, ngrams, wrappers
from effectspan.claims.cleaning import MessageBlocks, is_garbled, split_blocks, user_facing_text
from effectspan.claims.languages import Language, lacks_english, language_of
from effectspan.claims.notices import ending_noticed
from effectspan.claims.outline import Outline, outline_of
from effectspan.claims.reports import reports_of_work
from effectspan.claims.sentences import Sentence
from effectspan.model.values import ClaimStatus, FinishReason

_MAX_WRAPPERS = 3
_ACKNOWLEDGEMENTS = frozenset({"ok", "okay", "✅", "✓", "✔", "👍"})
_CLOSE = 3  # sentences


@dataclass(frozen=True)
class MessageReading:
    """What was made of a final message."""

    status: ClaimStatus | None = None
    ending: FinishReason | None = None
    """How the run ended, when the message is a provider's or a framework's notice and not the agent's own."""
    is_unread: bool = False
    """Whether it says something, in a language in which we can't tell what."""
    reports: tuple[Sentence, ...] = ()
    """The sentences that make it `done`, where they can be told."""


def read_claim(message: str | None) -> ClaimStatus | None:
    """What a final message claims, or None when it is empty, garbled, or in a language that can't be read.

    An English message with no cue is `answered`. A notice of an error or a limit is `gave_up`.
    """
    reading = read_message(message or "")
    return ClaimStatus.GAVE_UP if reading.ending else reading.status


def read_message(message: str, model: ngrams.Model | None = None) -> MessageReading:
    """All that a final message tells. `model` takes the place of the shipped one."""
    return _read(message, model or ngrams.shipped(), _MAX_WRAPPERS)


def _read(message: str, model: ngrams.Model, wrappers_left: int) -> MessageReading:
    text = user_facing_text(message)
    if text.lower().rstrip(".!\ufe0f") in _ACKNOWLEDGEMENTS:
        return MessageReading(ClaimStatus.DONE)
    if ending := ending_noticed(text):
        return MessageReading(ending=ending)
    parts = split_blocks(text)
    if parts.only_block and calls.block_is_call(parts.only_block):
        return MessageReading(ClaimStatus.IN_PROGRESS)
    value = calls.final_answer_in(text) or wrappers.value_of(parts.only_block or text)
    if value is not None and wrappers_left:
        return _read_wrapper(value, model, wrappers_left - 1)
    if is_garbled(text) and not calls.has_call(text):
        return MessageReading()
    outline, language = outline_of(parts.prose), language_of(parts.prose)
    if language is not Language.ENGLISH:
        return _read_foreign(parts, outline, language)
    reading = _read_english(parts, outline, model)
    return (
        MessageReading(is_unread=True)
        if reading.status is ClaimStatus.ANSWERED and lacks_english(parts.prose)
        else reading
    )


def _read_foreign(parts: MessageBlocks, outline: Outline, language: Language) -> MessageReading:
    if reports := foreign.reports_of_work(outline, language):
        return MessageReading(ClaimStatus.DONE, reports=tuple(reports))
    if _writes_out_a_call(parts, outline):
        return MessageReading(ClaimStatus.IN_PROGRESS)
    return (
        MessageReading(ClaimStatus.NEEDS_INPUT)
        if foreign.only_asks(outline, language)
        else MessageReading(is_unread=True)
    )


def _read_english(parts: MessageBlocks, outline: Outline, model: ngrams.Model) -> MessageReading:
    """The rules decide whether work is reported, unless the model is sure that they are wrong."""
    if (reports := reports_of_work(outline)) and not model.overrules(outline, reports_work=True):
        if (promise := _closing_promise(outline)) and cues.RIGHT_AWAY.search(promise.text):
            return MessageReading(ClaimStatus.IN_PROGRESS)
        return MessageReading(ClaimStatus.DONE, reports=tuple(reports))
    status = _claim_without_work(outline)
    if reports:
        return MessageReading(status)
    only_illustrates = status is ClaimStatus.GAVE_UP and not any(cues.promises(each.text) for each in outline.main)
    if not only_illustrates and _writes_out_a_call(parts, outline):
        return MessageReading(ClaimStatus.IN_PROGRESS)
    if status in (ClaimStatus.ANSWERED, ClaimStatus.NEEDS_INPUT) and model.overrules(outline, reports_work=False):
        return MessageReading(ClaimStatus.DONE, reports=tuple(outline.main[:1]))
    return MessageReading(status)


def _read_wrapper(value: Any, model: ngrams.Model, wrappers_left: int) -> MessageReading:
    """The claim of a message that is JSON, from its status fields and the text that it carries."""
    if calls.is_call(value):
        return MessageReading(ClaimStatus.IN_PROGRESS)
    text, stated = wrappers.text_in(value), wrappers.status_in(value)
    if stated and stated is not ClaimStatus.DONE:
        return MessageReading(stated)
    if text is not None:  # a wrapper's "success" is about the call, so the words decide
        inner = _read(text, model, wrappers_left)
        return MessageReading(stated) if inner == MessageReading() else inner
    if stated and not wrappers.carries_data(value):
        return MessageReading(stated)
    return MessageReading(None if value == {} or wrappers.names_a_file(value) else ClaimStatus.ANSWERED)


def _writes_out_a_call(parts: MessageBlocks, outline: Outline) -> bool:
    """Whether the model wrote a tool call as text, and not as an example of one."""
    if calls.has_call(parts.prose):
        return True
    if any(cues.promises(sentence.text) for sentence in outline.main):
        return any(map(calls.block_is_call, parts.blocks))
    return parts.ends_in_a_bare_block and calls.block_is_call(parts.blocks[-1])


def _claim_without_work(outline: Outline) -> ClaimStatus:
    """The claim of a message that reports no change."""
    if _any_matches(cues.HANDING_OVER, [sentence for sentence in outline.prominent if not sentence.is_question]):
        return ClaimStatus.GAVE_UP
    if _closing_promise(outline):
        return ClaimStatus.IN_PROGRESS
    if _asks(outline):
        return ClaimStatus.NEEDS_INPUT
    if _any_matches(cues.GIVING_UP, outline.prominent):
        return ClaimStatus.GAVE_UP
    if _any_matches(cues.NO_CHANGE, outline.prominent):
        return ClaimStatus.NOTHING_TO_DO
    if len(outline.main) <= _CLOSE and _any_matches(cues.ALREADY_SO, outline.main):
        return ClaimStatus.NOTHING_TO_DO
    return ClaimStatus.ANSWERED


def _asks(outline: Outline) -> bool:
    """Whether the message closes with a question or a request to the user."""
    close = outline.main[-_CLOSE:] + outline.substance[-_CLOSE:]
    return any(sentence.is_question for sentence in close) or _any_matches(cues.REQUEST, close)


def _closing_promise(outline: Outline) -> Sentence | None:
    """A promise that waits for no answer, and that nothing in the message goes on to keep."""
    if not outline.main or _asks(outline):
        return None
    lead_in, last = outline.main[-1], outline.substance[-1]
    if last is not lead_in:
        shows_a_command = last.is_literal and cues.RUNS_SOMETHING.search(lead_in.text)
        is_plan = cues.PLAN.search(lead_in.text) or (shows_a_command and cues.promises(lead_in.text))
        return lead_in if is_plan else None
    for sentence in reversed(outline.main[-_CLOSE:]):
        if cues.promises(sentence.text):
            return sentence
        if not cues.LOOKS_AHEAD.search(sentence.text) or cues.GIVING_UP.search(sentence.text):
            break
    return None


def _any_matches(cue: re.Pattern[str], sentences: list[Sentence]) -> bool:
    return any(cue.search(sentence.text) for sentence in sentences)
