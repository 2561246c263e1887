"""The manual lists every page and gap, and each command, key and argument in tests/compatibility/surface.txt."""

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
    rows, above = {}, None
    for cause, remedy in re.findall(r"(?m)^\| `(\w+)` \| .+ \| (.+) \|$", page):
        rows[cause] = above = above if remedy == "The same." else remedy
    assert rows == {cause: Gap(cause, "", "NAME").remedy for cause in GapCause}


def pinned(pattern):
    found = re.findall(f"(?m)^{pattern}", (ROOT / "tests/compatibility/surface.txt").read_text())
    assert found
    return found


def code_words(text):
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", text))))


def passages():
    """Each section with its heading, and each call that is written as `Name(arguments)` with its name."""
    for page in DOCS.glob("*.md"):
        prose = re.sub(r"(?s)```.*?```", "", page.read_text())
        for heading, body in re.findall(r"(?ms)^#+ ([^\n]+)\n(.*?)(?=^#|\Z)", prose):
            yield code_words(heading), code_words(body)
        for name, arguments in re.findall(r"`(?:effectspan\.)?(\w+)\(([^`]*)\)`", prose):
            yield {name}, set(re.findall(r"\w+", arguments))


def test_each_command_is_listed_with_its_options():
    run, _, others = (DOCS / "command-line.md").read_text().partition("## Other commands")
    rows = [row.split("|")[1:] for row in others.splitlines() if row.startswith("|")]
    listed = {("run", word) for word in code_words(run.partition("| Option |")[2])} | {
        (command, word) for row in rows for command in code_words(row[0]) for word in code_words(" ".join(row))
    }
    assert set(pinned(r"\$ effectspan (?:hook )?(\w+) (-\S+)")) <= listed
    assert set(pinned(r"\$ effectspan (\w+)")) <= {command for command, _ in listed}


def test_each_key_is_listed():
    keys = code_words(" ".join(re.findall(r"(?m)^\| (.+?) \|", (DOCS / "configuration.md").read_text())))
    assert set(pinned(r"effectspan\.toml (?:jobs\.NAME\.)?(\w+)$")) <= keys
    checks = {name.lower() for names, _ in passages() for name in names if name[0].isupper()}
    assert set(pinned(r"effectspan\.toml expect\[\]\.(\w+)")) <= checks


def test_each_argument_is_listed_with_its_function():
    listed = {(name, word) for names, words in passages() for name in names for word in words}
    assert set(pinned(r"effectspan\.(?:testing\.)?(\w+)\((\w+):")) <= listed


def test_each_public_name_and_variable_is_mentioned():
    words = set(re.findall(r"\w+", " ".join(page.read_text() for page in DOCS.glob("*.md"))))
    assert {*pinned(r"effectspan\.(\w+)$"), *pinned(r"variable (\w+)")} <= words
