import os
import signal
import time

import pytest

from effectspan import faults
from effectspan.checks import readback
from effectspan.observers.files.state import CLOCK_TICK_NS
from effectspan.runtime import runtime
from effectspan.settings import settings
from tests.support.telemetry import Telemetry


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path_factory):
    """No test reads the developer's settings, exports anywhere, or has a fault of ours hidden from it."""
    for name in list(os.environ):
        if name.startswith(("OTEL_", "EFFECTSPAN_", "GIT_", "TRACEPARENT", "TRACESTATE", "MAKE", "MFLAGS")):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "agent")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "agent@example.com")
    monkeypatch.setattr(faults, "reraise", True)
    monkeypatch.setattr(readback, "LAG", 0)  # Otherwise each test of a wrong value would wait.


@pytest.fixture
def guarded(monkeypatch):
    """Faults are swallowed and logged, as they are in production."""
    monkeypatch.setattr(faults, "reraise", False)


@pytest.fixture
def work(tmp_path, monkeypatch):
    """The working directory: notes.txt and out/old.md."""
    folder = tmp_path / "work"
    (folder / "out").mkdir(parents=True)
    (folder / "notes.txt").write_text("alpha\n")
    (folder / "out" / "old.md").write_text("old\n")
    monkeypatch.chdir(folder)
    time.sleep(CLOCK_TICK_NS / 1e9)  # Files any newer could have been written by the test's first run.
    return folder


@pytest.fixture(autouse=True)
def fresh_runtime():
    """What one test set up, or passed to `instrument()`, is gone for the next."""
    yield
    runtime.reset()


@pytest.fixture
def telemetry():
    """A real SDK that keeps what is exported."""
    recorded = Telemetry()
    settings.tracer_provider = recorded.provider
    yield recorded
    recorded.print_gaps()
    recorded.assert_names_are_registered()


def pytest_configure():
    """Under `nohup` or `&` these signals are ignored, which children would inherit. A handler is not inherited."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
