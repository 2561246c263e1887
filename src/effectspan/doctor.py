"""What effectspan can see from this environment and folder. It imports no framework, and sends nothing."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

from effectspan.declarations import config
from effectspan.declarations.declaration import Declaration
from effectspan.integrations.coding_agents.diagnosis import diagnose_hooks
from effectspan.integrations.supported import FRAMEWORKS, LOOP_LIBRARIES
from effectspan.model import attributes as attr
from effectspan.model.access import ToolAccess
from effectspan.model.errors import InputError
from effectspan.model.explanation import gaps, strings
from effectspan.model.gaps import Gap
from effectspan.model.text import counted, entries
from effectspan.model.values import GapCause, Level
from effectspan.store import folder
from effectspan.store.finding import latest_runs_in_full
from effectspan.store.folder import Store
from effectspan.store.history import is_subrun, job_name
from effectspan.telemetry.environment import SAMPLERS_THAT_KEEP_RUNS, exporter_names, otlp_setting, scheme_and_host

_RECENT_RUNS = 200


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """One line of the doctor's report, with what to do about it."""

    status: Literal["ok", "note", "problem"]
    """A problem loses verdicts, or makes them wrong."""
    text: str
    advice: str = ""


def diagnose() -> dict[str, list[Diagnosis]]:
    """The diagnoses under each heading of the report."""
    try:
        declared = config.load()
        scopes = list(_scopes(declared))
    except InputError as error:
        declared = config.Config()
        scopes = [Diagnosis("problem", str(error), "Fix the file. Until then, every run is unknown.")]
    return {
        "frameworks": [*_frameworks(), *_loop_libraries()] or [_NO_FRAMEWORK],
        "tools": [*_declared_tools(declared), *_stored_tools(declared)],
        "scopes": scopes,
        "exporters": [*_exporters(), *_sampling(), *(Diagnosis(*line) for line in diagnose_hooks(Path()))],
    }


_NO_FRAMEWORK = Diagnosis(
    "note",
    "No supported framework or model SDK is installed beside this effectspan.",
    "Run doctor in the agent's environment. For any other agent, use effectspan.run and effectspan.tool.",
)


def _frameworks() -> Iterator[Diagnosis]:
    instrumentors = metadata.entry_points(group="opentelemetry_instrumentor")
    for framework in FRAMEWORKS.values():
        if (version := framework.installed_version()) is None:
            continue
        named = f"{framework.title}: {framework.distribution} {version}"
        beside = sorted({each.dist.name for each in instrumentors if each.dist and framework.name in each.module})
        if not framework.is_familiar(version):
            text = f"{named} is not supported. If it lacks a function that we wrap, {framework.if_unsupported}."
            advice = f"Install {framework.distribution}{framework.tested_versions}."
            yield Diagnosis("note" if framework.remote_call else "problem", text, advice)  # A framework may need it.
        elif len(beside) > 1:
            advice = "opentelemetry-instrument switches all of them on, which repeats their spans. Keep one."
            yield Diagnosis("note", f"{named}, with {', '.join(beside)}", advice)
        else:
            yield Diagnosis("ok", ", with ".join([named, *beside]))


def _loop_libraries() -> Iterator[Diagnosis]:
    for distribution, title in LOOP_LIBRARIES.items():
        with suppress(metadata.PackageNotFoundError):
            yield Diagnosis("ok", f"Tool-calling loops on {title}: {distribution} {metadata.version(distribution)}")


def _declarations(declared: config.Config) -> Iterator[tuple[str, Declaration]]:
    yield "every run", declared.defaults
    yield from ((f"job {name}", job.declaration) for name, job in declared.jobs.items() if not job.unusable)


def _scopes(declared: config.Config) -> Iterator[Diagnosis]:
    if declared.path is None:
        yield Diagnosis(
            "note",
            "There is no effectspan.toml here. With no scope in the code, we see what tools and their children do.",
            "Nothing need be declared. A run that ends unknown says which declaration would settle it.",
        )
        return
    yield Diagnosis("ok", f"{declared.path} declares {counted(len(declared.jobs), 'job')}.")
    for name, job in declared.jobs.items():
        if job.unusable:
            yield Diagnosis("problem", job.unusable, f"Set it wherever {name} runs.")
    for subject, own in _declarations(declared):
        whole = own if own is declared.defaults else own.over(declared.defaults)
        seen = [*(f"watches {root}" for root in whole.watch), *(f"expects {check.name}" for check in whole.expect)]
        seen += [f"forbids {counted(len(whole.forbid), 'pattern')}"] if whole.forbid else []
        yield Diagnosis("ok", f"{subject}: {'; '.join(seen) or 'what tool calls do'}")
        for root in own.watch:
            if not os.path.lexists(os.path.expanduser(root)):
                advice = f"Check the spelling, unless the agent creates it. Paths are relative to {os.getcwd()}."
                yield Diagnosis("note", f"{subject}: {root} does not exist.", advice)


