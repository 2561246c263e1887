"""With no scope, a subprocess's work is looked for where it lands."""

import asyncio
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import effectspan
from effectspan.observers.files import inotify
from effectspan.observers.files.tree import Budget
from effectspan.observers.places import folders
from tests.support.commands import COMMIT_ALL, sh


def shell(line, **options):
    return lambda: subprocess.run(line, shell=True, capture_output=True, **options)


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (shell("sed -i s/alpha/gamma/ notes.txt"), "changed"),
        (shell("sed -i s/ALPHA/gamma/ notes.txt"), "zero_effect"),
        (shell("cp -r out ../copy"), "changed"),
        (shell("cp missing ../copy"), "zero_effect"),
        (shell("rm *.md", cwd="out"), "changed"),
        (shell("grep -r alpha ."), "zero_effect"),
        (shell("echo x > run.log"), "zero_effect"),
        (shell("echo x | xargs touch"), "changed"),
        (shell("hostname >&2"), "unknown"),
        (lambda: os.system("echo x > new"), "changed"),
        (lambda: os.system("cat notes.txt > /dev/null"), "zero_effect"),
        (lambda: subprocess.run(["sh"], input=b"echo x > new"), "changed"),
        (lambda: subprocess.run(["sh"], input=b"echo x > missing/new"), "zero_effect"),
    ],
)
def test_the_verdict_follows_what_the_command_did(judged, body, verdict):
    assert judged(body)["verdict"] == verdict


def test_an_unknown_program_is_followed_to_the_paths_that_it_was_given(judged, tmp_path):
    seen = judged(lambda: subprocess.run(["dd", "if=notes.txt", f"of={tmp_path}/copy", "status=none"]))
    assert seen["artifact.uris"] == (f"file://{tmp_path}/copy",)


def test_a_change_is_net_across_python_and_subprocesses(judged):
    def edit_and_undo():
        sh("echo other > notes.txt")
        Path("notes.txt").write_text("alpha\n")

    assert judged(edit_and_undo)["verdict"] == "zero_effect"
    assert judged(shell("echo x > new"), lambda: os.remove("new"))["verdict"] == "zero_effect"
    assert judged(shell("echo x > new"), lambda: Path("new").write_text("y"))["effect.count"] == 1


def test_what_the_run_does_between_calls_does_not_count(work):
    look = effectspan.tool(shell("rm -f out/*.none"), name="act")
    with effectspan.run("job") as run:
        look()
        sh("sleep 0.02; echo x > out/checkpoint; sleep 0.02")  # File times are coarse.
        look()
    assert run.verdict == "zero_effect"


@pytest.mark.parametrize(
    ("lines", "verdict", "kinds"),
    [
        (["git add new; git commit -qm new"], "changed", ("git",)),
        (["git add missing; git commit -qm new"], "zero_effect", None),
        (["git add new; git commit -qm new", "git reset -q --soft HEAD~"], "unknown", None),
        (["git mv notes.txt other.txt"], "changed", ("file",)),
        (["rm out/*; git checkout -q out"], "zero_effect", None),
        (["git checkout -qb topic"], "unknown", None),
        (["git add new"], "unknown", None),
        (["git status"], "zero_effect", None),
    ],
)
def test_git(judged, lines, verdict, kinds):
    sh(f"sleep 0.02; {COMMIT_ALL}; echo x > new")
    seen = judged(*map(shell, lines))
    assert (seen["verdict"], seen.get("effect.kinds")) == (verdict, kinds)


def test_a_commit_that_a_library_writes_by_itself_counts(judged):
    sh(f"{COMMIT_ALL}; git checkout -qB main; echo x > new; git add new")
    made = "git commit-tree -p HEAD -m new $(git write-tree)"

    def commit():
        with open(".git/refs/heads/main.lock", "w") as ref, effectspan.context.operations.muted():
            ref.write(subprocess.check_output(made, shell=True, text=True))
        os.replace(".git/refs/heads/main.lock", ".git/refs/heads/main")

    assert judged(commit)["effect.kinds"] == ("git",)


def test_a_huge_folder_is_a_gap_and_a_named_file_in_it_is_still_compared(judged, monkeypatch):
    monkeypatch.setattr(folders, "BUDGET", Budget(entries=1, hashed_bytes=1))
    seen = judged(shell("rm -f *.none"))
    assert seen["verdict"] == "unknown"
    assert "too large" in seen["observation.gaps"][0]
    assert judged(shell("sed -i s/x/y/ notes.txt"))["verdict"] == "zero_effect"


def test_a_command_that_only_reads_scans_nothing(judged, monkeypatch):
    monkeypatch.setattr(folders, "Tree", None)
    assert judged(shell("git status; ls -R"))["verdict"] == "zero_effect"


def test_a_writer_that_is_left_running_is_a_gap(judged):
    started = []
    seen = judged(lambda: started.append(subprocess.Popen("read x; touch new", shell=True, stdin=subprocess.PIPE)))
    started[0].communicate()
    assert seen["verdict"] == "unknown"


def test_asyncio(work):
    @effectspan.tool
    async def act():
        process = await asyncio.create_subprocess_exec("sh", stdin=subprocess.PIPE)
        await process.communicate(b"echo x > new")

    with effectspan.run("job") as run:
        asyncio.run(act())
    assert run.verdict == "changed"


def test_overlapping_runs_are_not_credited_with_each_others_files(work):
    barrier, verdicts = threading.Barrier(2), {}

    @effectspan.tool
    def act(line):
        sh("rm -f *.none")
        barrier.wait()
        sh(line)
        barrier.wait()

    def job(line):
        with effectspan.run("job") as run:
            act(line)
        verdicts[line] = run.verdict

    threads = [threading.Thread(target=job, args=(line,)) for line in ("true", "touch new")]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert verdicts == {"true": "unknown", "touch new": "changed"}


@pytest.mark.parametrize(("folder", "verdict"), [("site-packages", "zero_effect"), ("jobs", "unknown")])
def test_a_librarys_start_up_subprocess_is_no_gap(judged, tmp_path, monkeypatch, folder, verdict):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "probing.py").write_text("import subprocess\nsubprocess.run(['hostname'])\n")
    monkeypatch.syspath_prepend(tmp_path / folder)
    assert judged(lambda: __import__("probing"))["verdict"] == verdict
    del sys.modules["probing"]


def test_looking_for_a_shared_library_is_no_gap(judged):
    from ctypes.util import find_library

    assert judged(lambda: find_library("c"))["verdict"] == "zero_effect"


def test_a_subrun_with_no_scope_lets_go_of_its_folders(judged):
    with effectspan.run("outer", watch="out"):
        watching = len(inotify._instances)
        assert judged(shell("rm -f *.txt"), effects="required")["verdict"] == "changed"
        assert len(inotify._instances) == watching
