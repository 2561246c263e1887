import os

import pytest

from effectspan.testruns.probe import probe
from tests.support.testruns import XDIST, numbers, put_runners_on_path, read, require, watch, write

pytestmark = pytest.mark.slow

EVERY_OUTCOME = """import pytest
@pytest.fixture
def broken(): raise OSError
def test_passes(): pass
def test_fails(): assert 0
def test_errs(broken): pass
def test_skips(): pytest.skip()
@pytest.mark.xfail
def test_expected(): assert 0
def test_left_out(): pass
"""


@pytest.fixture(autouse=True)
def project(work, monkeypatch):
    put_runners_on_path(monkeypatch)
    write({"test_a.py": "def test_a(): pass"})


@pytest.mark.parametrize("options", ["", "-qq", "-v --color=yes -p no:cacheprovider -W error", "-n 2"])
def test_the_plugin_and_the_output_agree(options, monkeypatch):
    if "-n" in options.split():
        require(XDIST.exists(), "pytest-xdist")
        monkeypatch.setenv("PYTHONPATH", str(XDIST))
    write({"test_a.py": EVERY_OUTCOME})
    _, counts, done = watch(f"pytest -k 'not left_out' {options}")
    assert (counts.first_hand, counts.complete, counts.collected) == (True, True, 5)
    assert numbers(counts) == numbers(read(done.stdout)) == (1, 2, 2)
    assert read(done.stdout).complete


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": "import sys; sys.exit(0)"},
        {"test_b.py": "import pytest\ndef test_b(): pytest.exit('enough', returncode=0)"},
    ],
)
def test_an_early_exit_is_seen_with_no_output(files):
    write(files)
    status, counts, done = watch("pytest > /dev/null 2>&1")
    assert (done.returncode, status, counts.complete) == (0, "failed", False)


def test_a_pytest_that_a_test_starts_is_not_counted():
    inner = "assert subprocess.run(['pytest', 'inner.py']).returncode == 1"
    write({"inner.py": "def test_no(): assert 0", "test_a.py": f"import subprocess\ndef test_a(): {inner}"})
    status, counts, done = watch("pytest -s")
    assert (status, numbers(counts), numbers(read(done.stdout))) == ("passed", (1, 0, 0), (1, 0, 0))


def test_runs_are_summed_and_a_question_is_no_run():
    assert watch("pytest --co -q > /dev/null; pytest -q; pytest -q")[1].summary == "2 passed"


def test_a_command_that_drops_the_plugin_still_runs_and_is_read():
    write({"bad.py": "def test_no(): assert 0"})
    status, counts, _ = watch("PYTHONPATH=. pytest")
    assert (status, counts.first_hand) == ("passed", False)
    assert watch("pytest; PYTHONPATH=. pytest bad.py | cat")[0] == "failed"


def test_a_run_is_not_broken_by_losing_the_folder():
    with probe("pytest") as probes:
        folder = probes.environment["EFFECTSPAN_PYTEST_REPORTS"]
    assert not os.path.exists(folder)
    write({"conftest.py": "import os, shutil, effectspan_probe as p; shutil.rmtree(os.path.dirname(p.__file__))"})
    assert watch("pytest")[0] == "passed"


def test_other_commands_get_no_variables():
    with probe("pip freeze") as probes:
        assert probes.environment == {}
    assert probes.counts() is None
