"""A small linear model of word n-grams, which overrules the rules about reported work when it is sure.

Its file holds one signed byte for each hash bucket, and no text. `python -m tests.benchmarks.claims_model` builds it.
"""

import math
import re
import zlib
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

from effectspan.claims import changes, completion
from effectspan.claims.outline import Outline
from effectspan.claims.verbs import is_change

FILE_NAME = "ngrams.bin"
BUCKETS = 1 << 15
UNIT = 1 / 32  # of log odds, for each step of a stored weight

_SURE_OF_WORK, _SURE_OF_NONE = 0.5, -1.2  # log odds
_FEWEST_WORDS = 30  # a shorter message gives too little to be sure of, and the rules read it well
_OPENING, _BODY, _CLOSING = 3, 12, 2  # sentences
_WORDS = 30  # of each
_CUE_COPIES = 8  # a cue counts for as much as this many words
_TOKEN = re.compile(r"[a-z]++|§|\d++|[:?—]")


@dataclass(frozen=True)
class Model:
    """A weight for each bucket."""

    weights: Sequence[int]

    def overrules(self, outline: Outline, *, reports_work: bool) -> bool:
        """Whether it is sure of the opposite of what the rules found."""
        if sum(len(sentence.text.split()) for sentence in outline.sentences[:_BODY]) < _FEWEST_WORDS:
            return False
        odds = self.log_odds(features(outline))
        return odds < _SURE_OF_NONE if reports_work else odds > _SURE_OF_WORK

    def log_odds(self, buckets: Sequence[int]) -> float:
        """That a message with these features reports work."""
        return UNIT * sum(self.weights[bucket] for bucket in buckets) * scale(buckets)


@cache
def shipped() -> Model:
    return Model(array("b", zlib.decompress(files(__package__).joinpath(FILE_NAME).read_bytes())))


def features(outline: Outline) -> list[int]:
    """The buckets of the message's words and pairs of words, by where in it they stand."""
    return sorted({zlib.crc32(name.encode()) % BUCKETS for name in _named_features(outline)})


def scale(buckets: Sequence[int]) -> float:
    """What each feature counts for, so that a long message is no surer than a short one."""
    return 1 / math.sqrt(len(buckets) or 1)


def _named_features(outline: Outline) -> Iterator[str]:
    places = {
        "opening": outline.main[:_OPENING],
        "body": outline.sentences[:_BODY],
        "closing": outline.main[-_CLOSING:],
    }
    for place, sentences in places.items():
        for sentence in sentences:
            tokens = ["0" if token.isdigit() else token for token in _TOKEN.findall(sentence.text)[:_WORDS]]
            classes = ["^", *("CHANGED" if is_change(token) else token for token in tokens)]
            yield from (f"{place} {token}" for token in tokens + classes)
            yield from (f"{place} {first} {second}" for first, second in pairwise(classes))
    for cue in _cues(outline):
        yield from (f"{cue} {copy}" for copy in range(_CUE_COPIES))


def _cues(outline: Outline) -> set[str]:
    """What the rules see near the start, however weakly. Unlike words, this means the same in every field."""
    found = {"any", f"document {outline.is_document}", f"length {len(outline.sentences).bit_length() // 2}"}
    for number, sentence in enumerate(outline.sentences[:_BODY]):
        text = sentence.text
        seen = {
            "first person": changes.says_i_changed(text, any_verb=False, in_passing=False),
            "terse": changes.says_changed_tersely(text),
            "passive": changes.says_it_has_been_changed(text) or changes.says_successfully_changed(text),
            "all done": completion.says_all_done(text) or completion.introduces_work(text),
            "new state": completion.says_it_differs_now(text),
            "status": completion.is_status(text),
        }
        found |= {f"{name} {number < _OPENING}" for name, is_seen in seen.items() if is_seen}
    return found
