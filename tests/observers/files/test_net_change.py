import hashlib
import mmap
import os
from pathlib import Path

import pytest

from effectspan.observers.files import inotify, state
from tests.support.commands import COMMIT_ALL, sh

# Git vouches only for files that are older than its index.
CLEAN_REPOSITORY = f"{COMMIT_ALL}; sleep 0.03; touch .git/index"


@pytest.mark.parametrize("setup", ["true", CLEAN_REPOSITORY], ids=["folder", "repository"])
@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        ("echo x > out/new.md", {"out/new.md": "created"}),
        (": > empty", {"empty": "created"}),
        ("echo beta >> notes.txt", {"notes.txt": "modified"}),
        ("cp -p notes.txt ../t; echo omega > notes.txt; touch -r ../t notes.txt", {"notes.txt": "modified"}),
        ("chmod +x notes.txt", {"notes.txt": "modified"}),
        ("rm -r out", {"out/old.md": "deleted"}),
        ("mv out done", {"out/old.md": "deleted", "done/old.md": "created"}),
        ("ln -s nowhere link", {"link": "created"}),
        ("rm notes.txt; mkdir notes.txt; echo x > notes.txt/a", {"notes.txt": "deleted", "notes.txt/a": "created"}),
        ("mkdir -p a/b/c; echo x > a/b/c/d", {"a/b/c/d": "created"}),
        ("echo alpha > notes.txt", {}),
        ("touch notes.txt; chmod 600 notes.txt", {}),
        ("echo beta > notes.txt; echo alpha > notes.txt", {}),
        ("echo x > temporary; rm temporary", {}),
        ("mv out away; mv away out", {}),
        ("rm -r out; mkdir out; echo old > out/old.md", {}),
        ("mkdir -p a/b; mkfifo pipe", {}),
    ],
)
def test_only_net_changes_count(observe, setup, agent, expected):
    sh(setup)
    watching = observe()
    sh(agent)
    assert watching.changes() == expected


def test_a_change_carries_the_digest_of_what_was_left(observe):
    watching = observe()
    Path("report.md").write_bytes(b"Total")
    (change,) = watching.watch.changes().changes
    assert change.effect().digest == hashlib.sha256(b"Total").hexdigest()


def test_an_edit_that_a_later_call_undoes_counts_for_the_calls_and_not_the_run(observe):
    sh(CLEAN_REPOSITORY)
    watching = observe()
    for script, change in (("rm notes.txt", "deleted"), ("echo alpha > notes.txt", "created")):
        with watching.tool_call() as changes:
            sh(script)
            assert changes() == {"notes.txt": change}
    assert watching.changes() == {}


def test_a_tool_call_gets_no_credit_for_what_came_before_it(observe):
    watching = observe()
    sh("echo x > early")
    with watching.tool_call() as changes:
        assert changes() == {}


def test_a_root_may_appear_and_be_replaced(observe):
    watching = observe("build/site")
    sh("mkdir -p build/site; echo x > build/site/a")
    assert watching.changes() == {"build/site/a": "created"}
    sh("mv build old; mkdir -p build/site; echo x > build/site/b")
    assert watching.changes() == {"build/site/b": "created"}


def test_a_root_may_be_one_file(observe):
    watching = observe("notes.txt")
    sh("echo x > other; echo x > notes.txt")
    assert watching.changes() == {"notes.txt": "modified"}


def test_links_are_not_followed_out_of_the_scope(observe):
    sh("mkdir ../outside; ln -s ../outside link; ln -s . loop")
    watching = observe()
    sh("echo x > link/a")
    assert watching.changes(thorough=True) == {}


def test_a_write_through_one_hard_link_changes_the_others(observe):
    sh("ln notes.txt out/twin")
    watching = observe()
    sh("echo x >> notes.txt")
    assert watching.changes() == {"notes.txt": "modified", "out/twin": "modified"}


def test_a_thorough_look_finds_what_raises_no_event(observe):
    sh("ln out/old.md ../twin")
    with open("notes.txt", "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        watching = observe()
        memory[:5] = b"omega"
        sh("echo x >> ../twin")
        assert watching.changes(thorough=True) == {"notes.txt": "modified", "out/old.md": "modified"}


def test_more_events_than_the_queue_holds(observe):
    watching = observe()
    for number in range(9000):
        Path(f"out/{number}").touch()
    assert len(watching.changes()) == 9000


def test_running_out_of_watches_falls_back_to_scanning(observe, monkeypatch):
    monkeypatch.setattr(inotify, "_watch_limit", lambda: 3)
    watching = observe()
    sh("mkdir -p a/b/c/d")
    assert watching.changes() == {}
    sh("echo x > a/b/c/d/e")
    assert watching.changes() == {"a/b/c/d/e": "created"}
    assert not watching.shared.tree.has_events


def test_a_huge_file_is_judged_by_its_size_or_not_at_all(observe):
    for name in ("grows", "touched", "untouched"):
        with open(name, "wb") as file:
            file.truncate(state.MAX_HASHED_FILE * 20)
    watching = observe()
    sh("echo x >> grows; touch -d tomorrow touched")
    assert watching.changes() == {"grows": "modified"}
    assert list(watching.unseen()) == ["touched"]


def test_an_unreadable_folder_is_unseen_and_its_files_are_not_deleted(observe, monkeypatch):
    watching = observe()
    listdir = os.listdir

    def denied(path):  # Permissions don't stop root, as which tests may run.
        if path.endswith("/out/"):
            raise PermissionError(13, "Permission denied")
        return listdir(path)

    monkeypatch.setattr(os, "listdir", denied)
    sh("chmod 700 out")
    assert watching.changes() == {}
    assert watching.unseen() == {"out": "can't be read (Permission denied)"}
