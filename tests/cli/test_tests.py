import json

from tests.support.commands import effectspan
from tests.support.testruns import write

RED = "=== 1 failed, 2 passed in 0.1s ===\n"


def test_files_and_standard_input_are_summed(work):
    write({"a.xml": "<testsuite><testcase name='a'><skipped/></testcase></testsuite>"})
    done = effectspan("tests", "--format", "json", "a.xml", "-", input=RED)
    wanted = {"passed": 2, "failed": 1, "skipped": 1, "complete": True, "green": False, "runner": "junit+pytest"}
    assert done.returncode == 0
    assert json.loads(done.stdout).items() >= wanted.items()


def test_check_makes_it_a_gate():
    red = effectspan("tests", "--check", "-", input=RED)
    assert (red.returncode, red.stdout) == (86, "pytest: 2 passed, 1 failed\nnot green: 1 failed\n")
    green = effectspan("tests", "--check", "-", input="ok  \tshop\t(cached)\n")
    assert (green.returncode, green.stdout) == (0, "go: 1 package passed (cached)\ngreen\n")


def test_unreadable_input_is_one_line(work):
    done = effectspan("tests", "absent.xml")
    assert (done.returncode, done.stdout, done.stderr) == (2, "", "effectspan: absent.xml: No such file or directory\n")
