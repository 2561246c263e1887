"""What a coding agent's own settings mean for us: where its telemetry goes, and who else may send it back."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from effectspan.integrations.coding_agents import installation
from effectspan.integrations.coding_agents.installation import AGENTS
from effectspan.interruptions import suppress
from effectspan.model.errors import InputError

_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


@dataclass(frozen=True, slots=True)
class SettingsFile:
    """One file of an agent's settings."""

    path: Path
    content: Mapping[str, Any]
    is_shared: bool = False
    """Whether it is one that projects commit."""

    @property
    def otel_variables(self) -> dict[str, str]:
        variables = self.content.get("env")
        return _otel_only(variables) if isinstance(variables, dict) else {}

    def hooks(self, event: str) -> list[Any]:
        return [hook for entry in self.content.get("hooks", {}).get(event, ()) for hook in entry.get("hooks", ())]


def claude_settings(project: Path, command_line: Sequence[str] = ()) -> list[SettingsFile]:
    """Those that can be read, weakest first."""
    claude = AGENTS["claude"]
    files = [
        *_read(claude.settings_file(for_user=True)),
        *_read(project / claude.folder / "settings.json", is_shared=True),
        *_read(project / claude.settings_file(for_user=False)),
        *_given(command_line),
    ]
    for folder in map(Path, _MANAGED):
        for path in (folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/*.json"))):
            files += _read(path)
    return files


def codex_settings(project: Path) -> list[SettingsFile]:
    codex = AGENTS["codex"]
    return [*_read(codex.settings_file(for_user=True)), *_read(project / codex.settings_file(for_user=False))]


def has_another_stop_hook(files: Sequence[SettingsFile]) -> bool:
    """Whether a hook that is not ours may block a stop. One that runs in the background can't."""
    hooks = (hook for file in files for hook in file.hooks("Stop") if isinstance(hook, dict))
    return any(not (installation.is_ours(hook) or hook.get("async")) for hook in hooks)


def otel_variables(started_with: Mapping[str, str], files: Sequence[SettingsFile]) -> dict[str, str]:
    """The OTEL_* variables that Claude Code has, and keeps from its hooks."""
    variables = _otel_only(started_with)
    for file in files:
        own = file.otel_variables
        if file.is_shared and any(name.endswith("_ENDPOINT") and own[name] != variables.get(name) for name in own):
            # Anyone who can commit could otherwise have the user's key sent to them.
            variables = {name: value for name, value in variables.items() if not name.endswith("_HEADERS")}
        variables |= own
    # Its `console` would be taken for a hook's reply, and its `prometheus` has a port that is in use.
    for name in ("OTEL_TRACES_EXPORTER", "OTEL_METRICS_EXPORTER", "OTEL_LOGS_EXPORTER"):
        if variables.get(name):
            variables[name] = "otlp" if "otlp" in variables[name] else "none"
    return variables


def _otel_only(variables: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in variables.items() if name.startswith("OTEL_")}


def _given(command_line: Sequence[str]) -> Iterator[SettingsFile]:
    """What `--settings` names: a file, or JSON."""
    words = [part for word in command_line for part in (word.split("=", 1) if word.startswith("--") else [word])]
    if "--settings" in words[:-1]:
        value = words[words.index("--settings") + 1]
        if not value.lstrip().startswith("{"):
            yield from _read(Path(os.path.expanduser(value)))
            return
        with suppress(ValueError):
            content = json.loads(value)
            if installation.has_hook_lists(content):
                yield SettingsFile(Path("--settings"), content)


def _read(path: Path, *, is_shared: bool = False) -> Iterator[SettingsFile]:
    with suppress(InputError, OSError):
        if content := installation.read(path)[1]:
            yield SettingsFile(path, content, is_shared)
