"""Cuts prose into short, plain sentences for the cues to read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from effectspan.claims.cleaning import without_markup

# No pattern ever sees more than this at once, which is what keeps reading linear.
MAX_SENTENCE = 500

_LITERAL = re.compile(
    r"`{1,3}(?P<code>[^`]{1,400}+)`{1,3}"
    r"|\"(?P<double>[^\"]{1,400}+)\""
    r"|(?<!\w)'(?P<single>(?:[^']|(?<=\w)'(?=\w)){1,400}+)'(?!\w)"
    r"|(?<![^\s(*])(?P<path>(?:[\w.~-]{0,80}+/){0,16}+[\w-]{0,80}+(?:\.[A-Za-z](?a:[\w-]){0,40}+){1,4}+)(?![@/(])"
)
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u00a0\uff1f\u061f§", "''\"\" ?? ")
_REFERENCE = re.compile(r"§(\d+)")
_ONLY_LITERAL = re.compile(r"§\d+\.?")
_LINK = re.compile(r"\[([^\[\]]{1,200}+)\]\([^()\s]{1,500}+\)")
_ABBREVIATION = re.compile(r"\b(e\.g|i\.e|a\.m|p\.m|vs|mr|mrs|ms|dr|approx)\.(?! [A-Z](?<=m\. .))", re.IGNORECASE)
_EMPHASIS = re.compile(r"(?<![*_])(?:\*++|__++)(?!\d)|(?<![\d*])\*++")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)]) ")
_DECORATION = re.compile(r"[^\w§(¿\[]++")
_END = re.compile(r"(?<=[.!?…])(?<!\.\.\.(?= [a-z]))\)? |(?<=[。\uff01\uff5e])|(?<=[\u3041-\u9fff]\?)")
_CONTRACTIONS = [
    (re.compile(pattern), full)
    for pattern, full in (
        (r"\bcan(?:'t| not)\b", "cannot"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"\blet's\b", "let us"),
        (r"'s(?= (?:now |just |already )?been\b)", " has"),
        (r"\b(it|that|here|there|what|everything|nothing|who)'s\b", r"\1 is"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"'re\b", " are"),
        (r"'m\b", " am"),
        (r"'d\b", " would"),
    )
]


@dataclass(frozen=True)
class Literal:
    """Something named or quoted, whose words are not the agent's own."""

    text: str
    is_code: bool


@dataclass(frozen=True, eq=False)
class Sentence:
    """One sentence, in lower case and with contractions spelled out. In its text, `§0` stands for `literals[0]`."""

    text: str
    literals: list[Literal]
    line: int
    is_item: bool  # in a list or a table, or nothing but code or a quotation
    lead_in: str  # the heading or the sentence that an item stands under
    is_heading: bool = False

    @property
    def is_question(self) -> bool:
        return self.text.rstrip(")!").endswith("?")

    @property
    def is_literal(self) -> bool:
        return bool(_ONLY_LITERAL.fullmatch(self.text))

    def named(self, start: int = 0, end: int = MAX_SENTENCE) -> list[Literal]:
        """The literals that stand in this part of the text."""
        return [self.literals[int(number)] for number in _REFERENCE.findall(self.text, start, end)]


def split_sentences(prose: str) -> list[Sentence]:
    sentences: list[Sentence] = []
    lead_in = ""
    for number, raw_line in enumerate(prose.translate(_TYPOGRAPHY).splitlines()):
        line = " ".join(raw_line.split())
        if not line:
            continue
        bullet = _ITEM.match(line)
        is_listed = bool(bullet) or line.startswith("|") or raw_line.startswith(("  ", "\t"))
        masked, literals = _masked(line[bullet.end() :] if bullet else line)
        for text in _cut(masked):
            is_item = is_listed or bool(_ONLY_LITERAL.fullmatch(text))
            sentences.append(
                Sentence(text, literals, number, is_item, lead_in if is_item else "", line.startswith("#"))
            )
            if not is_item:
                lead_in = text
    return sentences


def _masked(line: str) -> tuple[str, list[Literal]]:
    """The line with `§n` in the place of each piece of code, quotation or path, and those literals."""
    literals: list[Literal] = []

    def mask(match: re.Match[str]) -> str:
        text = match[match.lastgroup or 0]
        literals.append(Literal(text, is_code=match.lastgroup == "code"))
        quoted = match.lastgroup in ("double", "single")
        ends_sentence = quoted and text[-1] in ".!?" and not line[match.end() + 1 : match.end() + 2].islower()
        touches_digit = line[match.end() : match.end() + 1].isdigit()
        return f"§{len(literals) - 1}" + "." * ends_sentence + " " * touches_digit

    line = _ABBREVIATION.sub(lambda match: match[1].replace(".", ""), _LINK.sub(r"\1", line))
    return _EMPHASIS.sub("", _LITERAL.sub(mask, line)), literals


def _cut(line: str) -> Iterator[str]:
    """The normalised sentences of one line."""
    line = " ".join(without_markup(line).lower().split())
    for pattern, full in _CONTRACTIONS if "'" in line or "can not" in line else ():
        line = pattern.sub(full, line)
    for piece in _END.split(line):
        decoration = _DECORATION.match(piece)
        text = piece[decoration.end() :] if decoration else piece
        if len(text) > MAX_SENTENCE:  # the start holds the subject, and the end says whether it asks
            text = f"{text[: MAX_SENTENCE - 100]} {text[-99:].partition(' ')[2] or text[-1]}"
        if text:
            yield text
