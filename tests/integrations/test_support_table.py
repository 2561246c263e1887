"""The tables in docs/frameworks.md and docs/loops.md say what is pinned and what is run, no more and no less."""

import re
from collections import defaultdict

import pytest
from packaging.version import Version

from effectspan.integrations.supported import FRAMEWORKS, LOOP_LIBRARIES
from tests.integrations.frameworks.__main__ import setups
from tests.support.shared import ROOT

PINS = defaultdict(list)
for path in (ROOT / "tests/integrations/requirements").glob("*.txt"):
    for package, version in re.findall(r"(?m)^([\w-]+)(?:\[.*\])?==(\S+)", path.read_text()):
        PINS[package].append(version)
SECTION = (ROOT / "docs/frameworks.md").read_text().partition("## Support")[2].partition("\n## ")[0]
ROWS = {row[0]: row[1:] for row in re.findall(r"(?m)^\| (.+) \| `(.+)` \| (.+) \| (.+) \|$", SECTION)}
PACKAGES = {
    "official": ("official", "opentelemetry-instrumentation-genai-"),
    "genai": ("official", "opentelemetry-instrumentation-genai-"),
    "openinference": ("OpenInference", "openinference-instrumentation-"),
    "openllmetry": ("OpenLLMetry", "opentelemetry-instrumentation-"),
}


def described(framework, setup):
    dialect = setup.partition(":")[0]
    if dialect not in PACKAGES:
        return {"bare": "alone", "native": "native"}[dialect]
    title, prefix = PACKAGES[dialect]
    return f"{title} {PINS[prefix + framework.name.replace('_', '-')][0]}"


def test_there_is_a_row_for_each_framework():
    assert list(ROWS) == [framework.title for framework in FRAMEWORKS.values()]


@pytest.mark.parametrize("framework", FRAMEWORKS.values(), ids=FRAMEWORKS)
def test_a_row_has_the_pinned_versions_and_the_set_ups_that_run(framework):
    package, tested, listed = ROWS[framework.title]
    pinned = sorted(PINS[package], key=Version)
    assert package == framework.distribution
    assert tested.split(" to ") == [pinned[0], pinned[-1]] == [framework.oldest, framework.newest]
    assert set(listed.split(", ")) == {
        described(framework, setup) for name, setup in setups() if name == framework.name
    }


def test_the_table_of_loops_has_the_pinned_versions():
    rows = re.findall(r"(?m)^\| (.+) \| `([\w-]+)` \| ([\d. to]+) \|", (ROOT / "docs/loops.md").read_text())
    assert {package: title for title, package, _ in rows} == LOOP_LIBRARIES
    for _, package, tested in rows:
        assert tested.split(" to ") == sorted(set(PINS[package]), key=Version)


@pytest.mark.parametrize("dialect", ["native", "official", "OpenInference", "OpenLLMetry"])
def test_each_dialect_is_tested_on_two_frameworks(dialect):
    assert sum(dialect in listed for _, _, listed in ROWS.values()) >= 2
