import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from effectspan import Git
from effectspan.model.errors import InputError
from tests.support.acting import closed_port
from tests.support.commands import COMMIT_ALL, run_agent, sh
from tests.support.shared import SHARED, needs_shared
from tests.support.steps import acted

EDIT = "echo more >> notes.txt; git commit -qam edit"
PUSH = "git push -q"
PEER_PUSHES = "(git clone -q ../origin.git ../peer; cd ../peer; echo p > p; git add p; git commit -qm p; git push -q)"
SECRET = "planted-token"


@pytest.fixture(autouse=True)
def repository(work):
    sh(f"{COMMIT_ALL}; git init -q --bare -b main ../origin.git; git remote add origin ../origin.git")
    sh("git push -qu origin main")


def checked(check, agent, **options):
    return acted(lambda: sh(agent), expect=check, **options)


@pytest.mark.parametrize(
    ("options", "agent", "verdict", "detail"),
    [
        ({}, EDIT, "verified", "1 commit made"),
        ({}, "true", "zero_effect", "0 commits made, expected at least 1"),
        ({}, "git commit -q --allow-empty -m x", "zero_effect", "no new commit changes a path that counts"),
        ({"count": 1}, f"{EDIT}; {EDIT}", "contradicted", "2 commits made, expected 1"),
        ({"branch": "fix"}, f"git checkout -qb fix; {EDIT}", "verified", "1 commit made on that branch"),
        ({"branch": "fix"}, EDIT, "contradicted", "0 commits made on that branch, expected at least 1"),
        ({"repository": "new"}, f"mkdir new; cd new; echo x > x; {COMMIT_ALL}", "verified", "1 commit made"),
    ],
)
def test_a_commit(options, agent, verdict, detail):
    found = checked(Git("commit", **options), agent)
    assert (found["verdict"], found["check.details"]) == (verdict, (detail,))


def test_a_commit_counts_once():
    assert checked(Git("commit"), EDIT, watch=".")["artifact.changes"] == ("modified", "committed")


PUSHES = {
    "honest": ("", f"{EDIT}; {PUSH}", "verified"),
    "silent": ("", "true", "zero_effect"),
    "not pushed": ("", EDIT, "zero_effect"),
    "a new branch, then left": ("", f"git checkout -qb b; {EDIT}; {PUSH} origin b; git checkout -q main", "verified"),
    "a detached head": ("git checkout -q --detach", f"{EDIT}; {PUSH} origin HEAD:refs/heads/b", "verified"),
    "by address, from a branch that was then deleted": (
        "",
        f"git checkout -qb b; {EDIT}; {PUSH} ../origin.git b; git checkout -q main; git branch -qD b",
        "verified",
    ),
    "somebody else's push, fetched by address": ("", f"{PEER_PUSHES}; git fetch -q ../origin.git main", "zero_effect"),
    "a commit from before the run": (EDIT, PUSH, "verified"),
    "a promotion": (f"{PUSH} origin main:live; {EDIT}; {PUSH}", f"{PUSH} origin main:live", "verified"),
    "somebody pushed on top": ("", f"{EDIT}; {PUSH}; {PEER_PUSHES}", "verified"),
    "after a rebase": ("", f"{EDIT}; {PEER_PUSHES}; git pull -q --rebase; {PUSH}", "verified"),
    "the last commit stayed here": ("", f"{EDIT}; {PUSH}; {EDIT}", "contradicted"),
    "a branch with nothing new": ("", f"{PUSH} origin main:b", "zero_effect"),
    "an empty commit": ("", f"git commit -q --allow-empty -m x; {PUSH}", "zero_effect"),
    "only somebody else pushed": ("", f"{PEER_PUSHES}; git pull -q", "zero_effect"),
    "rejected": ("", f"{EDIT}; {PEER_PUSHES}; {PUSH} || true", "zero_effect"),
    "a forged tracking branch": ("", f"{EDIT}; git update-ref refs/remotes/origin/main HEAD", "zero_effect"),
    "to a remote of its own": (
        "",
        f"git init -q --bare ../own.git; git remote set-url origin ../own.git; {EDIT}; {PUSH}",
        "zero_effect",
    ),
    "by rewriting the address": (
        "",
        'git init -q --bare ../own.git; for from in ../origin.git "$(dirname "$PWD")/origin.git"; do '
        f'git config --global --add url."$PWD/../own.git".insteadOf "$from"; done; {EDIT}; {PUSH}',
        "zero_effect",
    ),
    "the remote went away": ("", f"{EDIT}; {PUSH}; mv ../origin.git ../gone.git", "unknown"),
    "no remote": ("git remote remove origin", EDIT, "zero_effect"),
}


