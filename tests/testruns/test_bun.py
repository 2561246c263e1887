"""The samples are what bun 1.5.0 prints."""

import pytest

from effectspan.testruns.commands import assess, known_runner
from tests.support.testruns import numbers, read

START = "bun test v1.5.0 (9749a871a)\n\na.test.js:\n"
GREEN = START + "(pass) a [0.08ms]\n\n 1 pass\n 1 skip\n 1 todo\n 0 fail\nRan 3 tests across 1 file. [43.00ms]\n"


def test_bun_test_is_the_runner_and_bun_run_test_is_a_script():
    assert (known_runner("bun test src"), known_runner("bun run test")) == ("bun", "bun test")


def test_a_green_run():
    assert numbers(read(GREEN)) == (1, 0, 2)
    assert assess("bun test", read(GREEN), 0)[0] == "passed"


@pytest.mark.parametrize(
    ("output", "problem"),
    [
        ("(fail) d [38.52ms]\n\n 1 pass\n 1 fail\nRan 2 tests across 1 file. [253.00ms]\n", "1 failed"),
        ("(fail) a [0.51ms]\nRan 1 test across 1 file. [82.00ms]\nBailed out after 1 failure\n", "1 failed"),
        (" 0 pass\n 1 fail\n 1 error\nRan 1 test across 1 file. [66.00ms]\n", "1 failed"),
        (" 0 pass\n 0 fail\nRan 0 tests across 1 file. [69.00ms]\n", "no test ran"),
        ('error: regex "zz" matched 0 tests. Searched 1 file (skipping 1 test) [85.00ms]\n', "no test ran"),
        ("(pass) a [0.08ms]\n", "it ended with no finish record"),
    ],
)
def test_a_run_that_is_not_green(output, problem):
    assert read(START + output).problem == problem


def test_a_summary_that_tail_cut_is_no_alarm():
    last_lines = "".join(GREEN.splitlines(keepends=True)[-2:])
    assert assess("bun test 2>&1 | tail -2", read(last_lines), 0)[0] == "unknown"
