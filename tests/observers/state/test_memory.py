"""Tools whose work is on the program's own variables."""

from collections import UserDict
from contextlib import suppress
from email.message import Message
from functools import partial

import pytest

import effectspan
from effectspan.observers.state import memory
from tests.support.steps import acted

pytestmark = pytest.mark.usefixtures("work")

ORDERS = {1: {"state": "open"}}


@pytest.fixture(autouse=True)
def open_order():
    ORDERS[1]["state"] = "open"


def cancel(number):
    if number in ORDERS:
        ORDERS[number]["state"] = "cancelled"


class Shop:
    def __init__(self):
        self.stock = 3

    def sell(self, amount):
        self.stock -= amount


def in_a_closure(amount):
    cart = []
    return lambda: cart.extend(["x"] * amount)


def rebound(amount):
    balance = 0

    def pay():
        nonlocal balance
        balance += amount

    return pay


def through_an_object(amount):
    shop = Shop()
    return lambda: shop.sell(amount)


TOOLS = {
    "a closure": in_a_closure,
    "a variable that is bound anew": rebound,
    "a helper's global": lambda number: lambda: cancel(number),
    "a partial": lambda number: partial(cancel, number),
    "a method": lambda amount: partial(Shop().sell, amount),
    "an object": through_an_object,
}


@pytest.mark.parametrize("kind", TOOLS)
def test_a_change_is_a_gap_and_no_change_is_a_zero(kind):
    assert acted(TOOLS[kind](0))["verdict"] == "zero_effect"
    assert acted(TOOLS[kind](1))["verdict"] == "unknown"


def test_the_explanation_names_the_variable_and_its_advice_settles_the_run():
    explanation = acted(partial(cancel, 1))["explanation"]
    assert "`ORDERS`" in explanation
    assert "cancelled" not in explanation
    ORDERS[1]["state"] = "open"
    assert acted(partial(cancel, 1), expect=lambda: ORDERS[1]["state"] == "cancelled")["verdict"] == "verified"


def test_a_decorated_method_has_its_own_object():
    class Till(Shop):
        sell = effectspan.tool(Shop.sell)

    with effectspan.run("job") as run:
        Till().sell(1)
    assert run.verdict == "unknown"


def test_caches_and_read_tools_raise_no_doubt():
    cache = UserDict()
    assert acted(lambda: cache.update(a=1))["verdict"] == "zero_effect"
    assert acted(partial(cancel, 1), read_tools=["act"])["verdict"] == "zero_effect"


def test_what_cannot_be_compared_is_a_gap_only_for_code_that_may_change_it():
    table, draft = dict.fromkeys(range(memory.MAX_VALUES + 1)), Message()
    assert acted(lambda: table.update({1: "x"}))["verdict"] == "unknown"
    assert acted(lambda: draft.add_header("To", "x"))["verdict"] == "unknown"
    assert acted(lambda: (table.get(1), draft.get("To")))["verdict"] == "zero_effect"


def test_after_io_only_a_plain_container_is_suspected():
    shop, cart = Shop(), []

    def failing(change):
        with suppress(OSError):
            open("missing/report.md", "w").close()
        change()

    assert acted(lambda: failing(lambda: shop.sell(1)))["verdict"] == "zero_effect"
    assert acted(lambda: failing(lambda: cart.append(1)))["verdict"] == "unknown"
