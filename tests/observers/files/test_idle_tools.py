"""Without inotify, a tool call is scanned only if it could have written, and a skipped scan misjudges nothing."""

import ctypes
import os
import socket
import sys
import time
from pathlib import Path

import pytest

import effectspan
from effectspan.observers.files import state, tree
from effectspan.observers.places import counters
from tests.support.commands import sh

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs the counts in /proc")
libc = ctypes.CDLL(None)


@pytest.fixture(autouse=True)
def scans(work, monkeypatch):
    """One entry for each scan."""
    made, poll = [], tree.Tree.poll
    monkeypatch.setattr(tree, "open_inotify", lambda: None)
    monkeypatch.setattr(state, "_COARSEST_CLOCK_NS", state.CLOCK_TICK_NS)
    monkeypatch.setattr(tree.Tree, "poll", lambda self, **options: made.append(self) or poll(self, **options))
    time.sleep(0.02)
    return made


@pytest.fixture
def after_idle_calls(telemetry, scans):
    """Gives the verdict of a call that follows idle ones of its tool, the scans that it made, and its run's verdict."""

    def judge(body, between=nothing, *, tool=None, **declared):
        act = effectspan.tool(lambda step: step(), name="act", **tool or {})
        with effectspan.run("job", watch=".", **declared) as run:
            for _ in range(3):  # The first may import, and so write bytecode.
                act(nothing)
            between()
            scans.clear()
            act(body)
            count = len(scans)
        return telemetry.verdicts("tool")[-1][1], count, run.verdict

    return judge


@pytest.fixture
def no_counts(monkeypatch):
    """As on a Mac."""
    monkeypatch.setattr(counters._OwnCounters, "read", lambda self: [])
    monkeypatch.setattr(counters, "blocks_written", lambda **_: 0)


def nothing():
    pass


def edit_from_c():
    descriptor = libc.open(b"notes.txt", os.O_WRONLY | os.O_APPEND)
    libc.write(descriptor, b"x", 1)
    libc.close(descriptor)


def edit():
    Path("notes.txt").write_text("beta\n")


@pytest.mark.parametrize("body", [nothing, lambda: Path("notes.txt").read_text()])
def test_an_idle_call_is_not_scanned(after_idle_calls, body):
    assert after_idle_calls(body) == ("no_change", 0, "zero_effect")


@pytest.mark.parametrize(
    "body",
    [
        edit,
        lambda: Path("out/new").touch(),
        lambda: sh("echo x >> out/old.md"),
        lambda: sh("rm notes.txt"),
        lambda: libc.unlink(b"out/old.md"),
        lambda: libc.rename(b"out", b"moved"),
    ],
)
def test_a_write_after_idle_calls_is_seen(after_idle_calls, body):
    assert after_idle_calls(body)[::2] == ("changed", "changed")


def test_the_same_bytes_written_again_are_no_change(after_idle_calls):
    assert after_idle_calls(lambda: Path("notes.txt").write_text("alpha\n"))[::2] == ("no_change", "zero_effect")


def test_a_call_that_used_the_network_is_scanned(after_idle_calls):
    def send():
        with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
            client.sendall(b"x")

    assert after_idle_calls(send) == ("no_change", 1, "zero_effect")


@pytest.mark.parametrize("between", [edit, lambda: sh("echo x > out/new"), lambda: sh("rm -r out")])
def test_a_change_between_calls_is_only_the_runs(after_idle_calls, between):
    assert after_idle_calls(nothing, between)[::2] == ("no_change", "changed")


@pytest.mark.parametrize(
    ("between", "body"),
    [
        (nothing, edit_from_c),
        (edit, lambda: sh("true")),
        (edit, edit),
        (edit, lambda: sh("echo alpha > notes.txt")),
    ],
)
def test_an_edit_that_cannot_be_dated_is_a_gap(after_idle_calls, between, body):
    assert after_idle_calls(body, between)[0] == "unknown"


def test_a_tool_that_has_written_is_scanned_from_then_on(telemetry):
    act = effectspan.tool(lambda step: step(), name="act")
    with effectspan.run("job", watch="."):
        for step in (edit, nothing, nothing, edit_from_c):
            act(step)
    assert [verdict for _, verdict in telemetry.verdicts("tool")] == ["changed", "no_change", "no_change", "changed"]


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"write_tools": ["act"]}, "changed"),
        ({"tool": {"effects": "required"}}, "changed"),
        ({"tool": {"effects": "forbidden"}}, "forbidden_effect"),
        ({"forbid": "notes.txt"}, "forbidden_effect"),
    ],
)
def test_a_call_that_can_be_flagged_is_always_scanned(after_idle_calls, options, verdict):
    assert after_idle_calls(lambda: libc.chmod(b"notes.txt", 0o755), **options)[:2] == (verdict, 2)


def test_a_folder_that_has_only_just_changed_is_not_trusted(after_idle_calls, monkeypatch):
    monkeypatch.setattr(state, "_COARSEST_CLOCK_NS", 10**15)
    assert after_idle_calls(nothing)[:2] == ("no_change", 2)


def test_without_counts_only_a_read_tool_is_never_scanned(after_idle_calls, no_counts):
    assert after_idle_calls(nothing, read_tools=["act"])[:2] == ("no_change", 0)
    assert after_idle_calls(nothing)[:2] == ("no_change", 1)
    assert after_idle_calls(edit_from_c) == ("unknown", 1, "changed")
