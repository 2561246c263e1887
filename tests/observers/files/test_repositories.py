import os
from pathlib import Path

import pytest

from effectspan.observers.files import reader
from tests.support.commands import COMMIT_ALL, sh

REFRESHED = "sleep 0.03; git update-index -q --really-refresh; touch .git/index"


@pytest.fixture
def hashed(monkeypatch):
    """The names of the files whose contents are read."""
    names, digests = [], reader.digests
    monkeypatch.setattr(
        reader, "digests", lambda requests: names.extend(os.path.basename(r[0]) for r in requests) or digests(requests)
    )
    return names


@pytest.mark.parametrize(
    "setup",
    [
        COMMIT_ALL,
        f"{COMMIT_ALL}; git update-index --index-version 4",
        f"{COMMIT_ALL}; : > later; git add -N later",
        "git init -q --object-format=sha256; git add -A",
    ],
    ids=["version 2", "version 4", "version 3", "sha256"],
)
def test_clean_files_are_not_hashed_before_the_run(observe, hashed, setup):
    sh(f"{setup}; {REFRESHED}; echo dirty >> out/old.md")
    watching = observe()
    assert hashed == ["old.md"]
    sh("echo alpha > notes.txt")
    assert watching.changes() == {}
    sh("echo omega > notes.txt")
    assert watching.changes() == {"notes.txt": "modified"}


@pytest.mark.parametrize(
    "setup",
    [
        "git config core.autocrlf true",
        "echo '* text=auto' > .gitattributes",
        "echo '*.txt filter=upper' > .gitattributes; git config filter.upper.clean 'tr a-z A-Z'",
        "printf '[attr]up filter=u\\n*.txt up\\n' > .gitattributes; git config filter.u.clean 'tr a-z A-Z'",
        "git config core.splitIndex true",
    ],
)
def test_a_rewrite_is_no_change_however_git_stores_the_file(observe, setup):
    Path("notes.txt").write_bytes(b"alpha\r\n")
    sh(f"git init -q; {setup}; git add -A; {REFRESHED}")
    watching = observe()
    Path("notes.txt").write_bytes(b"alpha\r\n")
    assert watching.changes() == {}
    Path("notes.txt").write_bytes(b"ALPHA\r\n")
    assert watching.changes() == {"notes.txt": "modified"}


def test_a_corrupt_index_only_costs_time(observe):
    sh(f"{COMMIT_ALL}; {REFRESHED}; truncate -s 40 .git/index")
    watching = observe()
    sh("echo alpha > notes.txt; echo new > out/old.md")
    assert watching.changes() == {"out/old.md": "modified"}


def test_a_linked_work_tree(observe, hashed):
    sh(f"echo ignored > .gitignore; {COMMIT_ALL}; git worktree add -q ../linked; cd ../linked; sleep 0.03; git status")
    sh("touch .git/worktrees/linked/index")
    watching = observe("../linked")
    assert hashed == []
    sh("echo x > ../linked/ignored; echo x > ../linked/notes.txt")
    assert watching.changes() == {"../linked/notes.txt": "modified"}


def test_nothing_that_the_repository_names_is_run(observe, tmp_path):
    trap = f"touch {tmp_path}/ran; cat"
    settings = ["core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.external", "core.pager", "pager.config"]
    sh(f"{COMMIT_ALL}; echo '* filter=x' > .gitattributes; " + "; ".join(f"git config {s} '{trap}'" for s in settings))
    watching = observe()
    sh("echo omega > notes.txt")
    assert watching.changes(thorough=True) == {"notes.txt": "modified"}
    assert not (tmp_path / "ran").exists()
    sh("git status </dev/null")
    assert (tmp_path / "ran").exists(), "the trap itself must work"


def test_without_git_installed(observe, monkeypatch):
    sh(f"echo ignored > .gitignore; {COMMIT_ALL}")
    monkeypatch.setenv("PATH", "")
    watching = observe()
    for name in ("ignored", "new"):
        Path(name).write_text("x")
    assert watching.changes() == {"new": "created"}
