"""What the Go processor repeats from the Python side is still true there."""

import runpy

from effectspan.observers.scope import TOOL_CALLS
from semconv import generate
from tests.support.shared import ROOT

PROCESSOR = ROOT / "src" / "genaiworkprocessor"


def test_the_dialect_tables_are_current():
    generator = runpy.run_path(str(PROCESSOR / "dialects.py"))
    assert generator["TARGET"].read_text(encoding="utf-8") == generator["render"](), "run `make generate`"


def test_the_attribute_names_and_values_are_current():
    generated = PROCESSOR / "convention.go"
    assert generated.read_text(encoding="utf-8") == generate.outputs()[generated], "run `make generate`"


def test_it_knows_the_scope_of_a_run_that_declares_none():
    assert f'undeclaredScope = "{TOOL_CALLS}"' in (PROCESSOR / "facts.go").read_text(encoding="utf-8")
