"""Splits a shell line into its simple commands. Nothing is expanded, and nothing is run."""

import re
from dataclasses import dataclass, field

MAX_LENGTH = 256 << 10

_TOKEN = re.compile(
    r"""(?P<blank>[ \t\r]+|\\\n|\#[^\n]*)
      | (?P<redirection>\d*+(?:<<<|<<-?|>>|>&|<&|>\||[<>])|&>>?)
      | (?P<operator>&&|\|\||\|&|[|;&()\n`])
      | (?P<word>(?:[^ \t\r\n|&;()<>`'"\\]++|\\.?|'[^']*+'?|"(?:[^"\\]++|\\.?)*+"?)++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""\\(.)|'([^']*)'|"((?:[^"\\]++|\\.)*+)["]""", re.DOTALL)
_PIPES = ("|", "|&")


@dataclass(slots=True)
class Simple:
    words: list[str] = field(default_factory=list)
    piped_at: int | None = None
    """Where in the line the pipe that feeds it is."""
    redirected: bool = False
    """Whether its stdout or stderr goes to a file."""
    substituted: bool = False
    """Whether it is the first command in `$(...)`."""


def split(line: str) -> list[Simple]:
    commands, documents = [Simple()], []
    position, redirection = 0, ""
    while position < MAX_LENGTH and (token := _TOKEN.match(line, position)):
        position, text, current = token.end(), token[0], commands[-1]
        if token["redirection"]:
            redirection = text
        elif token["word"]:
            word = _QUOTED.sub(lambda quoted: quoted[quoted.lastindex or 0], text)
            if not redirection:
                current.words.append(word)
            elif redirection in ("<<", "<<-"):
                documents.append(word)
            elif ">" in redirection and not (redirection.endswith("&") and word.isdigit()):
                current.redirected = True
            redirection = ""
        elif token["operator"]:
            while text == "\n" and documents:
                end = re.compile(rf"^\t*{re.escape(documents.pop(0))}\r?$", re.MULTILINE).search(line, position)
                position = end.end() if end else len(line)
            if current.words or current.piped_at is None:  # A pipeline goes on over a line break.
                piped_at = token.start() if text in _PIPES else None
                commands.append(Simple(piped_at=piped_at, substituted=line.endswith("$(", 0, token.end())))
    return [command for command in commands if command.words or command.redirected]
