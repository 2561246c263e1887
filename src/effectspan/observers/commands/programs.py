"""Which programs a command runs, and whether they could run others."""

import os
import re
from collections.abc import Sequence
from itertools import dropwhile

from effectspan.parsing.shell import ASSIGNMENT, MAX_SEARCHED_LENGTH, script_of, split, without_here_documents

# These run no other program and reach no other system, so all that they do shows in the files.
READERS = frozenset(
    {
        *(":", "[", "[[", "true", "false", "test", "cd", "pwd", "exit", "export", "set", "unset", "sleep", "date"),
        *("cat", "head", "tail", "less", "wc", "ls", "tree", "stat", "file", "du", "df", "diff", "cmp", "comm", "nl"),
        *("echo", "printf", "grep", "egrep", "fgrep", "rg", "cut", "tr", "jq", "paste", "column", "tac", "rev", "od"),
        *("which", "type", "basename", "dirname", "realpath", "readlink", "printenv", "whoami", "id", "uname", "seq"),
        *("md5sum", "sha1sum", "sha256sum", "ps", "nproc", "read", "pushd", "popd", "expr"),
    }
)
WRITERS = frozenset(
    {
        *("sed", "awk", "sort", "uniq", "tee", "find", "patch", "truncate", "gzip", "gunzip", "tar", "zip", "unzip"),
        *("mkdir", "rmdir", "touch", "cp", "mv", "rm", "unlink", "ln", "chmod"),
    }
)
_PLAIN_PROGRAMS = READERS | WRITERS
_PLAIN_GIT = frozenset({"blame", "diff", "grep", "log", "ls-files", "mv", "rev-parse", "rm", "show", "status"})


def simple_commands(argv: Sequence[str]) -> list[list[str]] | None:
    """The words of each command, with the program's folder left out. None if that can't be told from the text."""
    line = script_of(argv)
    if line is None:
        return [[os.path.basename(argv[0]), *argv[1:]]] if argv else None
    if len(line) > MAX_SEARCHED_LENGTH:
        return None
    if re.search(r'"[^"]*(?:\$\(|`)', without_here_documents(line).replace("$(cat <<", "")):
        return None  # A substitution inside quotes is one word to the splitter.
    commands = (list(dropwhile(ASSIGNMENT.match, command.words)) for command in split(line))
    return [[os.path.basename(words[0]), *words[1:]] for words in commands if words]


def is_plain(words: Sequence[str]) -> bool:
    if words[0] == "git":
        return len(words) > 1 and words[1] in _PLAIN_GIT
    return words[0] in _PLAIN_PROGRAMS and not any(word.startswith(("-exec", "-ok")) for word in words)
