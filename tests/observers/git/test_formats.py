"""Repositories whose index or refs are kept in one of git's less common formats."""

import os
import subprocess

import pytest

from tests.support.commands import COMMIT_ALL, sh
from tests.support.servers import BUILD
from tests.support.steps import acted

pytestmark = pytest.mark.usefixtures("work")

EDIT = "echo more >> notes.txt; git commit -qam edit"


def test_a_split_index_hides_no_tracked_file():
    sh(f"{COMMIT_ALL}; echo out/ > .gitignore; git update-index --split-index")
    assert acted(lambda: sh("echo new > out/old.md"), watch=".")["verdict"] == "changed"
    assert acted(lambda: sh("echo new > out/other.md"), watch=".")["verdict"] == "zero_effect"


@pytest.mark.parametrize(
    ("agent", "commits"),
    [
        (EDIT, 1),
        (f"git checkout -q --detach; {EDIT}", 1),
        (f"export GIT_COMMITTER_DATE='2020-01-01T00:00'; {EDIT}", 1),
        ("git commit -q --amend -m other", 0),
        ("git merge -q topic", 0),
    ],
)
@pytest.mark.parametrize("options", [[], ["--ref-format=reftable"]], ids=["files", "reftable"])
def test_commits_are_told_apart_in_either_format_of_refs(monkeypatch, options, agent, commits):
    if options and (BUILD / "git").exists():
        monkeypatch.setenv("PATH", str((BUILD / "git").resolve().parent), prepend=os.pathsep)
    if subprocess.run(["git", "init", "-qb", "main", *options]).returncode:
        pytest.skip("reftable needs git 2.45: run `make services`")
    sh(f"git add -A; git commit -qm start; git checkout -qb topic; {EDIT}-topic; git checkout -q main")
    seen = acted(lambda: sh(agent), watch=".")
    assert seen.get("artifact.changes", ()).count("committed") == commits
    assert seen["observation.status"] == "complete"
