"""Adds our hooks to a coding agent's settings, and takes them out, keeping everything else."""

import json
import os
import re
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from effectspan.model.errors import InputError
from effectspan.parsing import charsets

_MARK = " -m effectspan hook event "
_TIMEOUT = 600
_MAX_BYTES = 16 << 20
_COMMON_EVENTS = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")


@dataclass(frozen=True, slots=True)
class CodingAgent:
    job: str
    events: tuple[str, ...]
    home_variable: str
    folder: str
    user_file: str
    project_file: str

    def settings_file(self, *, for_user: bool) -> Path:
        if for_user:
            return Path(os.environ.get(self.home_variable) or Path.home() / self.folder, self.user_file)
        return Path(self.folder, self.project_file)


AGENTS = {
    "claude": CodingAgent(
        job="claude-code",
        events=(*_COMMON_EVENTS, "PostToolUseFailure", "StopFailure", "SessionEnd"),
        home_variable="CLAUDE_CONFIG_DIR",
        folder=".claude",
        user_file="settings.json",
        project_file="settings.local.json",  # The command names this machine's Python, so it isn't for sharing.
    ),
    "codex": CodingAgent(
        "codex", (*_COMMON_EVENTS, "SubagentStop"), "CODEX_HOME", ".codex", "hooks.json", "hooks.json"
    ),
}


def install(agent: CodingAgent, path: Path, job: str, send_back: int) -> None:
    """Installing again replaces our own entries."""
    text, settings = read(path)
    _remove_ours(settings)
    for event in agent.events:
        # -P keeps a project's own modules from shadowing ours, and `|| true` keeps a broken install from blocking.
        command = f"{shlex.quote(sys.executable)} -P{_MARK}{shlex.join([event, job, str(send_back)])} || true"
        entry = {"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT}]}
        settings.setdefault("hooks", {}).setdefault(event, []).append(entry)
    _write(path, settings, like=text)


def uninstall(path: Path) -> bool:
    """Whether there was anything to remove."""
    text, settings = read(path)
    if not _remove_ours(settings):
        return False
    if settings or path.is_symlink():
        _write(path, settings, like=text)
    else:
        path.unlink()
    return True


def _remove_ours(settings: dict[str, Any]) -> bool:
    removed, hooks = False, settings.get("hooks", {})
    for event, entries in list(hooks.items()):
        for entry in [entry for entry in entries if any(map(is_ours, entry.get("hooks", ())))]:
            removed = True
            entry["hooks"] = [hook for hook in entry["hooks"] if not is_ours(hook)]
            if not entry["hooks"]:
                entries.remove(entry)
            if not entries:
                del hooks[event]
    if removed and not hooks:
        del settings["hooks"]
    return removed


def is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and _MARK in str(hook.get("command"))


def read(path: Path) -> tuple[str, dict[str, Any]]:
    """A settings file's text and content, which are empty if it is missing. Raises InputError."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except FileNotFoundError:
        return "", {}
    if len(data) > _MAX_BYTES:
        raise InputError(f"{path} is larger than {_MAX_BYTES >> 20} MiB, and was left as it is")
    try:
        text = charsets.decode(data, errors="strict")
        settings = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON, and was left as it is: {error}") from None
    if not has_hook_lists(settings):
        raise InputError(f"{path} has no object of hook lists where one belongs, and was left as it is")
    return text, settings


def has_hook_lists(settings: object) -> bool:
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    return isinstance(hooks, dict) and all(map(_is_entry_list, hooks.values()))


def _is_entry_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(e, dict) and isinstance(e.get("hooks", []), list) for e in value)


def _write(path: Path, settings: dict[str, Any], *, like: str) -> None:
    """In one step, through any link, and with the file's own mode, indentation and line ends."""
    indent = re.search(r"\n([ \t]+)\S", like)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    text += "\n" if like.endswith("\n") or not like else ""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=target.parent)
    try:
        newline = "\r\n" if "\r\n" in like else "\n"
        with open(descriptor, "w", encoding="utf-8", errors="backslashreplace", newline=newline) as file:
            file.write(text)
        if target.exists():
            os.chmod(temporary, target.stat().st_mode)
        os.replace(temporary, target)
    finally:
        Path(temporary).unlink(missing_ok=True)
