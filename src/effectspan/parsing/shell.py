"""Reads shell: the script in a command, and the simple commands in a script. Nothing is expanded or run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

MAX_LENGTH = 256 << 10
MAX_SEARCHED_LENGTH = 64 << 10

_TOKEN = re.compile(
    r"""(?P<blank>[ \t\r]+|\\\n|\#[^\n]*)
      | (?P<redirection>\d*+(?:<<<|<<-?|>>|>&|<&|>\||[<>])|&>>?)
      | (?P<operator>&&|\|\||\|&|[|;&()\n`])
      | (?P<word>(?:[^ \t\r\n|&;()<>`'"\\]++|\\.?|'[^']*+'?|"(?:[^"\\]++|\\.?)*+"?)++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""\\(.)|'([^']*)'|"((?:[^"\\]++|\\.)*+)["]""", re.DOTALL)
_HERE_DOCUMENT = re.compile(r"""(<<-?[ \t]*['"\\]?(\w+)['"]?[^\n]*)\n(?:[^\n]*\n)*?[ \t]*\2[ \t]*(?=\n|$)""")
_LITERAL = re.compile(r"""\\.|'[^']*+'|("(?:[^"\\]++|\\.)*+")""", re.DOTALL)
_EXPANSION = re.compile(r"(?<!\\)(?:\$[\w{(@*]|`)")
_PIPES = ("|", "|&")
_SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "ash"})
_LONG_OPTIONS_WITH_VALUES = ("--rcfile", "--init-file")
_ENV_OPTIONS_WITH_VALUES = ("-u", "--unset", "-C", "--chdir")
ASSIGNMENT = re.compile(r"\w+=")


@dataclass(slots=True)
class SimpleCommand:
    """A program and its arguments, with quotes removed, and where its input and output go."""

    words: list[str] = field(default_factory=list)
    piped_at: int | None = None
    """Where in the line the pipe that feeds it is."""
    targets: list[str] = field(default_factory=list)
    """The files that its output is redirected to."""
    substituted: bool = False
    """Whether it is the first command in `$(...)`."""
    expanded: set[str] = field(default_factory=set)
    """The words and targets that hold a variable or a substitution."""
    ended_by: str = ""
    """The operator that follows it."""


def split(line: str) -> list[SimpleCommand]:
    """The simple commands of a script, in order."""
    commands, documents = [SimpleCommand()], []
    position, redirection = 0, ""
    while position < MAX_LENGTH and (token := _TOKEN.match(line, position)):
        position, text, current = token.end(), token[0], commands[-1]
        if token["redirection"]:
            redirection = text
        elif token["word"]:
            word = _QUOTED.sub(lambda quoted: quoted[quoted.lastindex or 0], text)
            if _EXPANSION.search(_LITERAL.sub(r"\1", text)) or (text[-1] == "$" and line.startswith("(", position)):
                current.expanded.add(word)
            if not redirection:
                current.words.append(word)
            elif redirection in ("<<", "<<-"):
                documents.append(word)
            elif ">" in redirection and not (redirection.endswith("&") and word.isdigit()):
                current.targets.append(word)
            redirection = ""
        elif token["operator"]:
            current.ended_by = text
            while text == "\n" and documents:
                end = re.compile(rf"^\t*{re.escape(documents.pop(0))}\r?$", re.MULTILINE).search(line, position)
                position = end.end() if end else len(line)
            if current.words or current.piped_at is None:  # A pipeline goes on over a line break.
                piped_at = token.start() if text in _PIPES else None
                commands.append(SimpleCommand(piped_at=piped_at, substituted=line.endswith("$(", 0, token.end())))
    return [command for command in commands if command.words or command.targets]


def tokens(line: str) -> Iterator[tuple[str | None, str]]:
    """Each `word`, `operator`, `redirection` and `blank` of a script, as it is written. A comment is a blank."""
    return ((token.lastgroup, token[0]) for token in _TOKEN.finditer(line))


def without_here_documents(line: str) -> str:
    """The start of the script without the bodies of its here-documents, even those inside quotes."""
    return _HERE_DOCUMENT.sub(r"\1", line[:MAX_SEARCHED_LENGTH])


def name_of(path: str) -> str:
    """A program's name, without its folder or the suffix that it has on Windows."""
    return re.sub(r"\.(?:exe|cmd)$", "", path.replace("\\", "/").rpartition("/")[2])


def script_of(argv: Sequence[str]) -> str | None:
    """The script in a command such as `env CI=1 bash -euo pipefail -c SCRIPT`, or None for any other command."""
    index = script_index(argv)
    return None if index is None else argv[index]


def script_index(argv: Sequence[str]) -> int | None:
    """Where in `argv` the script is, or None if it has none."""
    index, is_inline = _first_operand(argv)
    return index if is_inline and index < len(argv) else None


def without_shell(argv: Sequence[str]) -> list[str]:
    """The command without a shell that starts it: `bash -e test.sh unit` gives `test.sh unit`."""
    return list(argv[_first_operand(argv)[0] :])


def is_shell(argv: Sequence[str]) -> bool:
    return _first_operand(argv)[0] > 0


def _first_operand(argv: Sequence[str]) -> tuple[int, bool]:
    """The index after a shell's options, and whether `-c` was among them. It is 0 if the program is no shell."""
    index, is_inline = _after_env(argv), False
    if index >= len(argv) or name_of(argv[index]) not in _SHELLS:
        return 0, False
    index += 1
    while index < len(argv) and (option := argv[index]).startswith(("-", "+")):
        index += 1
        if option in ("-", "--"):
            break
        if option.startswith("--"):
            index += option in _LONG_OPTIONS_WITH_VALUES
        else:
            is_inline = is_inline or "c" in option
            index += option.lower().count("o")  # Each takes a name, as in `-euo pipefail`.
    return index, is_inline


def _after_env(argv: Sequence[str]) -> int:
    index = 0
    while index < len(argv) and name_of(argv[index]) == "env":
        index += 1
        while index < len(argv) and (argv[index].startswith("-") or ASSIGNMENT.match(argv[index])):
            index += 2 if argv[index] in _ENV_OPTIONS_WITH_VALUES else 1
    return index
