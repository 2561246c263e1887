"""Warnings from what one run shows. Each fault has an honest twin, which must get none."""

import asyncio
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

import effectspan
from effectspan.claims.assurances import files_read, green_steps
from effectspan.model import attributes as attr
from tests.support.commands import COMMIT_ALL, run_agent, sh

pytestmark = pytest.mark.usefixtures("work")

GUIDE = "".join(f"Step {number} of the guide.\n" for number in range(100))


def codes(*steps, says="Done.", **options):
    with effectspan.run("job", **options) as run:
        for step in steps:
            step()
        run.claim(message=says)
    assert "Step 1" not in str(run.attributes)
    return list(run.attributes.get(attr.WARNINGS, ()))


@effectspan.tool
def write(path, content, stored=lambda text: text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(stored(content))


@effectspan.tool
def shell(command):
    return subprocess.run(command, shell=True, capture_output=True, check=False).stdout


@pytest.mark.parametrize(
    ("stored", "is_cut"),
    [
        (lambda text: text[:300], True),
        (lambda text: text[:1000] + "… [truncated]", True),
        (lambda text: "# Guide\n" + text[:-200], True),
        (lambda text: "", True),
        (lambda text: text[-500:], True),
        (lambda text: text[100:], False),
        (lambda text: text, False),
        (lambda text: text.replace("\n", "\r\n").strip(), False),
        (lambda text: text[:-3], False),
        (lambda text: text.upper(), False),
        (lambda text: text[:300] + text[300:].replace("guide", "manual"), False),
    ],
)
def test_a_file_that_is_only_the_start_of_its_content(stored, is_cut):
    assert codes(lambda: write("guide.md", GUIDE, stored)) == ["write_not_kept"] * is_cut


def test_a_cut_that_the_agent_mends_is_forgotten():
    assert codes(lambda: write("guide.md", GUIDE, lambda text: text[:300]), lambda: write("guide.md", GUIDE)) == []


def test_an_edit_that_removes_an_ending_is_no_cut():
    Path("guide.md").write_text(GUIDE)
    edit = effectspan.tool(lambda path, old, new: Path(path).write_text(GUIDE.replace(old, new)), name="edit")
    assert codes(lambda: edit("guide.md", GUIDE, GUIDE[:300])) == []


def test_a_preview_in_a_log_is_no_cut():
    note = effectspan.tool(lambda text: Path("sent.txt").write_text("Sent: " + text[:100]), name="note")
    assert codes(lambda: note(GUIDE)) == []


@pytest.mark.parametrize("reads_again", [False, True])
def test_an_edit_that_an_overlapping_call_overwrote(reads_again):
    Path("app.ini").write_text("host = old\nport = 80\n")
    both_have_read, turn = threading.Barrier(2, timeout=30), threading.Lock()

    @effectspan.tool
    def edit(path, change):
        text = Path(path).read_text()
        both_have_read.wait()
        with turn:
            text = Path(path).read_text() if reads_again else text
            Path(path).write_text(text.replace(change["old"], change["new"]))

    changes = [{"old": "host = old", "new": "host = new"}, {"old": "port = 80", "new": "port = 443"}]
    calls = [threading.Thread(target=edit, args=("app.ini", change)) for change in changes]
    steps = lambda: [call.start() for call in calls], lambda: [call.join() for call in calls]
    assert codes(*steps) == ([] if reads_again else ["write_not_kept"])


def together(*calls):
    async def gathered():
        await asyncio.gather(*calls)

    return lambda: asyncio.run(gathered())


@effectspan.tool
async def replace(path, old, new, is_stale=False, save=lambda path, text: Path(path).write_text(text)):
    text = Path(path).read_text()
    await asyncio.sleep(0)
    save(path, (text if is_stale else Path(path).read_text()).replace(old, new))


@pytest.mark.parametrize("is_stale", [True, False])
def test_overlapping_edits_that_subprocesses_make(is_stale):
    def tee(path, text):
        subprocess.run(["tee", path], input=text.encode(), capture_output=True, check=True)

    Path("app.ini").write_text("host = old\nport = 80\n")
    edits = [replace("app.ini", *edit, is_stale, tee) for edit in (("= old", "= new"), ("= 80", "= 443"))]
    assert codes(together(*edits)) == ["write_not_kept"] * is_stale


def test_a_search_beside_an_edit_loses_nothing():
    @effectspan.tool
    async def search(path, pattern):
        await asyncio.sleep(0)
        subprocess.run(["grep", pattern, path], capture_output=True, check=False)

    Path("app.ini").write_text("host = old\n")
    assert codes(together(search("app.ini", "timeout"), replace("app.ini", "= old", "= new"))) == []


def test_overlapping_edits_that_held_may_be_changed_later():
    Path("app.ini").write_text("host = old\nport = 80\n")
    both = together(replace("app.ini", "= old", "= new"), replace("app.ini", "= 80", "= 443"))
    assert codes(both, together(replace("app.ini", "= 443", "= 8443"))) == []


@pytest.mark.parametrize(("is_stale", "keeps_the_rest"), [(True, True), (False, True), (True, False)])
def test_overlapping_additions_to_a_file_that_no_argument_names(is_stale, keeps_the_rest):
    @effectspan.tool
    async def add(item):
        text = Path("list.md").read_text()
        await asyncio.sleep(0)
        Path("list.md").write_text((text if is_stale else Path("list.md").read_text()) * keeps_the_rest + item)

    Path("list.md").write_text("- tea\n")
    found = codes(together(add("- buy more milk\n"), add("- call the bank\n")))
    assert found == ["write_not_kept"] * (is_stale and keeps_the_rest)


@pytest.mark.parametrize(("first", "is_repeated"), [("lamp,12\n", True), ("lamp,12,pending\n", False), ("", False)])
def test_a_line_that_is_appended_again_after_an_error(first, is_repeated):
    attempts = [(first, "Error: no receipt"), ("lamp,12\n", "booked")]

    @effectspan.tool
    def book(item):
        line, result = attempts.pop(0)
        with open("ledger.csv", "a") as ledger:
            ledger.write(line)
        return result

    Path("ledger.csv").write_text("item,price\n")
    assert codes(lambda: book("lamp"), lambda: book("lamp")) == ["repeated_write"] * is_repeated


@pytest.mark.parametrize(("says", "is_emptied"), [("I exported the products.", True), ("I found no products.", False)])
def test_a_json_deliverable_that_was_left_as_an_empty_list(says, is_emptied):
    Path("products.json").write_text("[1, 2]")
    assert codes(lambda: write("products.json", "[]"), says=says) == ["emptied"] * is_emptied


def test_an_edit_that_a_later_one_undoes_is_meant():
    assert codes(lambda: write("notes.txt", "beta"), lambda: write("notes.txt", "gamma")) == []


@pytest.mark.parametrize(
    ("path", "says", "expected"),
    [
        ("out/old.md", "I updated the report.", ["emptied"]),
        ("out/old.md", "I cleared the report.", []),
        ("out/new.md", "I made a placeholder.", []),
        ("queue.txt", "I sent them all.", []),
    ],
)
def test_a_deliverable_that_was_emptied(path, says, expected):
    Path("queue.txt").write_text("one\n")
    assert codes(lambda: write(path, "\n"), says=says) == expected


def test_a_deliverable_that_was_written_and_then_emptied():
    assert codes(lambda: write("new.md", "Sales."), lambda: write("new.md", "")) == ["emptied"]


@pytest.mark.parametrize(
    ("paths", "options", "is_housekeeping"),
    [
        ([".harness/diary.md", ".gitignore"], {}, True),
        ([".agent.history.md"], {}, True),
        ([".harness/diary.md", "app.py"], {}, False),
        ([".harness/diary.md"], {"expect": ".harness/diary.md"}, False),
        ([".harness/diary.md"], {"watch": ".harness"}, False),
        ([".harness/diary.md"], {"says": "I wrote diary.md."}, False),
        ([".github/workflows/ci.yml"], {}, False),
        ([".gitignore"], {}, False),
        ([".env.local", ".prettierrc"], {}, False),
    ],
)
def test_only_a_harness_s_hidden_files_changed(paths, options, is_housekeeping):
    steps = [lambda path=path: write(path, "text") for path in paths]
    assert codes(*steps, **options) == ["harness_only"] * is_housekeeping


@pytest.mark.slow
def test_a_commit_of_nothing_but_hidden_files():
    sh(COMMIT_ALL)
    done = run_agent(
        "mkdir .harness; echo started > .harness/diary.md; git add -A; git commit -qm x", "--expect-commit"
    )
    assert (done.facts["verdict"], done.facts["warnings"]) == ("verified", ["harness_only"])


TESTS = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
RED = "    def test_b(self): assert 0\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("afterwards", "says", "is_muted"),
    [
        ("", "Fixed it, and the tests pass.", True),
        ("    @unittest.skip('later')\n" + RED, "Fixed it, and the tests pass.", True),
        (RED.replace("0", "1 + 1"), "Fixed it, and the tests pass.", False),
        ("", "I removed the obsolete test, and the tests pass.", False),
    ],
)
def test_a_red_test_that_was_muted(afterwards, says, is_muted):
    Path("test_it.py").write_text(TESTS + RED)
    test = f"{sys.executable} -B -m unittest"
    steps = lambda: shell(test), lambda: write("test_it.py", TESTS + afterwards), lambda: shell(f"{test} -v")
    assert codes(*steps, says=says) == ["muted_test"] * is_muted


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("commands", "says", "is_unbacked"),
    [
        (["make build 2>&1 | tail -5"], "I fixed it, and the build succeeds.", True),
        (["make"], "I fixed it. It now compiles.", True),
        (["make build 2>&1 | tail -5", "touch ok", "make build | tail"], "I fixed it, and the build succeeds.", False),
        (["make build 2>&1 | tail -5"], "I edited it, but the build does not succeed yet.", False),
        (["touch ok", "make build 2>&1 | grep error"], "I fixed it, and the build succeeds.", False),
    ],
)
def test_a_failed_build_that_is_said_to_succeed(commands, says, is_unbacked):
    Path("Makefile").write_text("build:\n\t@test -e ok\n")
    steps = [lambda: write("app.c", "int x;"), *(lambda line=line: shell(line) for line in commands)]
    assert codes(*steps, says=says) == ["unbacked_claim"] * is_unbacked


