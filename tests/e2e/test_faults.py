"""What goes wrong around us gives no wrong verdict, does the agent no harm, and loses no stored run."""

import errno
import gc
import importlib
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import psutil
import pytest

import effectspan
from effectspan import checks
from effectspan.observers import libraries
from effectspan.observers.files import reader
from effectspan.store.folder import Store
from tests.support.commands import EFFECTSPAN, run_agent, sh
from tests.support.telemetry import facts

pytestmark = pytest.mark.usefixtures("work")


def stored_runs():
    return [each for each in (facts(span.attributes) for span in Store.default().spans()) if each.get("level") == "run"]


@pytest.mark.parametrize(
    ("ending", "status", "verdict"),
    [
        ("os._exit(0)", 0, "unknown"),
        ("os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL, "unknown"),
        ("os.kill(os.getpid(), signal.SIGTERM)", -signal.SIGTERM, "unknown"),
        ("raise KeyboardInterrupt", -signal.SIGINT, "incomplete"),
        ("(os.wait() if os.fork() else sys.exit(0))", 0, "changed"),
    ],
)
def test_however_the_process_ends_there_is_one_stored_run(monkeypatch, tmp_path, ending, status, verdict):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    script = f"import effectspan, os, signal, sys\nwith effectspan.run('job', watch='.'):\n open('a', 'w')\n {ending}"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60).returncode == status
    (run,) = stored_runs()
    assert run["verdict"] == verdict
    assert ("interrupted" in run["explanation"]) == (verdict == "unknown")


def test_a_forked_child_that_outlives_its_parent_does_not_hide_the_interruption(monkeypatch, tmp_path):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    body = "os.fork() or (print(flush=True), os.read(0, 1)); os._exit(0)"
    script = f"import effectspan, os\nwith effectspan.run('job'): {body}"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        parent.wait(60)
        assert [run["verdict"] for run in stored_runs()] == ["unknown"]


def test_a_full_disk_costs_only_the_run_that_did_not_fit():
    run_agent("true", "--name", "before")
    blocks = Store.default().files()[0].stat().st_size // 512 + 1
    # The kernel refuses the write partway, as it does when the disk fills.
    limited = f"trap '' XFSZ; ulimit -f {blocks}; exec {' '.join(EFFECTSPAN)} run -- sh -c 'echo x > a'"
    done = subprocess.run(["sh", "-c", limited], capture_output=True, text=True)
    assert (done.returncode, "writing to the store" in done.stderr, Path("a").exists()) == (0, True, True)
    run_agent("true", "--name", "after")
    assert [run["name"] for run in stored_runs()] == ["before", "after"]


def test_a_read_only_store(guarded, monkeypatch, tmp_path, caplog):
    def refuse(*args, **kwargs):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    monkeypatch.setattr(Path, "mkdir", refuse)  # Permissions don't stop root, as which tests may run.
    for _ in range(2):
        with effectspan.run("job", watch=".") as run:
            sh("echo x >> a")
        assert run.verdict == "changed"
    assert caplog.text.count("Read-only file system") == 1


def test_a_file_that_vanishes_in_the_middle_of_a_scan(monkeypatch):
    digests = reader.digests

    def vanishing(requests):
        Path("temporary").unlink(missing_ok=True)
        return digests(requests)

    monkeypatch.setattr(reader, "digests", vanishing)
    Path("temporary").write_text("before")
    with effectspan.run("job", watch=".") as run:
        Path("temporary").write_text("during")
    assert run.verdict == "zero_effect"


@pytest.mark.parametrize("name", libraries.INSTALLERS)
def test_an_observer_that_cannot_be_installed_makes_a_zero_unknown(guarded, monkeypatch, name):
    pytest.importorskip(name)
    libraries.uninstall()
    monkeypatch.setattr(f"effectspan.{libraries.INSTALLERS[name].replace(':', '.')}", lambda patches: 1 / 0)
    try:
        with effectspan.run("job") as run:
            assert effectspan.tool(lambda: 42)() == 42
    finally:
        libraries.uninstall()
    assert run.verdict == "unknown"


@pytest.mark.parametrize(
    "place",
    [
        "observers.files.net_change.compare",
        "observers.files.net_change.observe",
        "observers.files.state.with_contents",
        "observers.git.watch.Repositories.new_commits",
        "observers.watched.survey",
        "observers.commands.children.Receipt.begin",
        "claims.reader.read_claim",
        "checks.statements.weigh",
        "telemetry.signals.emit",
        "telemetry.providers.tracer_of",
    ],
)
@pytest.mark.parametrize("scope", [{}, {"watch": "."}], ids=["no scope", "a folder"])
def test_an_exception_in_any_part_never_reaches_the_agent_or_pages(guarded, monkeypatch, telemetry, place, scope):
    @effectspan.tool
    def work():
        Path("report.md").write_text("Total")
        return sh("cat report.md")

    sh("git init -q")
    monkeypatch.setattr(f"effectspan.{place}", lambda *args, **kwargs: 1 / 0)
    with effectspan.run("job", **scope) as run:
        assert work() == "Total"
        run.claim(message="I wrote `report.md`.")
    assert run.verdict in ("changed", "unknown")


@pytest.mark.parametrize("kind", checks.KINDS)
@pytest.mark.parametrize("method", ["before", "after"])
def test_an_exception_in_any_check_is_an_unknown_check(guarded, kind, method):
    real = getattr(importlib.import_module(f"effectspan.checks.{kind}"), checks.KINDS[kind])
    methods = {"__init__": lambda self: None, "name": kind, "covers": lambda self, effect: False}
    methods["patience"] = lambda self, seen: 0
    broken = type("Broken", (real,), methods | {"before": lambda *_: None, method: lambda *_: 1 / 0})
    with effectspan.run("job", watch=".", expect=broken()) as run:
        sh("echo x > a")
    assert (run.verdict, [check.status for check in run.checks]) == ("unknown", ["unknown"])


@pytest.mark.parametrize("scope", [{}, {"watch": "out", "expect": "out/a"}], ids=["no scope", "a folder"])
def test_many_runs_leave_nothing_behind(scope):
    write = effectspan.tool(lambda text: Path("out/a").write_text(text), name="write")

    def after(runs):
        for number in range(runs):
            with effectspan.run("job", **scope):
                write(str(number))
        gc.collect()
        return threading.active_count(), psutil.Process().num_fds(), tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before, later = after(300), after(400)  # The first fill what is bounded, such as the latest calls.
    finally:
        tracemalloc.stop()
    assert later[:2] <= before[:2]
    assert later[2] - before[2] < 40 * 400, "bytes kept for each run"
