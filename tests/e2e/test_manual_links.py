import re

import pytest

from tests.support.shared import ROOT

READMES = [ROOT / folder / "README.md" for folder in ("", "collector-config", "semconv", "src/genaiworkprocessor")]
PAGES = sorted([*READMES, *(ROOT / "docs").rglob("*.md")])


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)$", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_no_link_dangles(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "code", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
