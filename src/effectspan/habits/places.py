"""Places: where effects land, with whatever differs from run to run replaced by `*`."""

import calendar
import os
import re
from urllib.parse import urlsplit

from effectspan.model.explanation import location
from effectspan.observers.files.paths import as_prefix

COMMIT = "a commit"

_NAMES = [name.lower() for name in (*calendar.month_name[1:], *calendar.day_name)]
_CALENDAR_WORDS = frozenset({*_NAMES, *(name[:3] for name in _NAMES)})
_WORD = re.compile(r"[^\W_]+")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ID = re.compile(r"[0-9a-f]{6,}|[0-9A-Z]{6,}|.*\d\D+\d.*|\d.{5,}|.*[a-z].*[A-Z].*[a-z].*[A-Z].*\d.*")
_NEIGHBOURING_WILDCARDS = re.compile(r"\*(?:[-_.:+ ]?[TZ]?\*)+Z?")


def place_of(uri: str, cwd: str) -> str:
    """Such as `reports/sales-*.md`, `https://api.example.com/orders/*` or `a commit`."""
    if uri.startswith("git+file://"):
        return COMMIT
    if uri.startswith("file://"):
        stem, extension = os.path.splitext(location(uri).removeprefix(as_prefix(cwd)))
        return _generalised(stem) + (_generalised(extension) if extension[1:2].isdigit() else extension)
    parts = urlsplit(uri)
    host = re.sub(r":\d+$", "", parts.netloc)  # A local server's port may differ each time.
    rest = location(uri).partition(parts.netloc or ":")[2]
    return f"{parts.scheme}:{'//' if parts.netloc else ''}{host}{_generalised(rest)}"


def is_file(place: str) -> bool:
    return place != COMMIT and not re.match(r"[\w+]{2,}:", place)


def family_of(place: str) -> str | None:
    """The wider place of something that gets a new name each time, such as `posts/*.md` for `posts/why-we-moved.md`."""
    folder, slash, name = place.rpartition("/")
    if place == COMMIT or "#" in name or folder.endswith("/") or ("://" in folder and folder.count("/") < 3):
        return None
    family = f"{folder}{slash}*{os.path.splitext(name)[1]}"
    return None if family == place else family


def _generalised(text: str) -> str:
    return _NEIGHBOURING_WILDCARDS.sub("*", _WORD.sub(_without_what_varies, _UUID.sub("*", text)))


def _without_what_varies(match: re.Match[str]) -> str:
    word = match[0]
    if word.lower() in _CALENDAR_WORDS or re.fullmatch("[a-f]{6,}", word):
        return "*"
    if word.isalpha():
        return word
    return "*" if _ID.fullmatch(word) else re.sub(r"\d+", "*", word)
