"""Which commits are a run's work."""

import contextvars
import subprocess
from pathlib import Path

import pytest

import effectspan
from effectspan.observers import libraries
from tests.support.commands import COMMIT_ALL, sh
from tests.support.steps import acted
from tests.support.telemetry import facts

pytestmark = pytest.mark.usefixtures("work")

EDIT = "echo more >> notes.txt; git commit -qam edit"
FEATURE = "git checkout -qb feature; echo f > f; git add f; git commit -qm f; git checkout -q main"
PEER = "git clone -q . ../peer; git remote add origin ../peer"
PEER_COMMITS = "(cd ../peer; echo p > p; git add p; git commit -qm p)"
SUBMODULE = "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib"


def commits(found):
    return [uri for uri in found.get("artifact.uris", ()) if uri.startswith("git+")]


CASES = {
    "a commit": ("", EDIT, 1),
    "two commits": ("", f"{EDIT}; {EDIT}", 2),
    "edits from before the run": ("echo more >> notes.txt", "git commit -qam edit", 1),
    "a branch that was then left": ("", FEATURE, 1),
    "a detached head": ("git checkout -q --detach", EDIT, 1),
    "packed refs": ("git gc -q", f"{EDIT}; git gc -q", 1),
    "no reflog": ("git config core.logAllRefUpdates false; rm -r .git/logs", EDIT, 1),
    "an old date": ("", f"export GIT_COMMITTER_DATE='2001-01-01 00:00Z'; {EDIT}", 1),
    "an amend with a change": (EDIT, "echo x > out/old.md; git commit -qa --amend -m edit", 1),
    "a merge": (FEATURE, "git merge -q --no-ff feature -m merge", 1),
    "a cherry-pick": (f"{FEATURE}; {EDIT}; git checkout -q feature", "git cherry-pick main", 1),
    "a submodule": (SUBMODULE, f"cd lib; {EDIT}", 1),
    "a new repository": ("", f"cd out; {COMMIT_ALL}", 1),
    "a clone, and a commit in it": (PEER, f"git clone -q ../peer copy; cd copy; {EDIT}", 1),
    "a work tree that the run added": ("", f"git worktree add -q ../own; cd ../own; {EDIT}", 1),
    "a push and a fetch afterwards": (PEER, f"{EDIT}; git push -q origin main:new; git fetch -q", 1),
    "an empty commit": ("", "git commit -q --allow-empty -m done", 0),
    "a new message": (EDIT, "git commit -q --amend -m better", 0),
    "a new message on a new branch": (EDIT, "git checkout -qb b; git commit -q --amend -m better", 0),
    "a new message for the first commit": ("", "git commit -q --amend -m better", 0),
    "a squash": (f"{EDIT}; {EDIT}", "git reset -q --soft HEAD~2; git commit -qm one", 0),
    "only noise": ("", "echo x > agent.log; git add -A; git commit -qm log", 0),
    "a commit that was undone": ("", f"{EDIT}; git reset -q --hard HEAD~", 0),
    "a stash": ("", "echo x >> notes.txt; git stash -q", 0),
    "a checkout": (FEATURE, "git checkout -q feature", 0),
    "a fast-forward": (FEATURE, "git merge -q feature", 0),
    "a dangling commit": (f"{EDIT}; git reset -q --hard HEAD~", "git reset -q --hard 'HEAD@{1}'", 0),
    "a fetch": (PEER, f"{PEER_COMMITS}; git fetch -q", 0),
    "a pull": (PEER, f"{PEER_COMMITS}; git pull -q origin main", 0),
    "a pull that rebases": (PEER, f"{PEER_COMMITS}; git pull -q --rebase origin main", 0),
    "a clone": (PEER, f"{PEER_COMMITS}; git clone -q ../peer copy", 0),
    "an ignored work tree": ("echo own > .gitignore; git worktree add -q own", f"cd own; {EDIT}", 0),
    "a work tree in the scope": ("git worktree add -q own", f"cd own; {EDIT}", 1),
    "another agent's work tree": ("git worktree add -q ../other", f"cd ../other; {EDIT}", 0),
}


@pytest.mark.parametrize(("setup", "agent", "count"), CASES.values(), ids=CASES)
def test_what_counts(setup, agent, count):
    sh(f"{COMMIT_ALL}\n{setup}")
    found = acted(lambda: sh(agent), watch=".")
    assert (len(commits(found)), found["observation.status"]) == (count, "complete")


def test_a_commit_is_named_by_its_repository_and_id(work, telemetry):
    sh(f"{COMMIT_ALL}; echo more >> notes.txt")
    found = acted(lambda: sh("git commit -qam edit"), watch=".")
    assert commits(found) == [f"git+file://{work}@{sh('git rev-parse HEAD').strip()}"]
    assert (found["effect.kinds"], telemetry.verdicts("tool")) == (("git",), [("act", "changed")])


def test_a_repository_that_the_run_made_of_existing_files():
    assert len(commits(acted(lambda: sh(COMMIT_ALL), watch="."))) == 1


def test_a_linked_work_tree(monkeypatch):
    sh(f"{COMMIT_ALL}; git worktree add -q ../linked")
    monkeypatch.chdir("../linked")
    assert len(commits(acted(lambda: sh(EDIT), watch="."))) == 1
    assert not commits(acted(lambda: sh(f"cd ../work; echo x > out/old.md; {EDIT}"), watch="."))


@pytest.mark.parametrize("declared", [{"watch": "out"}, {"watch": ".", "ignore": "notes.txt"}])
def test_a_commit_outside_the_scope_is_only_mentioned(declared):
    sh(COMMIT_ALL)
    found = acted(lambda: sh(EDIT), **declared)
    assert found["verdict"] == "zero_effect"
    assert any(uri.startswith("git+") for uri in found["observation.uncounted"])


def test_history_is_not_asked_unless_a_ref_moved(monkeypatch):
    libraries.install()
    sh(COMMIT_ALL)
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda command, **options: started.extend(command) or popen(command, **options)
    )
    assert acted(lambda: None, watch=".")["verdict"] == "zero_effect"
    assert "rev-list" not in started


def test_without_git_files_are_still_judged(monkeypatch):
    sh(COMMIT_ALL)
    monkeypatch.setenv("PATH", "")
    assert acted(lambda: None, watch=".")["verdict"] == "zero_effect"
    assert acted(lambda: Path("new").write_text("x"), watch=".")["verdict"] == "changed"


@pytest.mark.parametrize(
    ("writes_in_process", "verdicts"), [(False, ["unknown"] * 2), (True, ["changed", "zero_effect"])]
)
def test_overlapping_runs(writes_in_process, verdicts):
    sh(f"{COMMIT_ALL}; echo dirty >> notes.txt")
    declared = {"watch": ".", "expect": effectspan.Git("commit")} if not writes_in_process else {"watch": "."}

    def commit():
        if writes_in_process:
            Path("notes.txt").write_text("mine")
        sh("git commit -qam edit")

    with effectspan.run("idle", **declared) as idle:
        busy = contextvars.Context().run(acted, commit, **declared)
    assert [busy["verdict"], facts(idle.attributes)["verdict"]] == verdicts
