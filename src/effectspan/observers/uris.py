"""Addresses that are safe to export: no credentials, no query, and nothing in the path that could be a secret."""

import re
from itertools import groupby
from urllib.parse import urlsplit

MASK = "*"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_MAX_SEGMENTS, _MAX_SEGMENT_LENGTH = 16, 40
_MOST_DIGITS = 4

# An allow-list, since a token can look like anything but rarely like words and small numbers.
_PLAIN_PART = re.compile(
    r"[A-Za-z][a-z]{0,15}(?:[A-Z][a-z]{2,15}){0,3}|[A-Z]{1,8}|[a-z]{1,10}\d{1,2}|v\d(?:alpha|beta)\d?|\d*"
)
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{6}|[jqvx][b-df-hj-np-tv-xz]{4}|q[a-hj-km-rt-z]")
_CODE_IN_GROUPS = re.compile(r"[A-Z]{3,}-[A-Z]{3,}|(?:^|-)[a-z]{4}(?:-[a-z]{4}){3}(?:-|$)")
_BEFORE_A_CODE = re.compile(
    r"(?i)(?<![a-z])(?:t?otp|pins?|(?:pass)?codes?|[2m]fa|verif\w*|confirm\w*|cv[cv]|ssn|cards?)(?![a-z])"
)
_SECRET_WORD = re.compile(r"secret|token|passw|api[-_]?key|credential", re.IGNORECASE)
_BEFORE_A_SECRET = re.compile(
    r".*(?:hook(?:s|b2)?|tokens?|secrets?|passwords?)|(?:api[-_]?)?keys?|services|triggers?|ping|sessions?|auth|invites?",
    re.IGNORECASE,
)
_HOSTS_WITH_SECRET_PATHS = re.compile(r"(?:.*\.)?(?:(?:web)?hooks?\..*|hc-ping\.com|ntfy\.sh|nosnch\.in)")


def origin(scheme: str, host: str, port: int | None) -> str:
    host = f"[{host}]" if ":" in host else host
    return f"{scheme}://{host}" if port in (None, _DEFAULT_PORTS.get(scheme)) else f"{scheme}://{host}:{port}"


def safe_url(url: str) -> str:
    parts = urlsplit(url)
    host = parts.hostname or ""
    return origin(parts.scheme, host, parts.port) + safe_path(host, parts.path)


def exact_url(url: str) -> str:
    """With its whole path, so it must not be exported."""
    parts = urlsplit(url)
    return origin(parts.scheme, parts.hostname or "", parts.port) + parts.path.rstrip("/")


def safe_path(host: str, path: str) -> str:
    if not (path := path.strip("/")):
        return ""
    return "/" + (MASK if _HOSTS_WITH_SECRET_PATHS.fullmatch(host) else masked(path, "/"))


def masked(name: str, separator: str) -> str:
    """Keeps the segments that are plainly words or small numbers, up to one that announces a secret."""
    segments = name.split(separator, _MAX_SEGMENTS)
    kept: list[str] = []
    follows_a_code_word = False
    for is_numeric, group in groupby(segments, _is_numeric):
        neighbours = list(group)
        # A long number may be spread over several segments.
        is_long = is_numeric and _digits("".join(neighbours)) > _MOST_DIGITS
        for segment in neighbours:
            follows_a_code_word = follows_a_code_word or bool(_BEFORE_A_CODE.search(segment[:_MAX_SEGMENT_LENGTH]))
            is_a_code = follows_a_code_word and (_digits(segment) > 2 or segment.isupper())
            is_safe = not (is_long or is_a_code or _SECRET_WORD.search(segment)) and is_plain(segment)
            kept.append(segment if is_safe else MASK)
            if _BEFORE_A_SECRET.fullmatch(segment[:_MAX_SEGMENT_LENGTH]) and len(kept) < len(segments):
                return separator.join([*kept, MASK])
    return separator.join(kept)


def is_plain(name: str) -> bool:
    """Whether it is plainly words and a small number."""
    if len(name) > _MAX_SEGMENT_LENGTH or _digits(name) > _MOST_DIGITS or _CODE_IN_GROUPS.search(name):
        return False
    parts = re.split(r"[-_.*+]", name)
    return all(_PLAIN_PART.fullmatch(part) and not _UNPRONOUNCEABLE.search(part) for part in parts)


def _is_numeric(segment: str) -> bool:
    return bool(_digits(segment)) and not any(map(str.isalpha, segment))


def _digits(text: str) -> int:
    return sum(map(str.isdigit, text))
