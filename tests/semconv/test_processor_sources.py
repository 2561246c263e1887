"""What the Go processor repeats from the Python side is still true there."""

import re
import runpy

from effectspan.model import attributes, values
from effectspan.observers.observer_set import TOOL_CALLS
from tests.support.shared import ROOT

PROCESSOR = ROOT / "src" / "genaiworkprocessor"
FACTS = (PROCESSOR / "facts.go").read_text(encoding="utf-8")


def test_the_dialect_tables_are_current():
    generator = runpy.run_path(str(PROCESSOR / "dialects.py"))
    assert generator["TARGET"].read_text(encoding="utf-8") == generator["render"](), "run `make generate`"


def test_its_attributes_are_registered():
    names = {f"gen_ai.work.{name}" for name in re.findall(r'= prefix \+ "(.+)"', FACTS)}
    assert attributes.VERDICT in names
    assert names <= {value for name, value in vars(attributes).items() if name.isupper()}


def test_its_listed_values_are_the_registrys():
    lists = {name: set(re.findall(r"\w+", items)) for name, items in re.findall(r"(\w+) += \[\]string{(.+)}", FACTS)}
    assert lists == {
        "claims": set(values.ClaimStatus),
        "claimSources": set(values.ClaimSource),
        "expectations": set(values.Expectation),
        "statuses": set(values.ObservationStatus),
        "effectKinds": set(values.EffectKind),
        "finishReasons": set(values.FinishReason),
    }
    assert f'undeclaredScope = "{TOOL_CALLS}"' in FACTS


def test_the_sdk_still_words_its_gaps_as_the_processor_expects():
    wordings = re.findall(r'^\t"(.+)": +\w+,$', (PROCESSOR / "gaps.go").read_text(encoding="utf-8"), re.MULTILINE)
    sdk = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src" / "effectspan").rglob("*.py"))
    assert wordings
    assert [words for words in wordings if words not in sdk] == []
