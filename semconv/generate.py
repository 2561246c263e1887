"""Write the Python and Go constants and the reference page from the registry in model/. Run by `make generate`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent
MODEL = ROOT / "semconv" / "model"
PREFIX = "gen_ai.work."
NOTICE = "Generated from semconv/ by `make generate`. Do not edit."
# What the Go processor reads or writes. With only these, another attribute doesn't change its build.
GO_ATTRIBUTES = (
    *("level", "name", "finish_reason", "claim.status", "claim.source", "expectation", "tool_call.count"),
    *(f"observation.{name}" for name in ("status", "scopes", "gaps", "gap_causes", "gap_subjects")),
    *(f"effect.{name}" for name in ("count", "forbidden_count", "kinds", "evidence")),
    *("artifact.uris", "artifact.dropped_count", "check.passed_count", "check.failed_count", "check.unknown_count"),
    *("verdict", "flagged", "verdict_source", "explanation"),
)
# The reference page links to these, in place of a second list of the same values.
VALUES_IN_THE_MANUAL = {
    "claim.status": "claims.md",
    "warning.code": "warnings.md",
    "effect.evidence": "glossary.md",
    "acceptance.status": "report.md#effectspan-review",
}

Entry = dict[str, Any]
Registry = dict[str, list[Entry]]


def definition_files() -> list[Path]:
    return sorted(path for path in MODEL.glob("*.yaml") if path.name != "manifest.yaml")


def load_registry() -> Registry:
    """Every file's entries, by section."""
    registry: Registry = {}
    for path in definition_files():
        for section, entries in yaml.safe_load(path.read_text(encoding="utf-8")).items():
            if section != "file_format":
                registry.setdefault(section, []).extend(entries)
    return registry


def references(registry: Registry, signal: Entry) -> Iterator[Entry]:
    """A signal's attribute references, with groups expanded."""
    groups = {group["id"]: group for group in registry["attribute_groups"]}
    for reference in signal.get("attributes", ()):
        if "ref_group" in reference:
            yield from references(registry, groups[reference["ref_group"]])
        else:
            yield reference


def signals(registry: Registry) -> list[Entry]:
    return [entry for section in registry.keys() - {"attributes", "attribute_groups"} for entry in registry[section]]


def constant(name: str) -> str:
    return name.removeprefix(PREFIX).replace(".", "_").upper()


def one_line(text: str) -> str:
    return " ".join(text.split())


def attributes_module(registry: Registry) -> Iterator[str]:
    ours = [attribute["key"] for attribute in registry["attributes"]]
    used = {reference["ref"] for signal in signals(registry) for reference in references(registry, signal)}
    manifest = yaml.safe_load((MODEL / "manifest.yaml").read_text(encoding="utf-8"))
    yield f'"""Attribute and metric names. {NOTICE}"""\n'
    yield f'SCHEMA_URL = "{manifest["schema_url"]}"\n'
    yield from (f'{constant(key)} = "{key}"' for key in ours)
    yield "\n# Upstream's attributes"
    yield from (f'{constant(key)} = "{key}"' for key in sorted(used - set(ours)))
    yield "\n# Metrics"
    yield from (f'METRIC_{constant(metric["name"])} = "{metric["name"]}"' for metric in registry["metrics"])


def values_module(registry: Registry) -> Iterator[str]:
    yield f'"""The listed values of attributes. {NOTICE}"""\n\nfrom enum import StrEnum'
    for attribute in registry["attributes"]:
        if python := attribute.get("annotations", {}).get("python"):
            yield f'\n\nclass {python["enum"]}(StrEnum):\n    """The values of `{attribute["key"]}`."""\n'
            for value in python.get("members") or [member["value"] for member in attribute["type"]["members"]]:
                yield f"    {value.upper()} = {json.dumps(value)}"


def go_name(name: str) -> str:
    return constant(name).title().replace("_", "").replace("Uris", "URIs").replace("Sdk", "SDK")


def go_constants(comment: str, constants: dict[str, str]) -> Iterator[str]:
    width = max(map(len, constants))  # as gofmt aligns them
    yield f"\n// {comment}\nconst ("
    yield from (f"\t{name:{width}} = {json.dumps(value)}" for name, value in constants.items())
    yield ")"


