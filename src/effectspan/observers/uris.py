"""Addresses that are safe to export: no credentials, no query, and nothing in the path that could be a secret."""

import re
from urllib.parse import urlsplit

MASK = "*"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_MAX_SEGMENTS, _MAX_SEGMENT_LENGTH = 16, 40

# An allow-list, since a token can look like anything but rarely like words and small numbers.
_PLAIN_PART = re.compile(
    r"[A-Za-z][a-z]{0,15}(?:[A-Z][a-z]{2,15}){0,3}|[A-Z]{1,8}|[a-z]{1,2}\d{1,2}|v\d\w{1,6}|\d{0,10}"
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


def safe_path(host: str, path: str) -> str:
    if not (path := path.strip("/")):
        return ""
    return "/" + (MASK if _HOSTS_WITH_SECRET_PATHS.fullmatch(host) else masked(path, "/"))


def masked(name: str, separator: str) -> str:
    """Keeps the segments that are plainly words or numbers, up to one that announces a secret."""
    segments = name.split(separator, _MAX_SEGMENTS)
    kept = []
    for position, segment in enumerate(segments, 1):
        kept.append(segment if _is_plain(segment) else MASK)
        if _BEFORE_A_SECRET.fullmatch(segment[:_MAX_SEGMENT_LENGTH]) and position < len(segments):
            return separator.join([*kept, MASK])
    return separator.join(kept)


def _is_plain(segment: str) -> bool:
    if len(segment) > _MAX_SEGMENT_LENGTH or _SECRET_WORD.search(segment):
        return False
    return all(map(_PLAIN_PART.fullmatch, re.split(r"[-_.*]", segment)))
