"""Where a command's work can land, as far as its text tells. Nothing is expanded or run."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, islice, takewhile

from effectspan.observers.commands.programs import READERS, WRITERS
from effectspan.parsing import shell
from effectspan.parsing.shell import ASSIGNMENT, SimpleCommand

_MAX_MENTIONS = 32
_MAX_FOLDERS = 8
_MAX_NESTING = 4
_MAX_WORDS = 2048
_SYSTEM_PROGRAMS = ("", "/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/bin/", "/sbin/", "/lib/", "/usr/bin/", "/usr/lib/")
_STREAMS = re.compile(r"/dev/(null|stdout|stderr|tty|fd/[12])$|-$")
_KEYWORDS = frozenset({"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "{", "}"})
_WRAPPERS = frozenset({"env", "time", "nice", "timeout", "command", "builtin"})
_REDIRECTING_VARIABLES = ("PATH=", "GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=")
_XARGS_OPTION = re.compile(r"-[0rt]+|-[InP]\S*|--null|--no-run-if-empty|\d+|\{}")
_WILDCARD = re.compile(r"[*?[{]")
_PATH_IN_TEXT = re.compile(r"(?<![\w:/.~-])(?:~|\.\.)?/[\w.@+/-]{1,1024}")

# What makes one of the plain programs run another, write where no argument says, or change what we don't compare.
_ESCAPES = {
    "sed": re.compile(r"^-\w*f$|^--file|(?:^|[;{\n])\s*[\d$,]*[wWe](?:\s|$)|[/|#][gpiI\d]*(?:[wW] |e[gpiI]*$)"),
    "awk": re.compile(r"^-[fi]|system|getline|print[^;}]*[>|]"),
    "find": re.compile(r"^-(?:execdir|ok|fprint|fls)"),
    "tar": re.compile(r"^-\w*[IPFT]|^--(?:to-command|use-compress|checkpoint|absolute|files-from|.*script)|:"),
    "zip": re.compile(r"^-(?:TT|@)"),
    "rg": re.compile(r"^--pre\b"),
    "tree": re.compile(r"^-o"),
    "date": re.compile(r"^(?:-s|--set)"),
    "chmod": re.compile(r"^[0-7]{3,4}$|^[ugoa]*(?:=|[-+]x?[rwst])"),
}
# The plain programs that write only with one of these arguments.
_WRITING_OPTIONS = {
    "sed": re.compile(r"-[a-zA-Z]*i|--in-place"),
    "sort": re.compile(r"-[a-zA-Z]*o|--output"),
    "find": re.compile(r"-delete$"),
    "awk": re.compile(r"(?!)"),
}
_GIT_READERS = frozenset(
    {
        *("blame", "cat-file", "check-ignore", "describe", "diff", "diff-files", "diff-index", "diff-tree", "grep"),
        *("for-each-ref", "log", "ls-files", "ls-tree", "merge-base", "rev-list", "rev-parse", "shortlog", "show"),
        *("show-ref", "status", "version"),
    }
)
_GIT_RECORDERS = frozenset({"add", "branch", "commit", "tag"})
_GIT_EDITORS = frozenset(
    {"am", "apply", "checkout", "cherry-pick", "clean", "merge", "mv", "reset", "restore", "revert", "rm", "switch"}
)
_GIT_QUESTIONS = frozenset({"-v", "-l", "--list", "--get", "--get-all", "--get-regexp", "get-url", "list"})


@dataclass(slots=True)
class Footprint:
    """The places that some work can change. All are absolute paths."""

    paths: set[str] = field(default_factory=set)
    """Files, and folders with all that they hold. They need not exist."""
    repositories: set[str] = field(default_factory=set)
    """Folders in the work trees where it can commit."""
    work_trees: set[str] = field(default_factory=set)
    """Folders in the work trees where it can change any file."""
    is_whole: bool = True
    """Whether it can do nothing else, so that finding no change there proves that it made none."""
    commits: bool = False
    """Whether it tries to commit, so that what it stages is only a step on the way."""

    @property
    def only_reads(self) -> bool:
        return self.is_whole and not (self.paths or self.repositories)

    def add_unknown(self, folders: Iterable[str], texts: Iterable[str] = ()) -> "Footprint":
        """Add a program that could do anything, which works in `folders` and was given `texts`."""
        folders = list(folders)
        self.is_whole = False
        self.repositories.update(folders)
        self.paths.update(folders, islice(mentioned_paths(texts, folders), _MAX_MENTIONS))
        return self


def of_command(argv: Sequence[str], cwd: str) -> Footprint:
    reader = _CommandReader(cwd)
    reader.read(SimpleCommand(list(argv)))
    return reader.footprint


def of_script(script: str, cwd: str) -> Footprint:
    reader = _CommandReader(cwd)
    reader.read_script(script)
    return reader.footprint


def reads_a_script(argv: Sequence[str]) -> bool:
    """Whether the command is a shell that takes its commands from its input."""
    return shell.is_shell(argv) and not shell.without_shell(argv)


def mentioned_paths(texts: Iterable[str], folders: Sequence[str]) -> Iterator[str]:
    """The paths in arguments or in code that exist, or could be created. Relative ones are under one of `folders`."""
    for text in texts:
        is_word = 0 < len(text) < 1024 and "\n" not in text and "\0" not in text
        for name in (*([text] if is_word else ()), *_PATH_IN_TEXT.findall(text[: shell.MAX_SEARCHED_LENGTH])):
            for path in {_absolute(name, folder) for folder in folders}:
                parent = os.path.dirname(path)
                could_be_made = "/" in name and parent != "/" and os.path.isdir(parent)
                if path != parent and not f"{path}/".startswith(_SYSTEM_FOLDERS):
                    yield from [path] if could_be_made or os.path.lexists(path) else []


def _absolute(name: str, folder: str) -> str:
    return os.path.abspath(os.path.join(folder, os.path.expanduser(name)))


class _CommandReader:
    def __init__(self, cwd: str) -> None:
        self.footprint = Footprint()
        self._folders = [cwd]
        """Every folder that it may be in by now, since a `cd` can fail, or end with its subshell."""
        self._is_lost = False
        self._nesting = 0
        self._listed: SimpleCommand | None = None
        """The last command, if it prints the names of files under its operands."""

    def read_script(self, script: str) -> None:
        self._nesting += 1
        if len(script) > shell.MAX_LENGTH or self._nesting > _MAX_NESTING:
            self._unknown([])
        else:
            for command in shell.split(script):
                self.read(command)
        self._nesting -= 1

    def read(self, command: SimpleCommand) -> None:
        hides_a_command = any(re.search(r"\$\((?!cat <<)|`", word.partition("\n")[0]) for word in command.expanded)
        if (
            hides_a_command
            or command.ended_by == "&"
            or any(w.startswith(_REDIRECTING_VARIABLES) for w in command.words)
        ):
            self._unknown([])
        self._writes([target for target in command.targets if not _STREAMS.match(target)], command)
        words = _unwrapped(command.words)
        if len(words) > _MAX_WORDS:
            self._unknown([])
            return
        if not words or words[0] == "for":
            return
        folder, program = os.path.split(words[0])
        arguments, listed = words[1:], self._listed
        self._listed = command if _lists_files(program, arguments) else None
        if (script := shell.script_of(words)) is not None:
            self._is_lost |= "{}" in script  # `find` or `xargs` may put any path there.
            self.read_script(script)
        elif folder not in _SYSTEM_PROGRAMS or _escapes(program, arguments):
            self._unknown(arguments)
        elif program in ("cd", "pushd", "popd"):
            self._change_folder(arguments, command)
        elif program == "xargs":
            self._read_xargs(arguments, command, listed)
        elif program == "find" and "-exec" in arguments:
            self._read_find(arguments, command)
        elif program == "git":
            self._read_git(arguments, command)
        elif program in WRITERS:
            self._read_writer(program, arguments, command)
        elif program not in READERS and arguments != ["--version"]:
            self._unknown(arguments)

    def _unknown(self, arguments: Iterable[str]) -> None:
        self.footprint.add_unknown(self._folders, arguments)

    def _change_folder(self, arguments: list[str], command: SimpleCommand) -> None:
        is_known = len(arguments) == 1 and arguments[0] != "-" and not _WILDCARD.search(arguments[0])
        if is_known and not command.expanded and len(self._folders) < _MAX_FOLDERS:
            reached = (_absolute(arguments[0], folder) for folder in self._folders)
            self._folders = list(dict.fromkeys([*self._folders, *reached]))
        else:
            self._is_lost = True

    def _read_xargs(self, arguments: list[str], command: SimpleCommand, listed: SimpleCommand | None) -> None:
        """What it adds to its command is known only if the command before it listed files."""
        words = list(dropwhile(_XARGS_OPTION.fullmatch, arguments))
        if listed and listed.ended_by == "|" and command.piped_at is not None and not listed.expanded:
            self._read_inner(words or ["echo"], command, _operands(listed.words[1:]))
        else:
            self.read(SimpleCommand([*(words or ["echo"]), "$@"], expanded={"$@"}))

    def _read_find(self, arguments: list[str], command: SimpleCommand) -> None:
        start = arguments.index("-exec")
        words = list(takewhile(lambda word: word not in (";", "+"), arguments[start + 1 :]))
        self._read_inner(words, command, _operands(arguments[:start]))
        self.read(replace(command, words=["find", *arguments[:start], *arguments[start + len(words) + 2 :]]))

    def _read_inner(self, words: list[str], command: SimpleCommand, roots: list[str]) -> None:
        """A command that is given files from under `roots`, or else from under the working directory."""
        inner = _CommandReader(self._folders[0])
        inner._folders, inner._is_lost, inner._nesting = self._folders, self._is_lost, self._nesting + 1
        inner.read(replace(command, words=[*words, "{}"], targets=[]))
        if not inner.footprint.only_reads:
            self.read(replace(command, words=[*words, "{}"], targets=[]))
            self._writes(roots, command)

    def _read_writer(self, program: str, arguments: list[str], command: SimpleCommand) -> None:
        if program in _WRITING_OPTIONS and not any(map(_WRITING_OPTIONS[program].match, arguments)):
            return
        operands = _operands(arguments)
        values = [word.partition("=")[2] or word[2:] for word in arguments if re.match(r"--\S+=|-[otdC].", word)]
        if program in ("cp", "mv") and len(operands) > 1 and not any(re.match(r"-\w*[tT]|--\w", w) for w in arguments):
            operands = [*(operands[:-1] if program == "mv" else ()), *self._copies(operands[:-1], operands[-1])]
        elif program in ("gzip", "gunzip"):
            operands += [name for word in operands for name in (f"{word}.gz", word.removesuffix(".gz"))]
        elif program in ("patch", "ln", "tar", "zip", "unzip") or (program == "find" and arguments[0].startswith("-")):
            operands.append(".")
        if command.expanded or command.ended_by == "`":
            self._unknown(arguments)
        else:
            self._writes([*operands, *values], command)

    def _copies(self, sources: list[str], destination: str) -> list[str]:
        """A folder that receives files may be huge, or shared, so only their new names are watched."""
        if all(os.path.isdir(_absolute(destination, folder)) for folder in self._folders):
            return [os.path.join(destination, os.path.basename(source)) for source in sources]
        return [destination]

    def _read_git(self, arguments: list[str], command: SimpleCommand) -> None:
        folders = self._folders
        while arguments and arguments[0] in ("-C", "-c", "-P", "--no-pager", "--no-optional-locks"):
            if arguments[0] == "-C" and arguments[1:]:
                self._is_lost |= arguments[1] in command.expanded
                folders = [_absolute(arguments[1], folder) for folder in folders]
            arguments = arguments[2 if arguments[0] in ("-C", "-c") else 1 :]
        verb, *rest = arguments or ["version"]
        asks = verb in ("config", "remote", "stash") and not _GIT_QUESTIONS.isdisjoint(rest[:2])
        if (verb in _GIT_READERS or verb == "--version" or asks) and not any(w.startswith("--output") for w in rest):
            return
        self.footprint.repositories.update(folders)
        self.footprint.commits |= verb == "commit"
        if verb not in _GIT_RECORDERS:
            self.footprint.work_trees.update(folders)
        if self._is_lost or verb not in _GIT_RECORDERS | _GIT_EDITORS:
            self._unknown(rest)

    def _writes(self, names: list[str], command: SimpleCommand) -> None:
        for name in names:
            if name in command.expanded or self._is_lost or "\0" in name:
                self._unknown(())
                continue
            if wildcard := _WILDCARD.search(name):
                name = os.path.dirname(name[: wildcard.start()])
            for path in (_absolute(name, folder) for folder in self._folders):
                is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
                if is_special or f"{path}/".startswith(("/dev/tcp/", "/dev/udp/", "/dev/fd/", "/proc/", "/sys/")):
                    self.footprint.is_whole &= bool(_STREAMS.match(path))
                else:
                    self.footprint.paths.add(path)


def _escapes(program: str, arguments: list[str]) -> bool:
    if arguments.count("-exec") + arguments.count("xargs") > _MAX_NESTING:
        return True
    return program in _ESCAPES and any(map(_ESCAPES[program].search, arguments))


def _operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if not word.startswith("-")]


def _lists_files(program: str, arguments: list[str]) -> bool:
    if program in ("grep", "rg"):
        return any(re.fullmatch(r"-[a-zA-Z]*l[a-zA-Z]*|--files(?:-with-matches)?", word) for word in arguments)
    return program == "find" and not any(word in ("-exec", "-printf") for word in arguments)


def _unwrapped(words: list[str]) -> list[str]:
    """The words from the program on. A wrapper with options of its own is left, and so counts as unknown."""
    for index, word in enumerate(words):
        wraps = shell.name_of(word) in _WRAPPERS and not "".join(words[index + 1 : index + 2]).startswith("-")
        is_duration = index > 0 and words[index - 1] == "timeout"
        if not (wraps or is_duration or word in _KEYWORDS or ASSIGNMENT.match(word)):
            return words[index:]
    return []
