"""Takes the secrets that can be recognised out of a command whose full line was asked for."""

import os
import re
from collections.abc import Mapping, Sequence

from effectspan.observers import uris

MASK = "***"
MAX_ARGUMENTS = 256
MAX_ARGUMENT_LENGTH = 4096

_WORDS = r"pass(?:word|wd|phrase)?|pwd|secrets?|token|(?:api|access|private|secret)?key|auth(?:orization)?|credentials?"
_SECRET_NAME = rf"(?:[\w.-]{{0,60}}?[_.-])?(?:\w{{0,30}}(?:password|secret|token)|{_WORDS}|cookie|dsn)(?:_id)?"
_VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s"']+)"""
_SECRET_OPTION = re.compile(rf"(?i)-{{1,2}}{_SECRET_NAME}")
_SECRET_VARIABLE = re.compile(rf"(?i){_SECRET_NAME}")
# Options of particular programs that take credentials or a body, with or without a space.
_PROGRAM_OPTIONS = {
    "curl": r"-[sSLkfiv#]{0,8}[udbFUE]|--(?:user|proxy-user|oauth2-bearer|json|form(?:-string)?|data(?:-[a-z]+)?)",
    "wget": r"--(?:post|body)-data",
    "redis-cli": "-a",
    "sshpass": "-p",
    "login": "-p",
}
_IN_TEXT = [
    re.compile(pattern)
    for pattern in (
        rf"""(?i)((?<![\w.-])-{{0,2}}{_SECRET_NAME}["']?(?:=|: ?)(?:bearer |basic |token )?){_VALUE}""",
        rf"(?i)((?<![\w-])-{{1,2}}{_SECRET_NAME} +)(?!-){_VALUE}",
        r"(?i)(\bcookie: ?)[^'\"\n]+",
        r"(?i)(\b\w*(?:secret|password|token)_\w*key +)[^\s'\"]+",
        r"(?i)(\bbearer )[\w.~+/=-]{8,}",
        r"\b()(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AIza)[\w-]{16,}",
        r"\b()(?:A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)",
        r"(?<![\w-])()(?=(?:[\w-]*?[a-z][A-Z]){3})(?=(?:[\w-]*?[a-zA-Z]\d){2})[\w-]{20,200}(?![\w.-])",  # random
        r"(?<![\w.-])()(?:[3-6]\d{3}(?:[ -]?\d){11,12}|\d{3}-\d{2,3}-\d{4}|\+\d(?:[ -]?\d){8,14})(?![\w-])",  # personal
        rf"(\b(?:mysql\w*|mariadb)\b[^\n;|&]{{0,500}}? -p){_VALUE}",
    )
]
_URL = re.compile(r"(?<![\w+.-])(?!file:)([a-zA-Z][\w+.-]{0,30}://)([^\s'\"]*[^\s'\";)])")
_URL_WITHOUT_SCHEME = re.compile(r"(?<![^\s'\"])()((?:[\w-]{1,63}\.){1,8}[a-z]{2,20}(?::\d+)?/[^\s'\"]*)")
_HOST = re.compile(r"[\w.${}-]*(?:\[[\w:.]+\])?(?::[\w${}]{1,20})?")


def without_secrets(argv: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    """Known forms of secret are masked, and so is the value of any variable whose name says that it is one."""
    named = (value for name, value in environment.items() if name != "PWD" and _SECRET_VARIABLE.fullmatch(name))
    values = sorted((value for value in named if len(value) >= 6), key=len, reverse=True)
    programs = {os.path.basename(word) for word in argv}
    special = "|".join(options for program, options in _PROGRAM_OPTIONS.items() if program in programs)
    special += "|-p(?=.)" if any(program.startswith(("mysql", "mariadb")) for program in programs) else ""
    masked = []
    for previous, word in zip(["", *argv], argv[:MAX_ARGUMENTS], strict=False):
        option = re.match(rf"(?:{special.strip('|')})=?", word) if special else None
        if (_SECRET_OPTION.fullmatch(previous) and not word.startswith("-")) or (
            special and re.fullmatch(special.strip("|"), previous)
        ):
            masked.append(MASK)
        elif option and option.end() < len(word) and (option[0][1] != "-" or option[0].endswith("=")):
            masked.append(option[0] + MASK)
        else:
            masked.append(_masked_text(word, values, fetches=not programs.isdisjoint(("curl", "wget"))))
    return masked


def _masked_text(text: str, values: Sequence[str], *, fetches: bool) -> str:
    for value in values:
        text = text.replace(value, MASK)
    # Cut at a space, so that no half of a secret is left that the patterns can't recognise.
    if len(text) > MAX_ARGUMENT_LENGTH:
        text = text[:MAX_ARGUMENT_LENGTH].rpartition(" ")[0] + " …"
    for program, options in _PROGRAM_OPTIONS.items():
        if f"{program} " in text:
            text = re.sub(rf"( (?:{options})[ =]?){_VALUE}", rf"\1{MASK}", text)
    text = _URL.sub(_masked_url, text)
    if fetches or "curl " in text or "wget " in text:
        text = _URL_WITHOUT_SCHEME.sub(_masked_url, text)
    for pattern in _IN_TEXT:
        text = pattern.sub(rf"\1{MASK}", text)
    return os.fsencode(text).decode("utf-8", "backslashreplace")


def _masked_url(found: re.Match[str]) -> str:
    """As it was written, with no more of it than an effect's URI would keep."""
    scheme, rest = found.groups()
    login, at, after = rest.rpartition("@")
    if at and (":" in login or not re.search("[/?#]", login)):  # A password may hold any of those.
        scheme, rest = f"{scheme}{MASK}@", after
    address, *query = re.split("([?#])", rest, maxsplit=1)
    host, slash, path = address.partition("/")
    if not _HOST.fullmatch(host):
        return scheme + MASK
    if (safe := uris.safe_path(host.partition(":")[0], path)[1:]) != path.strip("/"):
        path = "/".join(MASK if segment == uris.MASK else segment for segment in safe.split("/"))
    return f"{scheme}{host}{slash}{path}{query[0] + MASK if query else ''}"
