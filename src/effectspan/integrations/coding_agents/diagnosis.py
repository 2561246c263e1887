"""Whether the verdicts of the installed hooks would get out, for `effectspan doctor`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from effectspan.integrations.coding_agents import agent_settings, installation
from effectspan.integrations.coding_agents.agent_settings import SettingsFile
from effectspan.parsing import shell
from effectspan.telemetry.environment import scheme_and_host

Line = tuple[Literal["ok", "note", "problem"], str, str]
"""A status, what was found, and what to do about it."""

_PRIVATE_PLACES = "the shell that starts it, or the env block of ~/.claude/settings.json or .claude/settings.local.json"


def diagnose_hooks(project: Path) -> Iterator[Line]:
    """Nothing for an agent that has no hooks of ours here."""
    claude, codex = agent_settings.claude_settings(project), agent_settings.codex_settings(project)
    if commands := _our_commands(claude):
        variables = agent_settings.otel_variables(os.environ, claude)
        yield from _missing_programs("Claude Code", commands)
        yield _destination("Claude Code", variables, _PRIVATE_PLACES)
        yield from _claude_pitfalls(claude, variables)
    if commands := _our_commands(codex):
        yield from _missing_programs("Codex", commands)
        yield _destination("Codex", os.environ, "the shell that starts it")


def _our_commands(files: Sequence[SettingsFile]) -> list[str]:
    return [hook["command"] for file in files for hook in file.hooks("Stop") if installation.is_ours(hook)]


def _missing_programs(agent: str, commands: Sequence[str]) -> Iterator[Line]:
    programs = {word for command in commands for first in shell.split(command)[:1] for word in first.words[:1]}
    for program in sorted(programs):
        if os.path.isabs(program) and not os.path.exists(program):
            yield "problem", f"{agent}'s hooks run {program}, which is gone.", "Run `effectspan hook install` again."


def _destination(agent: str, variables: Mapping[str, str], places: str) -> Line:
    def setting(name: str) -> str:
        return variables.get(f"OTEL_{name}", "").strip()

    stays = f"{agent}'s verdicts would reach no endpoint, and stay in the local store"
    if setting("SDK_DISABLED").lower() == "true" or setting("TRACES_EXPORTER") == "none":
        return "problem", f"{stays}: its traces are switched off.", f"Set OTEL_TRACES_EXPORTER=otlp in {places}."
    if endpoint := setting("EXPORTER_OTLP_TRACES_ENDPOINT") or setting("EXPORTER_OTLP_ENDPOINT"):
        host = scheme_and_host(endpoint)[1]
        return "ok", f"{agent}'s verdicts go to {host}.", ""
    if setting("TRACES_EXPORTER"):
        return "ok", f"{agent}'s verdicts go to the exporter's default address.", ""
    advice = f"Set OTEL_EXPORTER_OTLP_ENDPOINT in {places}."
    if any(name.startswith("OTEL_EXPORTER_OTLP_") for name in variables):
        return "problem", f"{stays}: it has no endpoint for traces.", advice
    return "note", f"{stays}.", advice


def _claude_pitfalls(files: Sequence[SettingsFile], variables: Mapping[str, str]) -> Iterator[Line]:
    advice = "Put OTEL_EXPORTER_OTLP_HEADERS in the env block of .claude/settings.local.json."
    if not _has_headers(variables):
        if any(file.content.get("otelHeadersHelper") for file in files):
            yield "problem", "The hooks don't run otelHeadersHelper, so their spans go without its headers.", advice
        elif _has_headers(os.environ) or any(_has_headers(file.otel_variables) for file in files):
            yield "problem", "The project's shared settings change the endpoint, so your headers are not sent.", advice
    for file in files:
        if file.is_shared and _has_headers(file.otel_variables):
            yield "problem", f"{file.path} holds OTLP headers, and is a file that gets committed.", advice


def _has_headers(variables: Mapping[str, str]) -> bool:
    return any(variables.get(f"OTEL_EXPORTER_OTLP_{signal}HEADERS") for signal in ("", "TRACES_"))
