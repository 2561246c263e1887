"""Globs with git's `*` and `**`, matched one path segment at a time."""

import fnmatch
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from effectspan.interruptions import pass_on
from effectspan.model.errors import InputError

_TOKEN = re.compile(r"\\.?|\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|\{[^{}]*,[^{}]*\}|.", re.DOTALL)
_CLASSES = {"alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "digit": "0-9", "lower": "a-z", "upper": "A-Z", "space": " \t"}


@dataclass(frozen=True, slots=True)
class _Segment:
    text: str
    """One name of the glob, with escapes removed."""
    wildcard: re.Pattern[str] | None

    @property
    def recurses(self) -> bool:
        return self.wildcard is not None and self.text == "**"


_ANY_DEPTH = _Segment("**", re.compile(".*", re.DOTALL))


@dataclass(frozen=True, slots=True)
class Glob:
    """A literal `base` path, then the segments from the first wildcard on."""

    text: str
    base: str
    rest: tuple[_Segment, ...]

    @classmethod
    def parse(cls, text: str) -> "Glob":
        try:
            if not text.strip() or "\0" in text:
                raise ValueError("it is empty" if not text.strip() else "it holds a NUL character")
            segments = [_segment(part) for part in text.split("/") if part not in ("", ".")]
            split = next((at for at, segment in enumerate(segments) if segment.wildcard), len(segments))
            if any(segment.text == ".." for segment in segments[split:]):
                raise ValueError("`..` can't follow a wildcard")
        except ValueError as error:
            pass_on()
            raise InputError(f"bad glob '{text}': {error}") from None
        base = "/" * text.startswith("/") + "/".join(segment.text for segment in segments[:split])
        glob = cls(text, base or ".", tuple(segments[split:]))
        return glob.contents() if text.endswith("/") else glob

    def contents(self) -> "Glob":
        """The glob for everything under the folders that this one matches."""
        return Glob(self.text, self.base, (*self.rest, _ANY_DEPTH))

    def matches(self, names: Sequence[str], hidden: Callable[[str], bool], *, dotfiles: bool) -> bool:
        """Whether the path with these names below `base` matches. No wildcard matches a `hidden` name."""
        return len(self.rest) in self._positions(names, hidden, dotfiles)

    def may_match_under(self, names: Sequence[str], hidden: Callable[[str], bool], *, dotfiles: bool) -> bool:
        return any(at < len(self.rest) for at in self._positions(names, hidden, dotfiles))

    def _positions(self, names: Sequence[str], hidden: Callable[[str], bool], dotfiles: bool) -> set[int]:
        positions = self._past_recursion({0})
        for name in names:
            reached = set()
            for at in positions - {len(self.rest)}:
                segment = self.rest[at]
                if _accepts(segment, name, hidden, dotfiles):
                    reached |= {at, at + 1} if segment.recurses else {at + 1}
            positions = self._past_recursion(reached)
        return positions

    def _past_recursion(self, positions: set[int]) -> set[int]:
        # `**/` may match no folder at all, but a final `**` needs at least one name.
        for at, segment in enumerate(self.rest[:-1]):
            if at in positions and segment.recurses:
                positions.add(at + 1)
        return positions


def _accepts(segment: _Segment, name: str, hidden: Callable[[str], bool], dotfiles: bool) -> bool:
    # A name also matches its own spelling, so that `app/[id]/page.tsx` means what its author thinks.
    if name == segment.text:
        return True
    if segment.wildcard is None or hidden(name):
        return False
    if name.startswith(".") and not (dotfiles or segment.text.startswith(".")):
        return False
    return segment.wildcard.match(name) is not None


def _segment(part: str) -> _Segment:
    text, pattern, wild = "", "", False
    for token in _TOKEN.findall(part):
        if token in ("\\", "["):
            raise ValueError("it ends with a backslash" if token == "\\" else "a `[` is never closed")
        if len(token) > 1 and token[0] == "{":
            raise ValueError("braces are not expanded; give one glob for each choice, or escape them")
        if token[0] == "\\":
            text += token[1]
            pattern += f"[{token[1]}]" if token[1] in "*?[" else token[1]
        else:
            text += token
            pattern += _character_class(token) if token[0] == "[" else token
            wild = wild or token[0] in "*?["
    return _Segment(text, re.compile(fnmatch.translate(pattern)) if wild else None)


def _character_class(token: str) -> str:
    for name in re.findall(r"\[:(\w+):\]", token[1:]):
        if name not in _CLASSES:
            raise ValueError(f"[:{name}:] is not supported")
        token = token.replace(f"[:{name}:]", _CLASSES[name])
    if token in ("[]", "[!]", "[^]"):
        raise ValueError("a `[` is never closed")
    return "[!" + token[2:] if token[1] == "^" else token
