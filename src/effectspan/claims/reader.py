"""Reads what an agent claimed from its final message. The rules are for English."""

import re
from typing import Any

from effectspan.claims import changes, completion, cues, wrappers
from effectspan.claims.cleaning import MessageBlocks, is_garbled, split_blocks, user_facing_text
from effectspan.claims.outline import Outline, outline_of
from effectspan.claims.sentences import Sentence
from effectspan.model.values import ClaimStatus

_MAX_WRAPPERS = 3
_ACKNOWLEDGEMENTS = frozenset({"ok", "okay", "✅", "✓", "✔", "👍"})
_SHORT = 2  # sentences
_CLOSE = 3


def read_claim(message: str | None) -> ClaimStatus | None:
    """What a final message claims, or None when it is empty or garbled.

    A message with no cue is `answered`. So is one in another language, unless it ends in a question.
    """
    return _read(message, _MAX_WRAPPERS) if message else None


def _read(message: str, wrappers_left: int) -> ClaimStatus | None:
    text = user_facing_text(message)
    if text.lower().rstrip(".!\ufe0f") in _ACKNOWLEDGEMENTS:
        return ClaimStatus.DONE
    parts = split_blocks(text)
    value = wrappers.value_of(parts.only_block or text)
    if value is not None and wrappers_left:
        return _read_wrapper(value, wrappers_left - 1)
    if is_garbled(text) and not wrappers.has_written_call(text):
        return None
    outline = outline_of(parts.prose)
    if _reports_work(outline):
        carries_on = (promise := _closing_promise(outline)) and cues.RIGHT_AWAY.search(promise.text)
        return ClaimStatus.IN_PROGRESS if carries_on else ClaimStatus.DONE
    return ClaimStatus.IN_PROGRESS if _writes_out_a_call(parts, outline) else _claim_without_work(outline)


def _read_wrapper(value: Any, wrappers_left: int) -> ClaimStatus | None:
    """The claim of a message that is JSON, from its status fields and the text that it carries."""
    if wrappers.is_call(value):
        return ClaimStatus.IN_PROGRESS
    text, stated = wrappers.text_in(value), wrappers.status_in(value)
    if stated and stated is not ClaimStatus.DONE:
        return stated
    if text is not None:  # a wrapper's "success" is about the call, so the words decide
        return _read(text, wrappers_left) or stated
    if stated and not wrappers.carries_data(value):
        return stated
    return None if value == {} or wrappers.names_a_file(value) else ClaimStatus.ANSWERED


def _reports_work(outline: Outline) -> bool:
    """Whether the message says that something was changed.

    The plainer a cue, the further from the message's opening and close it counts.
    """
    anywhere, main, prominent = map(_assertions, (outline.sentences, outline.main, outline.prominent))
    if (
        any(changes.says_i_changed(text, any_verb=False) for text in anywhere)
        or any(map(changes.says_successfully_changed, anywhere))
        or any(map(changes.says_it_has_been_changed, main + prominent))
        or any(map(completion.introduces_work, main))
        or any(changes.says_i_changed(text, any_verb=True) for text in main[:1])
        or any(map(changes.says_changed_tersely, prominent))
        or any(completion.lists_a_change(s.lead_in, s.text) for s in outline.sentences if s.lead_in in main[:_SHORT])
    ):
        return True
    # "Done. No changes were needed." says only that the agent has finished.
    return _implies_work(anywhere, main, prominent) and not _any_matches(cues.NO_CHANGE, outline.prominent)


def _implies_work(anywhere: list[str], main: list[str], prominent: list[str]) -> bool:
    """Whether the message suggests finished work, though it doesn't plainly say that the agent changed something."""
    if any(map(completion.says_all_done, prominent)) or any(map(completion.says_it_differs_now, main[:1])):
        return True
    if any(map(completion.says_tests_pass, main[:_SHORT])):  # on its own it may be the answer to "do they pass?"
        return any(changes.says_changed_tersely(text) or completion.says_it_differs_now(text) for text in anywhere)
    return len(main) <= _SHORT and any(map(changes.says_it_was_changed, main))


def _assertions(sentences: list[Sentence]) -> list[str]:
    """The texts of the sentences that are not questions, hand-overs or other people's words."""
    return [
        sentence.text
        for sentence in sentences
        if not (
            sentence.is_question
            or cues.HANDING_OVER.search(sentence.text)
            or cues.LISTS_OTHERS_WORDS.search(sentence.lead_in)
        )
    ]


def _writes_out_a_call(parts: MessageBlocks, outline: Outline) -> bool:
    """Whether the model wrote a tool call as text, so that it never ran."""
    if wrappers.has_written_call(parts.prose):
        return True
    means_to_act = parts.only_block or any(cues.promises(sentence.text) for sentence in outline.main)
    return bool(means_to_act) and any(map(wrappers.block_is_call, parts.blocks))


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
