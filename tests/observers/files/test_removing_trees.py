"""`shutil.rmtree` has its before-images taken at once, and is judged as if each file had been removed alone."""

import contextvars
import os
import shutil
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import effectspan
from effectspan.observers.files import reader
from tests.support.commands import sh
from tests.support.telemetry import facts


@pytest.fixture(autouse=True)
def tree(work):
    sh("mkdir -p out/deep/er; echo a > out/deep/er/a; ln -s ../notes.txt out/link; ln -s out door; sleep 0.02")


def judged(body, **declared):
    with effectspan.run("job", **declared) as run:
        effectspan.tool(body, name="act")()
    return facts(run.attributes)


def names(seen):
    return sorted(map(os.path.basename, seen["artifact.uris"]))


def through_a_descriptor():
    folder = os.open("out", os.O_RDONLY)
    shutil.rmtree("deep", dir_fd=folder)
    os.close(folder)


@pytest.mark.parametrize(
    ("body", "removed"),
    [
        (lambda: shutil.rmtree("out"), ["a", "link", "old.md"]),
        (lambda: shutil.rmtree(path=b"out/", ignore_errors=True), ["a", "link", "old.md"]),
        (lambda: shutil.rmtree(Path("door/deep")), ["a"]),
        (through_a_descriptor, ["a"]),
    ],
)
def test_each_file_is_an_effect_and_no_link_is_followed(body, removed):
    seen = judged(body)
    assert (names(seen), set(seen["artifact.changes"])) == (removed, {"deleted"})
    assert seen["observation.status"] == "complete"


@pytest.mark.parametrize("path", ["missing", "door", "notes.txt"])
def test_removing_no_file_is_no_effect(path):
    assert judged(lambda: shutil.rmtree(path, ignore_errors=True))["verdict"] == "zero_effect"


@pytest.mark.parametrize(("path", "error"), [("missing", FileNotFoundError), ("door", OSError), (None, TypeError)])
def test_it_fails_as_it_would_have(path, error):
    with pytest.raises(error):
        judged(lambda: shutil.rmtree(path))


def test_a_tree_that_is_put_back_is_no_effect():
    def rebuild():
        shutil.rmtree("out/deep")
        os.makedirs("out/deep/er")
        Path("out/deep/er/a").write_text("a\n")

    assert judged(rebuild)["verdict"] == "zero_effect"


def test_the_reader_is_asked_once(monkeypatch):
    asked, digests = [], reader.digests
    monkeypatch.setattr(reader, "digests", lambda requests: asked.append(len(requests)) or digests(requests))
    judged(lambda: shutil.rmtree("out"))
    assert list(filter(None, asked)) == [2]


def test_what_a_handler_writes_is_seen():
    seen = judged(lambda: shutil.rmtree("missing", False, lambda *_: Path("failed").write_text("x")))
    assert names(seen) == ["failed"]


def test_only_what_went_counts_when_it_stops_halfway(monkeypatch):
    def remove():
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(os, "rmdir", stop)
            shutil.rmtree("out")
        Path("after").write_text("x")

    def stop(*_, **__):
        raise KeyboardInterrupt

    seen = judged(remove)
    gone = [os.path.basename(path) for path in ("out/deep/er/a", "out/link", "out/old.md") if not os.path.lexists(path)]
    assert names(seen) == sorted(["after", *gone])


@contextmanager
def slow_removal(monkeypatch):
    """Gives a function that starts to remove out/deep in a thread, and returns when its one file has gone."""
    halfway, resume, threads = threading.Event(), threading.Event(), []

    def start(around=lambda remove: remove()):
        arguments = (around, lambda: shutil.rmtree("out/deep", ignore_errors=True))
        threads.append(threading.Thread(target=contextvars.copy_context().run, args=arguments))
        threads[0].start()
        assert halfway.wait(60)

    with monkeypatch.context() as patch:
        patch.setattr(os, "rmdir", lambda *_, **__: (halfway.set(), resume.wait(60)))
        try:
            yield start
        finally:
            resume.set()
            for thread in threads:
                thread.join()


def in_another_run(remove):
    contextvars.Context().run(judged, remove)


def test_a_run_that_ends_first_is_told_what_has_gone_so_far(monkeypatch):
    with slow_removal(monkeypatch) as start:
        assert names(judged(start)) == ["a"]


@pytest.mark.parametrize("ends_first", [True, False])
def test_another_runs_removal_is_not_ours(monkeypatch, ends_first):
    if ends_first:
        with slow_removal(monkeypatch) as start, effectspan.run("job", watch=".") as run:
            start(in_another_run)
    else:
        with effectspan.run("job", watch=".") as run, slow_removal(monkeypatch) as start:
            start(in_another_run)
    assert run.verdict == "zero_effect"


@pytest.mark.parametrize(
    ("script", "tidy", "changed"),
    [
        ("cp -r out copy", lambda: shutil.rmtree("copy"), []),
        ("cp -r out copy", lambda: shutil.rmtree("copy", onerror=print), []),
        ("cp out/old.md copy.md", lambda: os.unlink("copy.md"), []),
        ("cp out/old.md copy.md", lambda: os.replace("copy.md", "out/old.md"), []),
        ("cp out/old.md copy.md", lambda: os.replace("copy.md", "new.md"), ["new.md"]),
        ("echo b > out/deep/er/a; echo b > out/deep/b", lambda: shutil.rmtree("out/deep"), ["a"]),
    ],
)
def test_removing_what_a_command_of_the_same_call_made_is_no_effect(script, tidy, changed):
    seen = judged(lambda: (sh(script), tidy()))
    assert sorted(map(os.path.basename, seen.get("artifact.uris", ()))) == changed
    assert seen["verdict"] == ("changed" if changed else "zero_effect")