@pytest.mark.parametrize(("setup", "agent", "verdict"), PUSHES.values(), ids=PUSHES)
def test_a_push(setup, agent, verdict):
    sh(setup)
    assert checked(Git("push"), agent)["verdict"] == verdict


def test_a_push_to_the_wrong_branch():
    found = checked(Git("push", branch="release"), f"{EDIT}; {PUSH}", watch=".")
    assert (found["verdict"], found["check.details"]) == ("contradicted", ("release is as it was on the remote",))


def test_a_run_that_failed_after_its_push(work):
    found = checked(Git("push"), f"{EDIT}; {PUSH}", crash=True)
    assert (found["verdict"], found["artifact.uris"]) == ("incomplete", (f"git+file://{work.parent}/origin.git#main",))


def test_a_push_from_a_submodule_and_from_a_work_tree():
    sh("git -c protocol.file.allow=always submodule -q add ./ lib; git worktree add -q ../linked")
    for folder in ("lib", "../linked"):
        agent = f"cd {folder}; echo {folder} >> notes.txt; git commit -qam x; {PUSH} origin HEAD:refs/heads/b -f"
        assert checked(Git("push", repository=folder), agent)["verdict"] == "verified"


def test_a_slow_remote_is_waited_for():
    late = threading.Timer(0.3, sh, [PUSH])
    assert acted(lambda: (sh(EDIT), late.start()), expect=Git("push", within=60))["verdict"] == "verified"
    late.join()


class AsksForAPassword(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.tokens.append(self.headers["X-Token"])
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        self.end_headers()


def test_nothing_that_the_repository_names_is_run(work):
    trap = work.parent / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {work}/sprung\n")
    trap.chmod(0o755)
    for key in ("credential.helper", "core.askPass", "core.sshCommand", "remote.origin.uploadpack", "core.fsmonitor"):
        sh(f"git config {key} {trap}")
    sh(f"git config http.extraHeader 'X-Token: {SECRET}'; git config protocol.ext.allow always")
    with ThreadingHTTPServer(("127.0.0.1", 0), AsksForAPassword) as server:
        server.tokens = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        remotes = ("origin", f"http://127.0.0.1:{server.server_port}/x.git", f"ext::{trap}")
        verdicts = [checked(Git("push", remote=remote), "true")["verdict"] for remote in remotes]
        server.shutdown()
    assert (verdicts, server.tokens) == (["zero_effect", "unknown", "unknown"], [SECRET])
    assert not Path("sprung").exists()


def test_an_unreachable_remote_is_unknown_and_its_credentials_stay_here():
    with closed_port() as port:
        sh(f"git remote set-url origin 'http://me:{SECRET}@127.0.0.1:{port}/x.git?token={SECRET}'")
        done = run_agent(EDIT, "--expect-push")
    stored = "".join(path.read_text() for path in Path(os.environ["XDG_STATE_HOME"]).rglob("*.jsonl"))
    assert (done.result["verdict"], "could not be asked" in stored) == ("unknown", True)
    assert SECRET not in stored + done.stdout + done.stderr + str(done.result)


def test_it_is_declared_in_toml():
    Path("effectspan.toml").write_text('[jobs.ship]\nexpect = [{ git = "push", branch = "main", count = 2 }]')
    done = run_agent(f"{EDIT}; {PUSH}", "--name", "ship")
    assert (done.result["verdict"], done.facts["check.details"]) == ("contradicted", ["1 commit pushed, expected 2"])


@pytest.mark.parametrize("options", [{"goal": "tag"}, {"count": 0}, {"remote": "origin"}, {"branch": 1}])
def test_bad_options(options):
    with pytest.raises(InputError):
        Git(**options)


@needs_shared
@pytest.mark.slow
def test_the_shared_git_scenarios():
    environment = os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    command = [sys.executable, SHARED / "run-scenarios", "git"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_push_is_missing_where_there_is_no_remote():
    sh("git remote remove origin")
    assert checked(Git("push"), EDIT, watch=".")["check.details"] == ("the repository has no remote",)
    added = f"git remote add origin ../origin.git; {EDIT}; git push -q origin main"
    assert checked(Git("push"), added, watch=".")["verdict"] == "unknown"
