"""Reports a pytest run's counts to the folder that the environment names. Without one it does nothing.

It runs on the tested project's Python, so it keeps to what 3.6 has.
"""

import json
import os
import uuid
from contextlib import suppress
from typing import Any

import pytest

_FOLDER = "EFFECTSPAN_PYTEST_REPORTS"
_ONLY_ASKS = ("help", "version", "collectonly", "markers", "showfixtures", "show_fixtures_per_test", "cacheshow")
_PRECEDENCE = (None, "skipped", "passed", "failed")
_INTERRUPTED, _INTERNAL_ERROR = 2, 3


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    """This comes before any conftest.py, which may exit."""
    # Taking the variable keeps xdist's workers, and any pytest that a test starts, from reporting too.
    folder = os.environ.pop(_FOLDER, None)
    if folder:
        early_config.add_cleanup(lambda: os.environ.update({_FOLDER: folder}))
        early_config.pluginmanager.register(_Reporter(os.path.join(folder, uuid.uuid4().hex + ".json")))


class _Reporter:
    def __init__(self, path: str) -> None:
        self._path = path
        self._numbers = {"passed": 0, "failed": 0, "skipped": 0}
        self._running: Any = {}
        self._uncollected = 0
        self._interrupted = False
        self._save()

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        if any(getattr(config.option, name, None) for name in _ONLY_ASKS):
            with suppress(OSError):
                os.remove(self._path)
            self._path = ""

    def pytest_collectreport(self, report: Any) -> None:
        if report.outcome in ("failed", "skipped"):
            self._uncollected += 1
            self._count(report.outcome)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        """A test has several reports: set-up, call, any subtests, and teardown."""
        test = (report.nodeid, id(getattr(report, "node", None)))
        outcome = self._running.pop(test, None)
        if report.outcome in _PRECEDENCE and (report.when == "call" or report.outcome != "passed"):
            outcome = max(outcome, report.outcome, key=_PRECEDENCE.index)
        if report.when in ("setup", "call"):
            self._running[test] = outcome
        elif outcome:
            self._count(outcome)

    def pytest_keyboard_interrupt(self) -> None:
        """Also called for `pytest.exit`, whatever its status."""
        self._interrupted = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        self._numbers["failed"] += list(self._running.values()).count("failed")
        complete = not self._interrupted and exitstatus not in (_INTERRUPTED, _INTERNAL_ERROR)
        self._save(collected=session.testscollected + self._uncollected, complete=complete)

    def _count(self, outcome: str) -> None:
        self._numbers[outcome] += 1
        if outcome == "failed" and self._numbers[outcome] == 1:
            self._save()  # The process may not live to finish.

    def _save(self, **facts: Any) -> None:
        # Not `open`, which tests often replace.
        with suppress(Exception):
            record = json.dumps(dict(self._numbers, runner="pytest", **facts)).encode()
            descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
            try:
                os.write(descriptor, record)
            finally:
                os.close(descriptor)
