"""The manual lists every page and every gap."""

import re

from effectspan.model.gaps import Gap
from effectspan.model.values import GapCause
from tests.support.shared import ROOT

DOCS = ROOT / "docs"


def test_the_index_leads_to_every_page():
    linked = set(re.findall(r"\]\(([\w-]+\.md)\)", (DOCS / "README.md").read_text()))
    assert linked == {page.name for page in DOCS.glob("*.md")} - {"README.md"}


def test_each_gap_has_the_remedy_that_its_explanation_gives():
    page = (DOCS / "troubleshooting.md").read_text().replace(r"\*", "*")
    rows = dict(re.findall(r"(?m)^\| `(\w+)` \| .+ \| (.+) \|$", page))
    assert rows == {cause: Gap(cause, "", "NAME").remedy for cause in GapCause}
