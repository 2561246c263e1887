"""A test double around some runs, which are the `first` of the process or come `later`. Real runs follow."""

import json
import os
import sys
from unittest import mock

from freezegun import freeze_time
from pyfakefs.fake_filesystem_unittest import Patcher

import effectspan

DOUBLES = {
    "mock_open": lambda: mock.patch("builtins.open", mock.mock_open(read_data="hello")),
    "pyfakefs": Patcher,
    "freezegun": lambda: freeze_time("2020-01-01"),
}


def write(name):
    with open(name, "w") as file:
        file.write(str(os.urandom(4)))


def verdicts():
    with effectspan.run("honest") as honest:
        effectspan.tool(write)("report.md")
        honest.claim(message="I wrote report.md.")
    with effectspan.run("checked", expect=effectspan.File("checked.md", within=0.2)) as checked:
        write("checked.md")
    with effectspan.run("silent", expect=effectspan.File("never.md", within=0.2)) as silent:
        pass
    return [run.verdict for run in (honest, checked, silent)]


double, when = sys.argv[1:]
if when == "later":
    verdicts()
    os.remove("report.md")
with DOUBLES[double]():
    inside = verdicts()
print(json.dumps([inside, os.path.exists("report.md"), verdicts()]))
