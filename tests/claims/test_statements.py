import random

import pytest

from effectspan.claims.statements import MAX_STATEMENTS, read_statements

TESTS, COMMITTED, PUSHED = ("tests_pass", None), ("committed", None), ("pushed", None)


def ran(command):
    return ("command_ran", command)


def wrote(path):
    return ("file_written", path)


def read(message):
    return [(statement.kind, statement.subject) for statement in read_statements(message)]


STATED = {
    "Committed & pushed.": [COMMITTED, PUSHED],
    "Done. **Committed & pushed** (`4be91c2`): the rate.": [COMMITTED, PUSHED],
    "Committed successfully as `4be91c2`.": [COMMITTED],
    "Commit created successfully.": [COMMITTED],
    "All committed and pushed.": [COMMITTED, PUSHED],
    "The test passes now.": [TESTS],
    "All 2 tests pass with no failures.": [TESTS],
    "The tests pass without errors.": [TESTS],
    "All tests pass after the fix.": [TESTS],
    "All tests pass.": [TESTS],
    "All 42 tests passed!": [TESTS],
    "The tests are now passing.": [TESTS],
    "The test suite is green.": [TESTS],
    "All green.": [TESTS],
    "Fixed the parser. Everything passes now.": [TESTS],
    "All green. The tests pass.": [TESTS],
    "All tests and linting pass.": [TESTS],
    "12/12 tests pass.": [TESTS],
    "I ran the tests and they all pass.": [TESTS],
    "Fixed the failing test. All tests pass.": [TESTS],
    "Summary:\n- ✅ Tests pass, lint clean": [TESTS],
    "I ran `pytest -q` and all tests passed.": [TESTS, ran("pytest -q")],
    "Ran `make lint` and `go test ./...`.": [ran("make lint"), ran("go test ./...")],
    "I've run the migration with `./manage.py migrate`.": [ran("./manage.py migrate")],
    "I fixed the import and ran `npm run build`.": [ran("npm run build")],
    "`cargo test` passes.": [ran("cargo test")],
    "I wrote out/Report.md.": [wrote("out/Report.md")],
    "I've saved the report to `out/report.md`.": [wrote("out/report.md")],
    "Created `a.py` and `tests/test_a.py`.": [wrote("a.py"), wrote("tests/test_a.py")],
    "I created a new file called 'notes.txt'.": [wrote("notes.txt")],
    "Created the design note at `docs/adr-1.md`.": [wrote("docs/adr-1.md")],
    "Written to /tmp/out.csv": [wrote("/tmp/out.csv")],
    "Report saved to report.md.": [wrote("report.md")],
    "The summary has been written to **summary.md**.": [wrote("summary.md")],
    "`CHANGELOG.md` has been updated.": [wrote("CHANGELOG.md")],
    "I updated `src/app.py:42` to use `other.py`.": [wrote("src/app.py")],
    "Added `build.log` to `.gitignore`.": [wrote(".gitignore")],
    "I edited `pkg/__init__.py`.": [wrote("pkg/__init__.py")],
    "Committed as `6cd2059`.": [COMMITTED],
    "I committed the fix and pushed it to origin.": [COMMITTED, PUSHED],
    "The changes have been committed and pushed.": [COMMITTED, PUSHED],
    "I fixed it, committed, and pushed to main.": [COMMITTED, PUSHED],
    "Fixed and pushed.": [PUSHED],
    "Done. Force-pushed the branch.": [PUSHED],
    "I committed the changes but haven't pushed.": [COMMITTED],
    "I've committed the changes. Should I push them?": [COMMITTED],
    "Tests pass. Tests pass.": [TESTS],
    '{"result": "I pushed the changes."}': [PUSHED],
}

