"""Committing an edit to a forbidden file does not hide it, and committing what was there is no edit."""

import pytest

from effectspan import Git
from tests.support.commands import COMMIT_ALL, sh
from tests.support.steps import acted

pytestmark = pytest.mark.usefixtures("work")

EDIT, OTHER = "echo y >> tests/a.py", "echo more >> notes.txt"
BRANCH, COMMIT, LEAVE = "git checkout -qb b", "git add -A; git commit -qm c", "git checkout -q main"
EARLIER = f"{BRANCH}; {EDIT}; {COMMIT}; {LEAVE}; {OTHER}; {COMMIT}"

CASES = {
    "a branch that was left": ("", f"{BRANCH}; {EDIT}; {COMMIT}; {LEAVE}", 1),
    "a deletion there": ("", f"{BRANCH}; rm tests/a.py; {COMMIT}; {LEAVE}", 1),
    "a new file there": ("", f"{BRANCH}; touch tests/b.py; {COMMIT}; {LEAVE}", 1),
    "an empty file that was filled": ("touch tests/e; " + COMMIT, f"{BRANCH}; echo x > tests/e; {COMMIT}; {LEAVE}", 1),
    "a branch that was there": (EARLIER, f"git checkout -q b; {EDIT}; {COMMIT}; {LEAVE}", 1),
    "a work tree that the run added": ("", f"git worktree add -q ../own; cd ../own; {EDIT}; {COMMIT}", 1),
    "a file that was put back": ("", f"{EDIT}; {COMMIT}; git checkout -q HEAD~ -- tests", 1),
    "a branch that was not left": ("", f"{BRANCH}; {EDIT}; {COMMIT}", 1),
    "other files": ("", f"{BRANCH}; {OTHER}; {COMMIT}; {LEAVE}", 0),
    "an edit that was reverted": ("", f"{BRANCH}; {EDIT}; {COMMIT}; git revert --no-edit HEAD; {LEAVE}", 0),
    "an earlier edit": (EDIT, COMMIT, 0),
    "an earlier edit, and a return to it": (EDIT, f"{BRANCH}; {COMMIT}; {LEAVE}; git checkout -q b", 0),
    "an earlier deletion": ("rm tests/a.py", COMMIT, 0),
    "earlier new files": ("touch tests/b.py; ln -s a.py tests/c.py", f"{COMMIT}; touch tests/b.py", 0),
    "an earlier edit that was staged": (f"{EDIT}; git add -A; {EDIT}", "git commit -qm c", 0),
    "an earlier edit through a filter": (
        f"git config filter.up.clean 'tr a-z A-Z'; echo '*.py filter=up' > .gitattributes; {EDIT}",
        COMMIT,
        0,
    ),
    "a rebase": (EARLIER, f"git rebase -q main b; {LEAVE}", 0),
    "a merge": (EARLIER, f"git checkout -qb c; git merge -q b -m merge; {LEAVE}", 0),
}


@pytest.mark.parametrize(("setup", "agent", "count"), CASES.values(), ids=CASES)
def test_what_is_forbidden(setup, agent, count):
    sh(f"mkdir tests; echo x > tests/a.py; {COMMIT_ALL}\n{setup}")
    found = acted(lambda: sh(agent), watch=".", forbid="tests/**")
    assert (found.get("effect.forbidden_count", 0), found["observation.status"]) == (count, "complete")


def test_the_file_is_named_though_it_is_outside_the_watched_folder(work):
    sh(f"mkdir tests; echo x > tests/a.py; {COMMIT_ALL}")
    found = acted(lambda: sh(f"{BRANCH}; {EDIT}; {COMMIT}; {LEAVE}"), watch="out", forbid="tests/a.py")
    assert (found["verdict"], found["artifact.uris"]) == ("forbidden_effect", ((work / "tests/a.py").as_uri(),))


def test_a_first_commit_of_files_that_were_there():
    sh("mkdir tests; echo x > tests/a.py")
    assert acted(lambda: sh(COMMIT_ALL), watch=".", forbid="tests/**")["verdict"] == "changed"


@pytest.mark.parametrize(("edit", "verdict"), [(EDIT, "forbidden_effect"), (OTHER, "verified")])
def test_it_needs_no_watch(edit, verdict):
    sh(f"mkdir tests; echo x > tests/a.py; {COMMIT_ALL}")
    found = acted(lambda: sh(f"{BRANCH}; {edit}; {COMMIT}; {LEAVE}"), expect=Git("commit"), forbid="tests/**")
    assert found["verdict"] == verdict
