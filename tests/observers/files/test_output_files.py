"""The file that the process's output goes to only records the run, under any of its names."""

import os

import pytest

from effectspan.observers.files import noise


@pytest.mark.parametrize(
    ("rearrange", "name"),
    [
        (lambda: None, "out.txt"),
        (lambda: os.rename("out.txt", "moved"), "moved"),
        (lambda: os.link("out.txt", "latest"), "latest"),
        (lambda: (os.link("out.txt", "latest"), os.remove("out.txt")), "latest"),
    ],
)
def test_it_is_known_by_identity_and_not_by_name(work, rearrange, name):
    (work / "out" / name).touch()
    saved = os.dup(1)
    with open("out.txt", "w") as file:
        os.dup2(file.fileno(), 1)
    try:
        rearrange()
        records = noise.Records()
    finally:
        os.dup2(saved, 1)
        os.close(saved)
    assert (str(work / name) in records, str(work / "out" / name) in records) == (True, False)
