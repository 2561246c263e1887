"""Finds the test runner in a command, and works out how much of its output gets out."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from effectspan.parsing import shell
from effectspan.testruns.programs import launched, runner_of

Command = str | Sequence[str]

_MAX_SHELLS = 4
_OTHER_FORMAT = re.compile(
    r"--(?:json|format|reporters?|test-reporter|testrunner)\b(?!=(?:spec|tap|verbose)$)|no:terminal"
)
_HEAD_OR_TAIL = re.compile(r"\|\s*(?:head|tail)(?:\s+(?:-[nc]|(?:-[nc]|--lines=|--bytes=)?[-+]?\d+))*\s*")


class View(IntEnum):
    """How much of the runner's output is in the command's."""

    WHOLE = 0
    END = 1
    PART = 2
    START = 3
    """Only its start. The reader may also have closed the pipe, which ends the runner."""


@dataclass(frozen=True, slots=True)
class RunnerCommand:
    runner: str | None
    words: tuple[str, ...] = ()
    view: View = View.WHOLE
    piped: bool = False
    """Whether a filter reads its output, so that the command's exit status is the filter's."""
    followed: bool = False
    """Whether another command follows, whose exit status may be the line's."""
    earlier: tuple[str, ...] = ()
    """The runners that come before it in the line."""


def invocation_of(command: Command) -> RunnerCommand:
    """The last runner in the command, with the worst view of any. With none, the last pipeline."""
    return _in_line(command if isinstance(command, str) else shlex.join(command), _MAX_SHELLS)


def _in_line(line: str, shells: int) -> RunnerCommand:
    commands = shell.split(line)
    found = [_in_words(launched(command.words), shells) for command in commands]
    places = [index for index, each in enumerate(found) if each.runner]
    places = places or [index for index, command in enumerate(commands) if command.piped_at is None][-1:]
    if not places:
        return RunnerCommand(None)
    # Filters further on may be reading a group or a loop that the runner is in.
    later = commands[places[0] + 1 :]
    views = [_view_through(launched(command.words)) for command in later if command.piped_at is not None]
    views += [found[index].view for index in places]
    hiding = [commands[index] for index in places] + [each for each in later if _carries_output(each)]
    if any(command.targets or command.substituted for command in hiding):
        views.append(View.PART)
    last, after = found[places[-1]], commands[places[-1] + 1 :]
    return replace(
        last,
        view=max(views),
        earlier=last.earlier + tuple(runner for index in places[:-1] if (runner := found[index].runner)),
        piped=last.piped or (bool(after) and after[-1].piped_at is not None),
        followed=last.followed or any(command.piped_at is None for command in after),
    )


def _carries_output(command: shell.SimpleCommand) -> bool:
    return command.piped_at is not None or command.words in ([], ["}"], ["done"], ["fi"])


def _in_words(words: list[str], shells: int) -> RunnerCommand:
    if shells and (script := shell.script_of(words)) is not None:
        return _in_line(script, shells - 1)
    words = shell.without_shell(words)
    reformatted = any(map(_OTHER_FORMAT.search, words))
    return RunnerCommand(runner_of(words), tuple(words), View.PART if reformatted else View.WHOLE)


def _view_through(words: list[str]) -> View:
    name = shell.name_of(words[0]) if words else ""
    if name in ("tee", "cat"):
        return View.WHOLE
    if name == "tail":
        return View.END
    reads_to_the_end = name in ("grep", "egrep", "rg", "sort", "uniq", "wc", "cut", "tr")
    stops_at_a_match = any(re.match(r"-[a-zA-Z]*[qml]|--(?:quiet|silent|max-count)", word) for word in words[1:])
    return View.PART if reads_to_the_end and not (stops_at_a_match and name != "wc") else View.START


def without_head_or_tail(line: str) -> str:
    """Drop a final `| head` or `| tail`, which does nothing but hide output and the exit status."""
    for command in reversed(shell.split(line)):
        if command.piped_at is None or not _HEAD_OR_TAIL.fullmatch(line, command.piped_at):
            break
        line = line[: command.piped_at]
    return line
