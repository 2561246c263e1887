"""What the built-in tools of coding agents do, as far as their hook events tell."""

import os
import re
from collections.abc import Mapping
from typing import Any

from effectspan.model import attributes as attr
from effectspan.model.values import ReceiptSource
from effectspan.observers.commands.output import Output
from effectspan.observers.commands.programs import is_plain, simple_commands
from effectspan.observers.commands.receipt import Receipt
from effectspan.observers.files.paths import is_within, resolve
from effectspan.observers.git.ignore import IgnoreRules
from effectspan.parsing import shell

Event = Mapping[str, Any]

_READING = frozenset(
    {
        *("Read", "Glob", "Grep", "LS", "LSP", "NotebookRead", "WebFetch", "WebSearch", "ToolSearch", "Skill"),
        *("TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "BashOutput"),
        *("ListMcpResourcesTool", "ReadMcpResourceTool", "CronList", "ListAgents"),
        *("AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "update_plan", "view_image"),
        *("EnterWorktree", "TaskStop", "SendMessage"),
        # A sub-agent's own calls have their own events.
        *("Task", "Agent", "spawn_agent", "wait_agent", "send_input", "resume_agent", "close_agent"),
    }
)
_EDITING = frozenset({"Write", "Edit", "MultiEdit", "NotebookEdit", "apply_patch"})
_WRITING_PROGRAMS = frozenset({"cp", "mv", "rm", "ln", "tee", "touch", "chmod", "sed", "patch"})
_CODEX_NAMESPACE = re.compile(r"^multi_agent_v\d+")
_EXIT_CODE = re.compile(r"Exit code:? (\d{1,3})\b")
_CUT = re.compile(r"\b(?:characters|chars|lines|tokens) truncated\b|<persisted-output>")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


def only_reads(tool: str) -> bool:
    return _CODEX_NAMESPACE.sub("", tool) in _READING


def background_task(event: Event) -> object:
    """The id of the command that a finished call left running, or None."""
    response = event.get("tool_response")
    return response.get("backgroundTaskId") if isinstance(response, dict) else None


def places_named(event: Event) -> list[str]:
    """The call's folder, and every word of its path or its command as a path from there."""
    cwd, given = str(event.get("cwd") or ""), _input(event)
    named = [str(given[key]) for key in ("file_path", "notebook_path") if key in given]
    named += [word for each in shell.split(str(given.get("command", ""))) for word in each.words + each.targets]
    return [resolve(os.path.join(cwd, path)) for path in ("", *(each for each in named if "worktrees" in each))]


def receipt_for(event: Event) -> Receipt | None:
    command = _input(event).get("command")
    if event.get("tool_name") != "Bash" or not isinstance(command, str):
        return None
    return Receipt.begin(["bash", "-c", command], str(event.get("cwd") or os.getcwd()), {}, ReceiptSource.HOOK)


def conclude(receipt: Receipt, event: Event, *, failed: bool) -> None:
    """The status and the output are the agent's harness's word, and not the model's."""
    response = event.get("error") if failed else event.get("tool_response")
    details = response if isinstance(response, dict) else {}
    if details.get("backgroundTaskId") or details.get("interrupted") or _input(event).get("run_in_background"):
        receipt.end(None)
        receipt.judge_tests(None, saw_output=False)
        return
    text = "\n".join(str(details.get(key) or "") for key in ("stdout", "stderr")) if details else str(response or "")
    # Claude Code has one event for status 0 and another for the rest. Codex has one for both.
    stated = None if details else _EXIT_CODE.match(text)
    receipt.end(int(stated[1]) if stated else 0 if details else None)
    if _CUT.search(text) or details.get("persistedOutputPath"):
        receipt.judge_tests(None, saw_output=False)
        return
    output = Output((1,))
    output.feed(1, text.encode(errors="replace"))
    output.conclude(receipt, is_whole=receipt.exit_code is not None)


def blind_spot(event: Event, receipt: Receipt | None, project: str) -> str | None:
    """What the call may have changed that the project's files wouldn't show."""
    if receipt:
        commands = simple_commands(receipt.argv)
        others = [words for words in commands or () if not is_plain(words)]
        if commands is None or len(others) > (attr.TEST_STATUS in receipt.attributes):
            return "ran a command whose effects may lie outside the project"
        paths = _redirected_to(shell.script_of(receipt.argv) or "")
        if any(words[0] in _WRITING_PROGRAMS for words in commands) or paths:
            paths += [word for words in commands if words[0] in {"cd", *_WRITING_PROGRAMS} for word in words[1:]]
    elif event.get("tool_name") in _EDITING:
        given = _input(event)
        paths = [str(given[key]) for key in ("file_path", "notebook_path") if key in given]
        paths += _PATCHED_FILE.findall(str(given.get("command", "")))
    else:
        return "is a tool whose effects can't be seen"
    cwd = str(event.get("cwd") or project)
    places = [resolve(os.path.join(cwd, os.path.expanduser(os.path.expandvars(path)))) for path in paths]
    outside = [place for place in places if not is_within(place, project) and not place.startswith(("/dev/", "/proc/"))]
    if outside:
        return "may have written outside the project"
    is_ignored = not receipt and any(map(IgnoreRules().ignores_path, places))
    return "edited a file that git ignores" if is_ignored else None


def _redirected_to(script: str) -> list[str]:
    commands = shell.split(script)
    # An awk program redirects as the shell does.
    programs = [word for each in commands if "awk" in map(shell.name_of, each.words) for word in each.words]
    return [target for each in commands + shell.split("\n".join(programs)) for target in each.targets]


def _input(event: Event) -> Mapping[str, Any]:
    given = event.get("tool_input")
    return given if isinstance(given, dict) else {}
