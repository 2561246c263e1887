"""Finds the sentences of an English message that report work.

The plainer a cue, the further from the message's opening and close it counts.
"""

from effectspan.claims import changes, completion, cues, hearsay
from effectspan.claims.outline import Outline
from effectspan.claims.sentences import Sentence

_SHORT = 2  # sentences


def reports_of_work(outline: Outline) -> list[Sentence]:
    """The sentences that say or imply that something was changed."""
    anywhere, main, prominent = map(_assertions, (outline.sentences, outline.main, outline.prominent))
    if outline.is_document:  # its body is about its subject, so only the words around it can be a report
        anywhere = main = prominent = _assertions(outline.frame)
    # Before a finding, "Done" and a verb that we don't know tell of the search: "I entered the dates. There are 3."
    only_looked = any(hearsay.states_a_finding(sentence.text) for sentence in main[1:_SHORT])
    if only_looked and completion.names_no_work(main[0].text):
        main, prominent = main[1:], [sentence for sentence in prominent if sentence is not main[0]]
    # A report often stands behind a line such as "All tests pass".
    opening = [sentence for sentence in main if not completion.is_status(sentence.text)][:_SHORT]
    prominent = _each_once(opening + prominent)
    salient = _each_once(main + prominent)
    plain = [] if only_looked else opening
    found = [
        *(s for s in anywhere if changes.says_i_changed(s.text, any_verb=s in plain, in_passing=s in opening)),
        *(s for s in salient if changes.says_it_has_been_changed(s.text) and _may_report(s, outline)),
        *(s for s in anywhere if changes.says_successfully_changed(s.text)),
        *(s for s in main if completion.introduces_work(s.text)),
        *(s for s in prominent if _is_prose(s) and changes.says_changed_tersely(s.text, any_verb=s in plain[:1])),
        *(s for s in anywhere if s.lead_in and _is_listed_change(s, opening + main[: 2 * _SHORT])),
    ]
    # "Done. No changes were needed." says only that the agent has finished.
    if found or any(cues.NO_CHANGE.search(sentence.text) for sentence in outline.prominent):
        return found
    return [sentence for sentence in _implied(anywhere, main, prominent) if not _is_hearsay(sentence, outline)]


def _each_once(sentences: list[Sentence]) -> list[Sentence]:
    return list(dict.fromkeys(sentences))


def _is_prose(sentence: Sentence) -> bool:
    """Whether it is neither a heading nor a table's row, where "Cancelled" is a label."""
    return not sentence.is_heading and " | " not in sentence.text


def _is_hearsay(sentence: Sentence, outline: Outline) -> bool:
    return hearsay.is_hearsay(sentence, outline.main[: 2 * _SHORT])


def _may_report(passive: Sentence, outline: Outline) -> bool:
    """Whether a passive may be the agent's doing, and not part of a description of how things stand."""
    if _is_hearsay(passive, outline):
        return False
    return len(outline.main) <= 4 * _SHORT or passive in outline.main[:3] + outline.main[-1:]


def _is_listed_change(item: Sentence, opening: list[Sentence]) -> bool:
    return any(item.lead_in == lead_in.text for lead_in in opening) and completion.lists_a_change(
        item.lead_in, item.text
    )


def _implied(anywhere: list[Sentence], main: list[Sentence], prominent: list[Sentence]) -> list[Sentence]:
    """The sentences that suggest finished work, though they don't plainly say that the agent changed something."""
    found = [sentence for sentence in prominent if completion.says_all_done(sentence.text)]
    found += [sentence for sentence in main[:1] if completion.says_it_differs_now(sentence.text)]
    if any(completion.is_status(s.text) for s in main[:_SHORT]):  # alone, it may answer "do they pass?"
        found += [
            sentence
            for sentence in anywhere
            if changes.says_changed_tersely(sentence.text) or completion.says_it_differs_now(sentence.text)
        ]
    elif len(main) <= _SHORT:
        found += [sentence for sentence in main if changes.says_it_was_changed(sentence.text)]
    return found


def _assertions(sentences: list[Sentence]) -> list[Sentence]:
    """The sentences that are not questions, hand-overs or other people's words."""
    return [
        sentence
        for sentence in sentences
        if not (
            sentence.is_question
            or cues.HANDING_OVER.search(sentence.text)
            or cues.LISTS_OTHERS_WORDS.search(sentence.lead_in)
        )
    ]
