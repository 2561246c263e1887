"""Functions, checks and observers that users write."""

import threading
from functools import partial

import pytest

import effectspan
from effectspan.checks.call import Call
from effectspan.model.errors import InputError
from tests.support.acting import act, effects
from tests.support.leaks import SECRET, Outlets


@pytest.fixture
def orders():
    return {}


def ship(orders):
    return partial(orders.update, a="shipped")


def test_a_function_that_went_from_false_to_true_is_one_effect(orders):
    def shipped():
        return orders["a"] == "shipped"

    run = act(ship(orders), expect=shipped)
    assert (run.verdict, effects(run)) == ("verified", [("check:shipped", "modified")])
    assert (run.facts["expectation"], run.facts["effect.kinds"]) == ("required", ("custom",))
    assert act(ship(orders), expect=shipped).verdict == "zero_effect"


def test_it_adds_no_effect_to_one_that_is_counted(work):
    path = work / "out" / "new.md"
    run = act(lambda: path.write_text("a"), watch="out", expect=lambda: path.read_text() == "a")
    assert (run.verdict, run.facts["effect.count"]) == ("verified", 1)
    assert (
        act(lambda: path.write_text("b"), watch="out", expect=lambda: path.read_text() == "a").verdict == "contradicted"
    )


def test_async_functions_and_crashed_runs(orders):
    async def shipped():
        return "a" in orders

    assert act(list, expect=shipped).verdict == "zero_effect"
    assert act(ship(orders), expect=shipped, crash=True).verdict == "incomplete"


@pytest.mark.usefixtures("guarded")
def test_a_function_that_gives_no_answer_is_unknown(orders):
    def down_at_first():
        if not orders:
            raise ConnectionError
        return True

    release = threading.Event()
    for check in (down_at_first, lambda: None, lambda: 1 / 0, lambda: (yield), Call(release.wait, timeout=0.05)):
        assert act(ship(orders), expect=check).verdict == "unknown"
    release.set()


@pytest.mark.usefixtures("guarded")
def test_neither_its_arguments_nor_its_messages_leave(telemetry, caplog, monkeypatch, tmp_path):
    def fail(error):
        raise error

    outlets = Outlets(telemetry, caplog, monkeypatch, tmp_path)
    run = act(list, expect=[partial(fail, AssertionError(SECRET)), partial(fail, ValueError(SECRET))])
    assert [(each.name, each.status, each.values) for each in run.checks] == [
        ("fail", "failed", SECRET),
        ("fail", "unknown", ""),
    ]
    outlets.assert_no_secret()


def test_from_toml(work, monkeypatch):
    (work / "own_checks.py").write_text("import os\ndef flagged(): return os.path.exists('flag')")
    (work / "effectspan.toml").write_text('expect = [{ call = "own_checks:flagged", name = "flag" }]')
    monkeypatch.syspath_prepend(work)
    assert [act(body).verdict for body in (list, (work / "flag").touch)] == ["zero_effect", "verified"]


@pytest.mark.parametrize(
    ("check", "cause"), [(lambda run: True, "no arguments"), (effectspan.File, r"write File\(...\)"), (3, "not int")]
)
def test_what_is_no_check_is_refused(check, cause):
    with pytest.raises(InputError, match=cause):
        effectspan.run("job", expect=[check])


def test_a_subclass_of_check(orders):
    class Shipped(effectspan.Check):
        name = "a new order"

        def before(self, cwd):
            return set(orders)

        def after(self, before, aftermath):
            new = [effectspan.Effect("db", f"shop://orders/{key}") for key in orders.keys() - before]
            return self.passed(effects=new) if new else self.failed("no new order")

    run = act(ship(orders), expect=Shipped())
    assert (run.verdict, run.facts["check.names"], run.facts["effect.kinds"]) == ("verified", ("a new order",), ("db",))
    assert act(ship(orders), expect=Shipped()).verdict == "zero_effect"
    del Shipped.name
    with pytest.raises(InputError, match="Shipped needs a name"):
        effectspan.run("job", expect=Shipped())


@pytest.mark.usefixtures("guarded")
def test_an_observer_with_plain_strings(orders):
    class Orders:
        scope, prefix = "shop://orders", "shop://orders/"

        def snapshot(self):
            return set(orders)

        def effects_since(self, snapshot):
            return [
                effectspan.Effect("order", self.prefix and self.prefix + key, "created")
                for key in orders.keys() - snapshot
            ]

    run = act(ship(orders), observers=[Orders()])
    assert (run.verdict, run.facts["effect.kinds"]) == ("changed", ("custom",))
    assert act(ship(orders), observers=[Orders()]).verdict == "zero_effect"
    Orders.prefix = None
    assert act(partial(orders.update, b="new"), observers=[Orders()]).verdict == "unknown"