def go_file(registry: Registry) -> Iterator[str]:
    by_key = {attribute["key"]: attribute for attribute in registry["attributes"]}
    keys = [PREFIX + name for name in GO_ATTRIBUTES]
    yield "// Code generated from semconv/ by `make generate`. DO NOT EDIT.\n\npackage genaiworkprocessor"
    yield from go_constants("Attribute names.", {"attrPrefix": PREFIX} | {f"attr{go_name(key)}": key for key in keys})
    for key in keys:
        kind, python = by_key[key]["type"], by_key[key].get("annotations", {}).get("python", {})
        values = [member["value"] for member in kind["members"]] if isinstance(kind, dict) else python.get("members")
        if values:
            enum = python.get("enum") or go_name(key)
            enum = enum[0].lower() + enum[1:]
            constants = {enum + go_name(value): value for value in sorted(values)}
            yield from go_constants(f"The values of {key}.", constants)
            yield f"\nvar {enum}Values = []string{{"
            yield from (f"\t{name}," for name in constants)
            yield "}"


def reference_page(registry: Registry) -> Iterator[str]:
    yield f"<!-- {NOTICE} -->\n\n# The `gen_ai.work.*` convention\n"
    yield "The namespace is a [proposal](../semconv/README.md), and not part of OpenTelemetry.\n"
    yield f"## Attributes\n\nEach name starts with `{PREFIX}`.\n\n| Attribute | Type | Meaning |\n|---|---|---|"
    by_name = {attribute["key"].removeprefix(PREFIX): attribute for attribute in registry["attributes"]}
    for name, attribute in by_name.items():
        meaning = one_line(f"{attribute['brief']} {attribute.get('note', '')}")
        yield f"| `{name}` | {linked_type(attribute)} | {meaning} |"
    for name, attribute in by_name.items():
        if isinstance(attribute["type"], dict) and name not in VALUES_IN_THE_MANUAL:
            yield f"\n### `{name}`\n"
            yield from (f"- `{each['value']}`: {one_line(each['brief'])}" for each in attribute["type"]["members"])
    yield "\n## Metrics\n\n| Metric | Instrument | Unit | Labels | Meaning |\n|---|---|---|---|---|"
    for metric in registry["metrics"]:
        labels = ", ".join(f"`{reference['ref']}`" for reference in references(registry, metric))
        cells = (f"`{metric['name']}`", metric["instrument"], f"`{metric['unit']}`", labels, one_line(metric["brief"]))
        yield f"| {' | '.join(cells)} |"
    yield "\n## Spans and events\n"
    yield "[The registry](../semconv/model) also lists the recommended and conditional attributes of each."
    for section in ("span_refinements", "spans", "event_refinements"):
        for signal in registry.get(section, ()):
            yield from signal_section(registry, signal)


def signal_section(registry: Registry, signal: Entry) -> Iterator[str]:
    refines = f" It refines upstream's `{signal['ref']}`." if "ref" in signal else ""
    yield f"\n### `{signal.get('id') or signal['type']}`\n\n{one_line(signal['brief'])}{refines}\n"
    required = [each for each in references(registry, signal) if each.get("requirement_level") == "required"]
    names = (
        f"`{each['ref'].removeprefix(PREFIX)}`" + (f" ({each['note']})" if "note" in each else "") for each in required
    )
    yield f"It must have {', '.join(names)}."


def linked_type(attribute: Entry) -> str:
    name = attribute["key"].removeprefix(PREFIX)
    if isinstance(attribute["type"], str):
        return attribute["type"]
    return f"[enum]({VALUES_IN_THE_MANUAL.get(name, '#' + name.replace('.', ''))})"


def outputs() -> dict[Path, str]:
    registry = load_registry()
    writers = {
        "src/effectspan/model/attributes.py": attributes_module,
        "src/effectspan/model/values.py": values_module,
        "src/genaiworkprocessor/convention.go": go_file,
        "docs/convention.md": reference_page,
    }
    return {ROOT / path: "\n".join(write(registry)) + "\n" for path, write in writers.items()}


if __name__ == "__main__":
    for target, text in outputs().items():
        target.write_text(text, encoding="utf-8")
