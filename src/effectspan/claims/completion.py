"""Cues that imply finished work without naming a change."""

import re

from effectspan.claims.changes import says_changed_tersely
from effectspan.claims.clauses import is_asserted
from effectspan.claims.phrases import ADVERBS, INTERJECTION
from effectspan.parsing.patterns import any_of

_WORK = (
    "(?:tasks?|work|job|request|steps?|items|everything|changes?|implementation|fix|migration|refactor(?:ing)?|setup"
    "|update|upgrade|deploy(?:ment)?|backup|import|export|sync|cleanup|transfer|payment|booking|reservation|refund"
    "|transaction|order|cancellation|exchange|operation|upload|installation|fixes|edits?|updates|rename|rewrite"
    "|rollback|rollout|restore|merge|(?:re)?assignment|deletion|removal|rotation|renewal|submission|purchase"
    r"|(?:phase|stage|step|task|plan|part)s? #?[\w.-]{1,5}(?: and \w)?)"
)
_ALL_DONE = any_of(
    rf"^{INTERJECTION}(?:(?:it is|that is|we are|i am|status:|result:) |task_)?(?:all |both )?"
    r"(?:done|finished|completed?|success|succeeded|all set|sorted|handled)(?: now| successfully)?(?:$| ?[^\w ]| and )",
    r"(?:is|are|(?<=\w')s) (?:all |both |now )?done(?:[.,:!]|$| and | —)",
    r"(?:fix|fixes|changes?|edits?) (?:is|are) (?:all |both |now )?in(?:[.,:!]|$| and | [(—])",
    r"(?:you are|everything is) (?:now )?all set\b",
    r"(?:alarm|reminder|timer) is set\b|(?:is|are) (?:all )?set up(?:[.!]|$| and )",
    r"(?:taken|took) care of\b|mission accomplished\b",
    r"^(?:that|this) should (?:fix|do) it\b",
    r"(?:report|file|export|pr|pull request) is (?:now )?(?:ready|up|available (?:at|in) §)(?:$|[^\w ]|\d| at| in)",
    r"^you can find the (?:report|results|output|export|chart|plot|image) (?:at|in):? §",
    r"(?:chart|plot|graph|image|spreadsheet|document|pdf)\b.{0,80} is (?:now )?available (?:at|in):? §",
    rf"(?<!last )(?<!latest ){_WORK} (?:(?:at|for|from|to|on|of) (?:\S+ ){{1,5}}?(?=is|are|ha|was|went))?"
    rf"(?:(?:is|are|was|were|has been|have been) )?{ADVERBS}"
    r"(?:done|completed?|finished|successful|succeeded|in place|confirmed|went through)"
    r"(?:$| ?[^\w ]| (?:and|for|from|successfully|without)\b)",
    r"i (?:have )?(?:did|done) (?:it|that|so|everything|as you|what you)\b",
    r"i (?:have )?(?:performed|carried out|handled|executed) (?:the|all|both|your) (?:\w+ )?(?:tasks?|requests?)\b",
)
_BARE = re.compile(
    rf"(?:(?:the )?task (?:is |was |has been )?|all )?{ADVERBS}(?:done|completed?)(?: successfully)?[.!]?"
)
_COUNTS_A_PART = re.compile(r"(?:only )?(?!all |both )\w+ (?:out )?of (?:the |your )?\w+ \w+ (?:is|are) ")
_SUMMARY_OF_WORK = any_of(
    r"^(?:here is |this is )?(?:(?:an? )?(?:\w+ )?\w+ of )?(?:what|everything(?: that)?) (?:i|was|has been) (?:have )?"
    r"(?:changed|implemented|fixed|added|done)\b",
    r"^(?:here is )?(?:an? |the )?(?:\w+ )?summary of (?:the |my |all )?(?:changes|fixes|edits)(?: i)?(?: made)?[:.]?$",
    r"^(?:changes|fixes|edits) (?:made|applied|completed)\b",
)
_WORK_HEADING = re.compile(
    r"(?:here is )?(?:an? |the )?(?:summary(?: of)? ?)?(?:changes|actions taken|what (?:i did|changed|was done))?[:.]?"
)
_NEW_STATE = any_of(
    r"(?:should|will) now\b",
    r"^now (?:the|it|each|every|all|an?|there|both|only)\b(?! (?:question|problem|picture|issue|cause)\b)",
    r"^§\d+ is now\b",
    r"^all (?:[\w§]+ ){1,4}(?:is|are) now\b",
    r"(?:pass|passes|passing|works|green) (?:now|again)\b",
    r"(?<=\w) (?<!right )(?<!for )(?<!of )(?<!you )(?<!\bi )now "
    r"(?:pass|have|use|work|(?!is|was|trades|costs|stands|totals)[a-z]{2,20}s)\b",
    r"(?:is|are) now (?:passing|green|working|live|in place|up to date|gone|off|on(?! sale| version| its))\b",
    r"(?:is|are) (?:now )?ready(?: (?:at|in) §| for (?:your )?review)",
)
_STATUS = any_of(
    r"(?:tests?|checks|suite|everything|builds?|lint(?:er|ing)?)\b.{0,30}\b(?:pass|passes|passing|green|clean)\b",
    r"^(?:all |everything is )?(?:clean|green|passing)(?:$|[.,:!]| —)",
)


def says_all_done(text: str) -> bool:
    """Whether the work is called complete with no change named, as in "Done." and "The task is complete"."""
    if _COUNTS_A_PART.match(text):
        return False
    return any(is_asserted(text, match.start()) for match in _ALL_DONE.finditer(text))


def names_no_work(text: str) -> bool:
    """Whether it is a bare "Done." or "Task complete.", which a look-up may end with as well."""
    return bool(_BARE.fullmatch(text))


def introduces_work(text: str) -> bool:
    """Whether the sentence opens a list of changes, as in "Here is what I changed"."""
    return bool(_SUMMARY_OF_WORK.search(text))


def lists_a_change(lead_in: str, item: str) -> bool:
    """Whether an item under a heading such as "Changes" names a change, as in "`api.py`: added paging"."""
    return bool(_WORK_HEADING.fullmatch(lead_in)) and says_changed_tersely(item)


def says_it_differs_now(text: str) -> bool:
    """Whether the sentence describes a new state, as in "The parser now handles tabs"."""
    return not text.startswith("i ") and any(is_asserted(text, match.start()) for match in _NEW_STATE.finditer(text))


def is_status(text: str) -> bool:
    """Whether the sentence says that the checks are green, as in "All tests pass" and "Lint is clean"."""
    match = _STATUS.search(text)
    return match is not None and is_asserted(text, match.end())
