"""What is exported of a command that nobody asked us to record: its program, subcommands and flags' names.

Only what is known to be safe is kept. An operand may be a password, a name or prose, however ordinary it looks.
"""

import re
from collections.abc import Sequence

from effectspan.observers.commands.masking import MASK, MAX_ARGUMENTS
from effectspan.observers.uris import is_plain
from effectspan.parsing import shell

_SUBCOMMANDS = """
    add all am api apply audit bench bisect blame branch build bump cat-file check checkout cherry-pick ci clean clippy
    clone close comment commit compile compose config container copy cp create delete deploy describe destroy dev diff
    doc down download drop edit exec export fetch fmt format freeze generate get grep image import info init inspect
    install issue lint list lock log login logout logs ls ls-files ls-remote make merge migrate mod mv new outdated pack
    package plan pr ps publish pull push rebase release remote remove repo reset restart restore rev-parse revert review
    rm rollout run s3 scale secret serve set show start stash status stop submodule switch sync tag test tidy tool
    typecheck uninstall up update upgrade validate venv verify version vet view workflow worktree
"""
_PROGRAMS = """
    bash black bundle cargo coverage curl deno docker eslint flake8 gh git go gradle jest kubectl make mocha mvn mypy
    node nox npm npx pip pnpm poetry prettier pylint pyright pytest python python3 rake rspec ruff sh tox tsc unittest
    uv vitest yarn
"""
_KNOWN_WORDS = frozenset((_SUBCOMMANDS + _PROGRAMS).split())
_MOST_KNOWN_WORDS = 4
_BEFORE_A_PROGRAM = frozenset({"!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "exec"})
_PRINTING = frozenset({"echo", "printf"})
_FLAG = re.compile(
    r"--?|--[a-z][a-z0-9]{0,19}(?:-[a-z][a-z0-9]{0,19}){0,5}|[-+][a-zA-Z]{1,3}"
    r"|-(?:name|type|exec|delete|maxdepth|race|count|cover|json|short|tags|timeout)"
)
_PROGRAM = re.compile(r"\[\[?|[:}]|[\w.+/~-]{1,200}")
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]{0,39}=")


def outline(argv: Sequence[str]) -> list[str]:
    """The command with `***` for each word that is not known to be safe."""
    script, command = shell.script_index(argv), _Arguments(argv[0])
    kept = [argv[0] if _is_a_program(argv[0]) else MASK]
    for index, word in enumerate(argv[1:MAX_ARGUMENTS], 1):
        kept.append(script_outline(word) if index == script else command.shown(word))
    return kept


def script_outline(script: str) -> str:
    """The same for each command of a shell's script. It ends at a here-document."""
    command: _Arguments | None = None
    interrupted: list[_Arguments | None] = []
    kept, is_a_target, in_backticks = [], False, False
    for kind, text in shell.tokens(script[: shell.MAX_SEARCHED_LENGTH]):
        if text.startswith("<<"):
            break
        if kind == "operator":
            in_backticks ^= text == "`"
            if text == "(" or (text == "`" and in_backticks):
                interrupted.append(command)
            # What follows `$(...)` is more of the command around it, and not a program.
            command = interrupted.pop() if interrupted and text in ")`" and not in_backticks else None
        elif kind == "word" and is_a_target:
            text = text if _is_a_program(text) else MASK
        elif kind == "word" and command:
            text = command.shown(text)
        elif kind == "word" and shell.ASSIGNMENT.match(text):
            text = _without_value(text)
        elif kind == "word" and text not in _BEFORE_A_PROGRAM:
            command, text = _Arguments(text), text if _is_a_program(text) else MASK
        elif text.startswith("#"):
            text = MASK
        is_a_target = kind == "redirection" or (is_a_target and kind == "blank")
        kept.append(text)
    return "".join(kept).strip()


class _Arguments:
    """Decides on a program's arguments, in their order."""

    def __init__(self, program: str) -> None:
        self._prints = shell.name_of(program) in _PRINTING
        self._words_left = _MOST_KNOWN_WORDS

    def shown(self, word: str) -> str:
        if self._prints:
            return MASK
        if word in _KNOWN_WORDS and self._words_left:
            self._words_left -= 1
            return word
        return word if _FLAG.fullmatch(word) else _without_value(word)


def _without_value(word: str) -> str:
    name, equals, _ = word.partition("=")
    if equals and (_FLAG.fullmatch(name) or (_VARIABLE.match(word) and is_plain(name.lower()))):
        return f"{name}={MASK}"
    return word[:2] + MASK if re.match(r"-[a-zA-Z]", word) else MASK


def _is_a_program(word: str) -> bool:
    """Whether it is a path with a plain last part. A line that the shell can't run may start with anything."""
    return bool(_PROGRAM.fullmatch(word)) and (len(word) < 3 or is_plain(word.rpartition("/")[2]))
