import importlib
import json
import pkgutil
import re

import jsonschema
import opentelemetry.semconv._incubating.attributes as upstream_attributes
import pytest
import yaml

from semconv import generate
from tests.support.shared import ROOT, SHARED, needs_shared

REGISTRY = generate.load_registry()
KEYS = [attribute["key"] for attribute in REGISTRY["attributes"]]
USED = {ref["ref"] for signal in generate.signals(REGISTRY) for ref in generate.references(REGISTRY, signal)}


def upstream_keys():
    for found in pkgutil.iter_modules(upstream_attributes.__path__):
        module = importlib.import_module(f"{upstream_attributes.__name__}.{found.name}")
        yield from (value for name, value in vars(module).items() if name.isupper() and isinstance(value, str))


@pytest.mark.parametrize(("path", "text"), generate.outputs().items(), ids=lambda value: getattr(value, "name", ""))
def test_generated_files_have_not_drifted(path, text):
    assert path.read_text(encoding="utf-8") == text, "run `make generate`"


def test_no_attribute_reference_dangles():
    assert USED - set(KEYS) - set(upstream_keys()) == set()


def test_no_refinement_dangles():
    for section, known in yaml.safe_load((ROOT / "semconv" / "upstream.yaml").read_text()).items():
        assert {refinement["ref"] for refinement in REGISTRY[section]} == set(known)


def test_every_attribute_is_defined_once_and_belongs_to_a_signal():
    assert len(KEYS) == len(set(KEYS))
    assert set(KEYS) - USED == set()


def test_no_key_is_also_a_namespace():
    assert [key for key in KEYS if any(other.startswith(f"{key}.") for other in KEYS)] == []


def test_the_source_spells_no_name_of_its_own():
    spelled = {
        (path.name, name)
        for path in (ROOT / "src" / "effectspan").rglob("*.py")
        if path.name != "attributes.py"
        for name in re.findall(r"""["'](gen_ai\.work\.\w[\w.]*)""", path.read_text(encoding="utf-8"))
    }
    assert spelled == set()


@needs_shared
@pytest.mark.parametrize("path", generate.definition_files(), ids=lambda path: path.name)
def test_each_file_fits_weavers_schema(path):
    schema = json.loads((SHARED / "data" / "weaver" / "semconv.schema.v2.json").read_text())
    assert list(jsonschema.Draft202012Validator(schema).iter_errors(yaml.safe_load(path.read_text()))) == []
