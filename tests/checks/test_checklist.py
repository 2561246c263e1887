import threading

import pytest

import effectspan
from effectspan.checks.base import Check

pytestmark = pytest.mark.usefixtures("work", "guarded")


class Scripted(Check):
    name = "the row"
    timeout = 0.2

    def __init__(self, before=lambda: None, after=None):
        self._before, self._after = before, after or self.passed

    def before(self, cwd):
        return self._before()

    def after(self, before, aftermath):
        return self._after()


def crash():
    raise ConnectionError("postgres://user:secret@db")


@pytest.mark.parametrize(
    "check",
    [
        Scripted(before=crash),
        Scripted(after=crash),
        Scripted(after=lambda: threading.Event().wait(2)),
        Scripted(after=lambda: True),
    ],
    ids=["raises before", "raises after", "hangs", "returns nonsense"],
)
def test_a_check_that_has_not_answered_is_unknown_and_so_is_the_zero(check, caplog):
    with effectspan.run("job", expect=check) as run:
        pass
    assert (run.verdict, run.attributes["gen_ai.work.check.unknown_count"]) == ("unknown", 1)
    assert "secret" not in str(run.attributes) + caplog.text
