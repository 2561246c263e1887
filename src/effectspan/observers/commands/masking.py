"""Takes secrets, and where asked all free text, out of a command's arguments."""

import os
import re
from collections.abc import Mapping, Sequence

from effectspan.parsing import shell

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
    "curl": r"-[udbF]|--(?:user|proxy-user|json|form(?:-string)?|data(?:-[a-z]+)?)",
    "wget": r"--(?:post|body)-data",
    "redis-cli": "-a",
    "sshpass": "-p",
    "login": "-p",
}
_IN_TEXT = [
    re.compile(pattern)
    for pattern in (
        r"(?<=://)()[^/\s'\"]+(?=@)",
        r"(://[^\s?#'\"]{1,2000}[?#])[^\s'\"]+",
        r"(?i)(://[^\s/'\"]+/(?:services/|api/webhooks/|bot(?=\d)))[^\s'\"]+",
        rf"""(?i)((?<![\w.-])-{{0,2}}{_SECRET_NAME}["']?(?:=|: ?)(?:bearer |basic |token )?){_VALUE}""",
        rf"(?i)((?<![\w-])-{{1,2}}{_SECRET_NAME} +)(?!-){_VALUE}",
        r"(?i)(\bcookie: ?)[^'\"\n]+",
        r"(?i)(\b\w*(?:secret|password|token)_\w*key +)[^\s'\"]+",
        r"(?i)(\bbearer )[\w.~+/=-]{8,}",
        r"\b()(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AIza)[\w-]{16,}",
        r"\b()(?:A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)",
        rf"(\b(?:mysql\w*|mariadb)\b[^\n;|&]{{0,500}}? -p){_VALUE}",
    )
]
_PRINTED = re.compile(r"(\b(?:echo|printf) )[^\n;|&<>)]+")
_FLAGS = re.compile(r"[-+][a-zA-Z]{1,12}")
_HARMLESS = re.compile(
    r"""-[a-zA-Z]{0,4} | --[a-z-]{0,40} | \d{1,4} | [a-z][a-z_-]{0,19}(?:\d(?:\.\d\d?)?)?  # options and subcommands
      | (?:\.{1,2}|~)?(?:/[\w.*-]{0,80}){0,20} | [\w.*/-]{1,200}(?:/|\.[a-z]{1,4}(?:::\w{1,80})*)  # paths""",
    re.VERBOSE,
)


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
        elif option and option.end() < len(word) and (len(option[0]) == 2 or option[0].endswith("=")):
            masked.append(option[0] + MASK)
        else:
            masked.append(_masked_text(word, values))
    return masked


def without_free_text(argv: Sequence[str]) -> list[str]:
    """For commands that nobody asked us to record: keeps programs, options, plain words and paths, and no more."""
    if (index := shell.script_index(argv)) is not None:
        options = (word if _FLAGS.fullmatch(word) else _if_harmless(word) for word in argv[1:index])
        return [argv[0], *options, _masked_script(argv[index]), *(MASK for _ in argv[index + 1 :])]
    prints = os.path.basename(argv[0]) in ("echo", "printf")
    return [argv[0], *(MASK if prints else _if_harmless(word) for word in argv[1:])]


def _masked_script(line: str) -> str:
    line = line[: shell.MAX_SEARCHED_LENGTH].partition("<<")[0]
    line = shell.rewrite_words(line, lambda word: MASK if word[0] == "#" else shell.replace_quoted(word, MASK))
    return shell.rewrite_words(_PRINTED.sub(rf"\1{MASK} ", line), _if_harmless).strip()


def _if_harmless(word: str) -> str:
    if _HARMLESS.fullmatch(word):
        return word
    name, equals, _ = word.partition("=")
    return f"{name}={MASK}" if equals and re.fullmatch(r"[\w-]{1,60}", name) else MASK


def _masked_text(text: str, values: Sequence[str]) -> str:
    for value in values:
        text = text.replace(value, MASK)
    # Cut at a space, so that no half of a secret is left that the patterns can't recognise.
    if len(text) > MAX_ARGUMENT_LENGTH:
        text = text[:MAX_ARGUMENT_LENGTH].rpartition(" ")[0] + " …"
    for program, options in _PROGRAM_OPTIONS.items():
        if f"{program} " in text:
            text = re.sub(rf"( (?:{options})[ =]?){_VALUE}", rf"\1{MASK}", text)
    for pattern in _IN_TEXT:
        text = pattern.sub(rf"\1{MASK}", text)
    return os.fsencode(text).decode("utf-8", "backslashreplace")
