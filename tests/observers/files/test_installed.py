"""Installed folders and large data, outside a repository: what is read first, and what a change there means."""

import os
import venv
from pathlib import Path

import pytest

import effectspan
from effectspan.model.values import GapCause
from effectspan.observers.files import state, tree
from tests.support.commands import COMMIT_ALL, sh

LAYOUTS = {
    "web/node_modules": "",
    "env": "pyvenv.cfg",
    "miniforge": "conda-meta/history",
    "target": "CACHEDIR.TAG",
    "lib/site-packages": "",
}


@pytest.fixture(autouse=True)
def no_repository(work):
    sh("rm -rf .git")


def install(top):
    for name in filter(None, (LAYOUTS[top], ".lock", "pkg/main.js", "pkg/.babelrc")):
        Path(top, name).parent.mkdir(parents=True, exist_ok=True)
        Path(top, name).write_text("1\n")
    return top


def outcome(watching):
    return watching.changes(), sorted(map(os.path.relpath, watching.watch.changes().installed))


@pytest.mark.parametrize("top", LAYOUTS)
def test_it_is_never_hashed_and_its_bookkeeping_is_nothing(observe, hashed, top):
    install(top)
    watching = observe()
    sh("echo 22 > .lock; mkdir .cache pkg/__pycache__; echo > .cache/a; echo > pkg/__pycache__/a.pyc", cwd=top)
    assert watching.changes(thorough=True) == {}
    assert outcome(watching) == ({}, [])
    assert hashed
    assert not [path for path in hashed if path.startswith(top)]


@pytest.mark.parametrize(
    "script",
    [
        "mkdir new; echo > new/a.js",
        "echo 2 > pkg/main.js; touch -d tomorrow pkg/main.js",
        "echo 22 > pkg/.babelrc",
        "echo > .npmrc",
        "mkdir .pnpm; echo > .pnpm/a.js",
        "ln -s pkg other",
        "rm -r pkg",
    ],
)
def test_any_other_change_is_told_by_its_folder(observe, script):
    top = install("web/node_modules")
    watching = observe()
    sh(script, cwd=top)
    assert outcome(watching) == ({}, [top])
    assert watching.unseen() == {}


def test_a_real_environment_that_is_made_during_the_run(observe):
    watching = observe()
    venv.create("tools", symlinks=True)
    assert outcome(watching) == ({}, ["tools"])


def test_removing_one_altogether_is_work(observe):
    install("target")
    watching = observe()
    sh("rm -r target")
    changes, installed = outcome(watching)
    assert (changes["target/pkg/main.js"], installed) == ("deleted", [])


@pytest.mark.parametrize(
    "declared", [{"watch": [".", "env"]}, {"watch": "env"}, {"expect": "env/**"}, {"forbid": "**/*.py"}], ids=str
)
def test_a_declaration_makes_its_files_count(observe, declared):
    install("env")
    sh("mkdir -p env/lib/site-packages; echo 1 > env/lib/site-packages/a.py")
    watching = observe(**declared)
    sh("echo 2 > env/lib/site-packages/a.py")
    assert outcome(watching) == ({"env/lib/site-packages/a.py": "modified"}, [])


def test_ignore_silences_it(observe):
    install("env")
    watching = observe(ignore="env")
    sh("echo > env/new")
    assert outcome(watching) == ({}, [])


def test_what_git_tracks_counts_and_so_does_a_project_that_is_its_own_environment(observe):
    top = install("web/node_modules")
    sh(f"echo > pyvenv.cfg; {COMMIT_ALL}")
    install("target")
    watching = observe()
    sh(f"echo 2 > {top}/pkg/main.js; echo > a.py; echo > target/new")
    assert outcome(watching) == ({f"{top}/pkg/main.js": "modified", "a.py": "created"}, ["target"])


@pytest.mark.parametrize(
    ("script", "verdict", "causes"),
    [
        ("echo 22 > env/.lock", "zero_effect", []),
        ("echo > env/pkg/new.py", "unknown", ["outside_scope"]),
        ("echo > env/pkg/new.py; echo > a.py", "changed", []),
    ],
)
def test_a_run_whose_only_change_is_there_is_not_flagged(script, verdict, causes):
    install("env")
    with effectspan.run("job", watch=".", forbid="**/.env") as run:
        sh(script)
    assert run.verdict == verdict
    assert list(run.attributes.get("gen_ai.work.observation.gap_causes", ())) == causes


def test_a_commit_in_a_checkout_inside_one_is_work():
    install("env")
    sh(f"git init -q; {COMMIT_ALL}", cwd="env/pkg")
    with effectspan.run("job", watch=".") as run:
        sh(f"echo 2 > main.js; {COMMIT_ALL}", cwd="env/pkg")
    assert run.verdict == "changed"


def test_the_first_scan_reads_the_smallest_files_and_the_declared_ones(observe, hashed, monkeypatch):
    monkeypatch.setattr(tree, "MAX_HASHED_UNASKED", 1 << 20)
    sizes = {"small": 1 << 19, "large": 1 << 20, "grows": 1 << 20, "named": 1 << 21, "huge": state.MAX_HASHED_FILE + 1}
    sh("mkdir set")
    for name, size in sizes.items():
        with open(f"set/{name}", "wb") as file:
            file.truncate(size)
    watching = observe(expect="set/named")
    assert (watching.changes(thorough=True), watching.unseen()) == ({}, {})
    assert {path for path in hashed if path.startswith("set/")} == {"set/small", "set/named"}

    for name in sizes:
        with open(f"set/{name}", "ab" if name == "grows" else "r+b") as file:
            file.write(b"x")
    sh("touch -d tomorrow set/*")
    assert watching.changes() == dict.fromkeys(("set/small", "set/grows", "set/named"), "modified")
    causes = {os.path.basename(path): gap.cause for path, gap in watching.watch.changes().unseen.items()}
    assert causes == {"large": GapCause.UNSEEN_WRITE, "huge": GapCause.UNCONFIRMED_WRITE}
