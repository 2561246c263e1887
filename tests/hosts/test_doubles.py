"""What users do to the code that we wrap: fake its files, freeze its clock, and ship it to another process."""

import subprocess
import sys

import cloudpickle
import pytest

import effectspan
from tests.support.hosts import output_of

REAL = ["changed", "verified", "zero_effect"]


@pytest.mark.slow
@pytest.mark.parametrize("when", ["first", "later"])
@pytest.mark.parametrize(
    ("double", "inside"),
    [("mock_open", ["unknown", "zero_effect", "zero_effect"]), ("pyfakefs", ["unknown"] * 3), ("freezegun", REAL)],
)
def test_a_double_neither_raises_nor_hangs_nor_spoils_later_runs(double, inside, when, services, monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_STORE", "../store")
    assert output_of("doubles", double, when) == [inside, double == "freezegun", REAL]


@pytest.mark.slow
def test_a_decorated_run_that_has_been_called_can_be_shipped_by_value(work):
    opener = open

    @effectspan.tool
    def save(text, later=None):
        with opener("out/a.md", "w") as first, later("out/b.md", "w") as second:
            return first.write(text) + second.write(text)

    @effectspan.run("job", expect=effectspan.File("out/a.md", contains="Total"), strict=True)
    def job(text, later):
        return save(text, later)

    assert job("Total: 3", open) == 16
    program = "import pickle, sys; job, later = pickle.load(sys.stdin.buffer); print(job('Total: 30', later))"
    shipped = cloudpickle.dumps((job, open))
    assert subprocess.check_output([sys.executable, "-c", program], input=shipped) == b"18\n"