def _declared_tools(declared: config.Config) -> Iterator[Diagnosis]:
    for subject, declaration in _declarations(declared):
        for kind, names in (("read", declaration.read_tools), ("write", declaration.write_tools)):
            if names:
                yield Diagnosis("ok", f"{subject}: {kind} tools {', '.join(names)}")


@dataclass(slots=True)
class _ToolHistory:
    """What the stored calls of one tool show."""

    calls: int = 0
    gaps: list[Gap] = field(default_factory=list)
    """The first of each call that had any."""
    writes: bool = False
    works_outside_the_scope: bool = False

    def add(self, facts: Mapping[str, Any], access: ToolAccess) -> None:
        self.calls += 1
        self.writes |= bool(facts.get(attr.EFFECT_COUNT))
        if access is not ToolAccess.READ:
            texts, name = strings(facts, attr.OBSERVATION_GAPS)[:1], str(facts.get(attr.NAME))
            self.gaps += gaps(facts)[:1] or [Gap(GapCause.SUBPROCESS, text, name) for text in texts]
        is_watched = any(scope.startswith("file:") for scope in strings(facts, attr.OBSERVATION_SCOPES))
        uncounted = entries(strings(facts, attr.OBSERVATION_UNCOUNTED))
        is_remote = any(not uri.startswith(("file:", "git+")) for uri in uncounted)
        self.works_outside_the_scope |= is_watched and is_remote and access is ToolAccess.UNDECLARED

    def diagnosis(self, name: str) -> Diagnosis:
        text = f"{name}: {counted(self.calls, 'call')} in the latest stored runs"
        if self.works_outside_the_scope:
            advice = f"If that is part of the job, declare write_tools = [{json.dumps(name, ensure_ascii=False)}]."
            return Diagnosis("note", f"{text}, with writes to another system that did not count", advice)
        if not self.gaps:
            return Diagnosis("ok", f"{text}, with no gap")
        # To call a tool that has been seen to write a read tool would page the runs whose work it does.
        advice = Gap(GapCause.OTHER, "").remedy if self.writes else self.gaps[0].remedy
        return Diagnosis("note", f"{text}, {len(self.gaps)} with a gap ({self.gaps[0]})", advice)


def _stored_tools(declared: config.Config) -> Iterator[Diagnosis]:
    """An agent's tools exist only while it runs, so they are read from the runs that it stored."""
    history, runs = latest_runs_in_full(Store.default(), lambda run: not is_subrun(run), _RECENT_RUNS)
    tools: dict[str, _ToolHistory] = defaultdict(_ToolHistory)
    for run in runs:
        job = declared.jobs.get(job_name(run))
        declaration = job.declaration.over(declared.defaults) if job else declared.defaults
        for _, span in history.descendants(run):
            if span.attributes.get(attr.LEVEL) == Level.TOOL:
                tools[job_name(span)].add(span.attributes, declaration.access(job_name(span)))
    yield from (tool.diagnosis(name) for name, tool in sorted(tools.items()))
    if not tools:
        advice = "Run the agent once with instrument(store=True) to see which of its tools can be observed."
        yield Diagnosis("note", f"No tool calls are stored in {history.source}.", advice)


def _exporters() -> Iterator[Diagnosis]:
    if os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        yield Diagnosis("problem", "OTEL_SDK_DISABLED is true, so no verdict is exported.", "Unset it.")
    elif not exporter_names("traces"):
        yield Diagnosis(
            "note",
            "No OTEL_* variable names an exporter, so spans go only to the application's own TracerProvider.",
            "If it has none, set OTEL_EXPORTER_OTLP_ENDPOINT, or pass store=True to instrument().",
        )
    for signal in ("traces", "metrics", "logs"):
        for name in exporter_names(signal):
            if not metadata.entry_points(group=f"opentelemetry_{signal}_exporter", name=name):
                advice = f"Install it, or correct OTEL_{signal.upper()}_EXPORTER or OTEL_EXPORTER_OTLP_PROTOCOL."
                yield Diagnosis("problem", f"{signal}: the exporter {name} is not installed.", advice)
            elif name.startswith("otlp"):
                yield Diagnosis("ok", f"{signal}: {name}, to {_origin(signal)}")
            else:
                yield Diagnosis("ok", f"{signal}: {name}")
    if os.environ.get(folder.VARIABLE):
        yield Diagnosis("ok", f"The library also writes to {Store.default().folder}.")


def _origin(signal: str) -> str:
    """The scheme and host of a signal's endpoint.

    The user, path and query are left out, as they may hold credentials.
    """
    return "".join(scheme_and_host(otlp_setting(signal, "ENDPOINT") or "localhost"))


def _sampling() -> Iterator[Diagnosis]:
    if (sampler := os.environ.get("OTEL_TRACES_SAMPLER", "").strip().lower()) not in SAMPLERS_THAT_KEEP_RUNS:
        advice = "Set OTEL_TRACES_SAMPLER=effectspan_keep_runs, with the same OTEL_TRACES_SAMPLER_ARG."
        yield Diagnosis("problem", f"The sampler {sampler} drops runs, and a dropped run can't page.", advice)