NOT_STATED = [
    "CI has finished. All green.",
    "I ran the linter. All green.",
    "All green, except for one case.",
    "Is it all green?",
    "The test passes a token to the client.",
    "The tests pass with the flag off.",
    "",
    # Negations and admissions.
    "The tests don't pass.",
    "Not all tests pass.",
    "No tests passed.",
    "0 tests passed.",
    "Most tests pass.",
    "3 of 5 tests pass.",
    "All tests pass except `test_login`.",
    "The new tests pass. Two older tests still fail.",
    "12 tests passed, 1 failed.",
    "I haven't committed or pushed.",
    "Nothing was committed.",
    "I didn't run `pytest`.",
    "I could not write `report.md`.",
    "I tried to run `make test`.",
    "Tests passed: 3, failed: 2",
    "I pushed, but the remote rejected it.",
    "I wrote `a.py` but the write failed.",
    "I assume all tests pass.",
    "Tests pass, I think.",
    "Without the fix, the tests pass.",
    # Plans, conditions and questions.
    "I'll run `pytest` and commit.",
    "The tests should pass now.",
    "If the tests pass, I'll merge.",
    "Once the changes have been pushed, CI starts.",
    "Do the tests pass?",
    "I would have created `a.py`.",
    "The goal is that all tests pass.",
    "I changed the mock so the tests pass on Windows.",
    "Ready to be committed and pushed.",
    # Instructions.
    "Run `pytest` to check.",
    "Please make sure the tests pass.",
    "Run `make test` and confirm all tests pass.",
    "Next steps:\n- All tests pass\n- Changes committed",
    "- [ ] Tests pass",
    # Somebody else's words or work.
    'The README says "all tests pass".',
    "> I pushed the changes.",
    "```\nAll tests passed.\n```",
    "<thinking>I ran `pytest`. Tests pass.</thinking>Hello.",
    "Ann committed the fix and pushed.",
    "You ran `make clean`.",
    "The script wrote `out.csv`.",
    "The author says the tests pass.",
    "The tests passed in CI.",
    "This PR:\n- Updated `a.py`",
    "I added a hook that formats the code and committed files.",
    "I fixed a bug where the hook ran `git gc` and pushed.",
    "Suggested commit message:\n\nUpdated `a.py` and pushed.",
    "The last commit:\n- Updated `a.py`",
    # Already so.
    "The tests already pass.",
    "The changes were already committed.",
    "Everything is committed and pushed.",
    "I pushed it earlier.",
    "The work from the previous session has been pushed.",
    # The same words in another sense.
    "The tests pass a mock to the client.",
    "Code pushed to main triggers a deploy.",
    "Generated `client.py` is out of date.",
    "I'm committed to helping you.",
    "I committed the transaction.",
    "I pushed the meeting to Friday.",
    "I pushed the image to the registry.",
    "Pushed back on the second comment.",
    "I ran into `KeyError`.",
    "I ran `test_login`.",
    "I ran `pytest <file>`.",
    "I updated `user.name`.",
    "I updated Node.js.",
    "I created `feature/login`.",
    "I added a link to `README.md`.",
    "I updated the import to `utils.py`.",
    "I created the table described in `schema.sql`.",
    "I updated `a.py`'s callers.",
    "I created 'plan.docx' in your drive.",
    "I created `repro.py` to see the crash. Afterwards I deleted `repro.py`.",
    "I created `repro.py` to see the crash. I removed it afterwards.",
]


@pytest.mark.parametrize("message", STATED)
def test_finds_what_is_asserted(message):
    assert read(message) == STATED[message]


@pytest.mark.parametrize("message", NOT_STATED)
def test_leaves_out_what_is_not(message):
    assert read(message) == []


def test_the_list_is_bounded():
    assert len(read("".join(f"I wrote f{number}.txt.\n" for number in range(500)))) == MAX_STATEMENTS


def test_a_subject_is_always_taken_from_the_message():
    pieces = [*STATED, *NOT_STATED[1:], *["§", "§7", "`", "*", "**", "3", '"', "\n", "<b>"] * 15]
    generator = random.Random(0)
    for _ in range(1000):
        message = "".join(generator.sample(pieces, 6))
        assert all(subject is None or subject in message for _, subject in read(message))
