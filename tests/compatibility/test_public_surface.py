"""Programs depend on all of this. surface.txt may gain lines, and must never lose or change one.

To add to it: python -m tests.compatibility.test_public_surface
"""

import dataclasses
import enum
import inspect
import pkgutil
import re
from pathlib import Path

import click

import effectspan
import effectspan.testing
from effectspan import checks
from effectspan.checks.base import CheckContext
from effectspan.cli.app import app
from effectspan.declarations import config
from effectspan.reliability.outcomes import Trial, Trials
from semconv.generate import load_registry
from tests.support.shared import ROOT

PINNED = Path(__file__).with_name("surface.txt")


def parameters(label, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if each.kind is each.KEYWORD_ONLY else position
        yield f"{label}({each.name}: {place}{'' if each.default is each.empty else ', optional'})"


def python_names():
    for module in (effectspan, effectspan.testing):
        for name in module.__all__:
            value, label = getattr(module, name), f"{module.__name__}.{name}"
            yield label
            if isinstance(value, enum.EnumType):
                yield from (f"{label}.{member.name}" for member in value)
                continue
            if value not in (effectspan.Run, effectspan.Observer, effectspan.WorkNotDone):  # Users never make these.
                yield from parameters(label, value)
            if inspect.isclass(value):
                fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
                own = (
                    [*vars(value), *fields]
                    if value in (effectspan.Run, effectspan.Check, effectspan.Observer)
                    else fields
                )
                yield from (f"{label}.{member}" for member in own if not member.startswith("_"))


def members(kind):
    names = [*vars(kind), *(field.name for field in dataclasses.fields(kind))]
    return [name for name in names if not name.startswith("_")]


def handed_to_users():
    """Objects whose classes have no public name."""
    yield from (f"effectspan.trials().{name}" for name in members(Trials))
    yield from (f"effectspan.trials().results[].{field.name}" for field in dataclasses.fields(Trial))
    yield from (f"effectspan.trials().as_json() {key}" for key in Trials("id", (Trial("task", 1),)).as_json())
    yield from (f"effectspan.Check.after(aftermath).{name}" for name in members(CheckContext))


def configuration_keys():
    for key in config._DECLARATION_KEYS:
        yield f"effectspan.toml {key}"
    for key in (*config._DECLARATION_KEYS, *config._JOB_KEYS):
        yield f"effectspan.toml jobs.NAME.{key}"
    yield from (f"effectspan.toml expect[].{kind}" for kind in checks.KINDS)


def variables():
    """Those that the library and the shipped Collector files read or set."""
    files = [*(ROOT / "src" / "effectspan").rglob("*.py"), *(ROOT / "collector-config").rglob("*.yaml")]
    for path in files:
        found = re.findall(r'(?:"|env:)(EFFECTSPAN_[A-Z_]+)', path.read_text(encoding="utf-8"))
        yield from (f"variable {name}" for name in found if not name.endswith("_REPORTS"))  # a probe's own channel


def flags(command, label):
    yield label
    yield from (f"{label} {flag}" for option in command.params for flag in option.opts if flag.startswith("-"))
    if isinstance(command, click.Group):
        context = click.Context(command, obj={})
        for name in command.list_commands(context):
            yield from flags(command.get_command(context, name), f"{label} {name}")


def telemetry_names():
    registry = load_registry()
    yield from (f"metric {metric['name']}: {metric['instrument']}" for metric in registry["metrics"])
    for attribute in registry["attributes"]:
        kind = attribute["type"]
        values = [f"= {member['value']}" for member in kind["members"]] if isinstance(kind, dict) else [f"is {kind}"]
        yield from (f"attribute {attribute['key']} {value}" for value in values)


def surface():
    return {
        *python_names(),
        *handed_to_users(),
        *configuration_keys(),
        *variables(),
        *flags(app, "$ effectspan"),
        *telemetry_names(),
    }


def test_nothing_public_has_gone_and_nothing_has_come_unnoticed():
    pinned, present = set(PINNED.read_text().splitlines()), surface()
    assert pinned - present == set(), "this would break programs"
    assert present - pinned == set(), "this will be public for good: if that is meant, add it to surface.txt"


def test_no_module_hides_a_public_name():
    """Importing `effectspan.x` would replace a function that has the same name."""
    assert {module.name for module in pkgutil.iter_modules(effectspan.__path__)}.isdisjoint(effectspan.__all__)


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(surface() | set(PINNED.read_text().splitlines()))))