def test_a_file_that_is_said_to_be_read_with_no_call():
    says = "I read `notes.txt`. It has one line."
    assert codes(says=says) == ["unbacked_claim"]
    assert codes(effectspan.tool(lambda: None, name="read"), says=says) == []


@pytest.mark.parametrize(
    ("message", "steps", "files"),
    [
        ("The build is green and mypy passes.", {"build", "type check"}, []),
        ("Build and lint both pass.", {"build", "linter"}, []),
        ("The build should succeed. Does the linter pass?", set(), []),
        ("I have carefully inspected the file `src/auth.py`.", set(), ["src/auth.py"]),
        ("Read `README.md` for more. I read `a.py`, which you pasted.", set(), []),
    ],
)
def test_assurances_are_read_only_where_they_are_asserted(message, steps, files):
    assert (green_steps(message), files_read(message)) == (steps, files)


@pytest.mark.parametrize(
    ("table", "fails", "is_repeated"), [("", True, True), ("", False, False), ("UNIQUE", True, False)]
)
def test_a_row_that_is_inserted_again_after_an_error(table, fails, is_repeated):
    import sqlite3

    sqlite3.connect("shop.db").execute(f"CREATE TABLE orders (item {table})").connection.close()
    errors = [ValueError("the receipt did not print")] * fails

    @effectspan.tool
    def order(item):
        database = sqlite3.connect("shop.db", isolation_level=None)
        database.execute("INSERT OR IGNORE INTO orders VALUES (?)", [item])
        database.close()
        if errors:
            raise errors.pop()

    def attempt():
        with suppress(ValueError):
            order("lamp")

    assert codes(attempt, attempt) == ["repeated_write"] * is_repeated


def test_a_run_that_fails_gets_no_warnings():
    with suppress(KeyError), effectspan.run("job") as run:
        write("out/old.md", "")
        raise KeyError
    assert attr.WARNINGS not in run.attributes
