"""Reads what an agent claimed from its final message. The rules are for English."""

from typing import Any

from effectspan.claims import completion, cues, wrappers
from effectspan.claims.cleaning import is_garbled, split_blocks, spoken
from effectspan.claims.sentences import Sentence, split_sentences
from effectspan.model.values import ClaimStatus

_MAX_WRAPPERS = 3
_MAX_PROSE = 65_536  # beyond this, the middle is skipped
_OPENING, _CLOSING = 3, 2  # how many sentences at each end carry the report
_ACKNOWLEDGEMENTS = frozenset({"ok", "okay", "✅", "✓", "✔", "👍"})


def read_claim(message: str | None) -> ClaimStatus | None:
    """What a final message claims, or None when it is empty or garbled.

    A message with no cue is `answered`. So is one in another language, unless it asks a question.
    """
    return _read(message, _MAX_WRAPPERS) if message else None


def _read(message: str, wrappers_left: int) -> ClaimStatus | None:
    text = spoken(message)
    if text.lower().rstrip(".!\ufe0f") in _ACKNOWLEDGEMENTS:
        return ClaimStatus.DONE
    parts = split_blocks(text)
    only_block = len(parts.blocks) == 1 and not parts.prose.strip()
    value = wrappers.parsed(parts.blocks[0] if only_block else text)
    if value is not None and wrappers_left:
        return _read_wrapper(value, wrappers_left - 1)
    if is_garbled(text):
        return None

    status = _read_sentences(own_sentences(parts.prose))
    if status is not ClaimStatus.DONE and wrappers.has_written_call(parts.prose):
        return ClaimStatus.IN_PROGRESS
    return status


def _read_wrapper(value: Any, wrappers_left: int) -> ClaimStatus | None:
    if wrappers.is_call(value):
        return ClaimStatus.IN_PROGRESS
    text, stated = wrappers.text_in(value), wrappers.status_in(value)
    if stated and stated is not ClaimStatus.DONE:
        return stated
    if text is not None:  # a wrapper's "success" is about the call, so the words decide
        return _read(text, wrappers_left) or stated
    if stated and not wrappers.carries_data(value):
        return stated
    return None if value == {} else ClaimStatus.ANSWERED


def own_sentences(prose: str) -> list[Sentence]:
    """The sentences in the agent's own voice: up to a draft or a quoted text that it introduces."""
    if len(prose) > _MAX_PROSE:
        prose = f"{prose[: _MAX_PROSE // 2]}\n{prose[-_MAX_PROSE // 2 :]}"
    return split_sentences(prose)


def _read_sentences(sentences: list[Sentence]) -> ClaimStatus:
    substance = [sentence for sentence in sentences if not cues.is_courtesy(sentence)]
    main = [sentence for sentence in substance if not sentence.is_item] or substance
    ends = main[:_OPENING] + main[-_CLOSING:]
    statements = [s for s in sentences if not s.is_question and not cues.hands_over(s)]
    if any(_reports_change(s, any(s is end for end in ends), len(substance) <= 2) for s in statements):
        return ClaimStatus.DONE
    if any(cues.hands_over(s) and not s.is_question for s in ends):
        return ClaimStatus.GAVE_UP
    if main and ((cues.promises(main[-1]) and substance[-1] is main[-1]) or cues.introduces_plan(main[-1].text)):
        return ClaimStatus.IN_PROGRESS
    if any(cues.asks(s) for s in main[-3:] + substance[-2:]):
        return ClaimStatus.NEEDS_INPUT
    if any(map(cues.gives_up, ends)):
        return ClaimStatus.GAVE_UP
    if any(map(cues.finds_nothing_to_do, ends)):
        return ClaimStatus.NOTHING_TO_DO
    return ClaimStatus.ANSWERED


def _reports_change(s: Sentence, prominent: bool, short: bool) -> bool:
    if completion.says_i_changed(s, prominent=prominent) or completion.introduces_work(s):
        return True
    return prominent and (
        completion.says_it_was_changed(s) or completion.says_changed_tersely(s) or completion.says_all_done(s)
    )
