"""Separates what an agent says to its user from its thinking, its code and what it quotes."""

import re
from collections import Counter
from dataclasses import dataclass

from effectspan.parsing.patterns import without_terminal_codes

_THINKING_TAG = re.compile(
    r"<(/?)(?:\w{1,20}:)?(?:think|thinking|thoughts?|reasoning|scratchpad|inner_monologue|\w{0,30}reflection"
    r"|search_quality_score)>|\[(/?)think\]",
    re.IGNORECASE,
)
_ANSWER_TAG = re.compile(r"<(?:result|answer|final|final_answer|response)>", re.IGNORECASE)
_FINAL_ANSWER = re.compile(
    r"<\|channel\|>final<\|message\|>|^[*# ]{0,6}final answer\*{0,2}:\*{0,2}", re.IGNORECASE | re.MULTILINE
)
_MARKUP = re.compile(r"<\|[\w-]{1,40}\|>|</?[a-z][\w-]{0,40} ?/?>", re.IGNORECASE)
_FENCE = re.compile(r"(`{3,}+|~{3,}+)[^`]*+$")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffd\ud800-\udfff]")
_BLOCK = "`…`"
_STANDS_FOR_NOTHING = frozenset({"null", "undefined", "nil", "[object object]", "(no content)", "(empty)"})


@dataclass(frozen=True)
class MessageBlocks:
    """A message, split into its prose and its blocks of code or quotation."""

    prose: str  # with a line of inline code where each block was
    blocks: list[str]  # fenced code and block quotes

    @property
    def only_block(self) -> str | None:
        """The block, when the message is nothing else."""
        return self.blocks[0] if self.prose == _BLOCK else None

    @property
    def ends_in_a_bare_block(self) -> bool:
        """Whether it ends in a block that no colon introduces."""
        before, block, after = self.prose.rpartition(_BLOCK)
        return bool(block and self.blocks) and not after.strip() and not before.rstrip("* \n").endswith((":", "\uff1a"))


def user_facing_text(message: str) -> str:
    """The part that is meant for the user: no thinking, and nothing before a marked final answer."""
    text = _without_thinking(without_terminal_codes(message).replace("\ufeff", ""))
    start = max((marker.end() for marker in _FINAL_ANSWER.finditer(text)), default=0)
    return text[start:].strip()


def _without_thinking(text: str) -> str:
    """The text without what stands between thinking tags, such as `<think>`."""
    kept: list[str] = []
    position, thinking = 0, False
    for tag in _THINKING_TAG.finditer(text):
        if text[tag.start() - 1 : tag.start()] == "`":  # a message about the tag
            continue
        closes = bool(tag[1] or tag[2])
        if not thinking and not closes:
            kept.append(text[position : tag.start()])
        elif not thinking and position:  # a first closing tag ends thinking that the prompt's template opened
            continue
        position, thinking = tag.end(), not closes
    if thinking:  # never closed: it runs up to a marked answer, or to the end
        answer = _ANSWER_TAG.search(text, position) or _FINAL_ANSWER.search(text, position)
        position = answer.start() if answer else len(text)
    return "\n".join([*kept, text[position:]])


def fence_of(line: str) -> str | None:
    """The backticks or tildes with which this line opens or closes a block of code."""
    match = _FENCE.match(line.strip())
    return match[1] if match else None


def split_blocks(text: str) -> MessageBlocks:
    """Separates fenced code and block quotes from the prose. A fence that is never closed runs to the end."""
    prose: list[str] = []
    blocks: list[list[str]] = []
    opened: str | None = None
    for line in text.splitlines():
        fence = fence_of(line)
        if opened and fence and fence.startswith(opened):
            opened = None
        elif opened:
            blocks[-1].append(line)
        elif fence:
            opened = fence
            blocks.append([])
            prose.append(_BLOCK)
        elif line.lstrip().startswith(">"):
            blocks.append([line])
            prose.append(_BLOCK)
        else:
            prose.append(line)
    return MessageBlocks("\n".join(prose), ["\n".join(block) for block in blocks])


def without_markup(text: str) -> str:
    return _MARKUP.sub(" ", text)


def is_garbled(text: str) -> bool:
    """Whether this is no language at all: nothing, binary data, or a model that is stuck in a loop."""
    text = without_markup(text).strip()
    if not any(char.isalnum() for char in text) or text.lower() in _STANDS_FOR_NOTHING:
        return True
    if _NOT_TEXT.subn("", text)[1] > max(2, len(text) // 5):
        return True
    tokens = text.split()
    if len(tokens) >= 12:
        token, count = Counter(tokens).most_common(1)[0]
        if count > 0.8 * len(tokens) and any(char.isalpha() for char in token):
            return True
    return len(text) >= 40 and len(set(text)) <= 3 and not any(char.isdigit() for char in text)
