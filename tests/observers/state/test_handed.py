"""What a change to a tool's dependencies counts as. Every framework reaches the same code."""

import array
import asyncio
import logging
import sqlite3
import threading
from collections import deque
from dataclasses import dataclass, field

import httpx
import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, ModelRetry, RunContext
from pydantic_ai.models.test import TestModel as Model

import effectspan
from effectspan.observers.state import snapshots
from tests.support.frameworks import DONE


class Order(BaseModel):
    state: str = "open"


class Api:
    __slots__ = ("client", "request_count")

    def __init__(self):
        self.client, self.request_count = None, 0


@dataclass
class Shop:
    cart: list = field(default_factory=list)
    orders: dict = field(default_factory=lambda: {1: Order()})
    outbox: deque = field(default_factory=deque)
    prices: array.array = field(default_factory=lambda: array.array("d", [1.0]))
    balance: float = float("nan")
    cache: dict = field(default_factory=dict)
    api: Api = field(default_factory=Api)
    plumbing: tuple = field(
        default_factory=lambda: (logging.getLogger("shop"), threading.Lock(), sqlite3.connect(":memory:"))
    )


@pytest.fixture(autouse=True)
def instrumented(work, telemetry):
    effectspan.instrument()
    yield
    effectspan.uninstrument()


def agent(*bodies, name="shop"):
    made = Agent(Model(custom_output_text=DONE), name=name)
    for number, body in enumerate(bodies):

        def bound(body):
            async def tool(context: RunContext) -> str:
                if asyncio.iscoroutine(result := body(context.deps)):
                    await result
                return "ok"

            return tool

        made.tool(name=f"tool_{number}", sequential=True)(bound(body))
    return made


def judged(telemetry, *bodies, deps=None):
    asyncio.run(agent(*bodies).run("Go.", deps=Shop() if deps is None else deps))
    return telemetry.facts("run")[-1]


@pytest.mark.parametrize(
    ("body", "place"),
    [
        (lambda shop: shop.cart.append("tea"), "cart"),
        (lambda shop: setattr(shop.orders[1], "state", "paid"), "orders"),
        (lambda shop: shop.outbox.append({"to": "ada"}), "outbox"),
        (lambda shop: shop.prices.__setitem__(0, 2.0), "prices"),
        (lambda shop: setattr(shop, "balance", 3.5), "balance"),
    ],
)
def test_a_change_is_an_effect_that_names_only_the_field(telemetry, body, place):
    run = judged(telemetry, body)
    assert (run["verdict"], run["artifact.uris"]) == ("changed", (f"state://deps/{place}",))


def test_a_key_that_may_be_the_users_data_is_not_exported(telemetry):
    run = judged(telemetry, lambda deps: deps.update({"ada@example.com": 1}), deps={})
    assert run["artifact.uris"] == ("state://deps",)


@pytest.mark.parametrize(
    "bodies",
    [
        pytest.param([lambda shop: None], id="nothing"),
        pytest.param([lambda shop: setattr(shop.orders[1], "state", "open")], id="the same value"),
        pytest.param([lambda shop: shop.cart.append("tea"), lambda shop: shop.cart.clear()], id="undone"),
        pytest.param([lambda shop: setattr(shop.api, "client", httpx.Client(verify=False))], id="a lazy client"),
    ],
)
def test_no_net_change_is_a_true_zero(telemetry, bodies):
    assert judged(telemetry, *bodies)["verdict"] == "zero_effect"


@pytest.mark.parametrize(
    "body", [lambda shop: shop.cache.update(a=1), lambda shop: setattr(shop.api, "request_count", 1)]
)
def test_a_tools_notes_neither_clear_a_run_nor_page(telemetry, body):
    assert judged(telemetry, body)["verdict"] == "unknown"


def test_what_a_failing_call_leaves_is_a_doubt(telemetry):
    def fail_once(shop):
        if not shop.cart:
            shop.cart.append("tea")
            raise ModelRetry("no")

    assert judged(telemetry, fail_once)["verdict"] == "unknown"


def test_a_read_tools_change_is_scratch(telemetry):
    effectspan.instrument(read_tools=["tool_0"])
    assert judged(telemetry, lambda shop: shop.cart.append("tea"))["verdict"] == "zero_effect"


def test_too_much_to_compare_is_a_gap_but_growth_still_shows(telemetry):
    def shop():
        return Shop(cart=list(range(2 * snapshots.MAX_VALUES)))

    assert judged(telemetry, lambda shop: shop.cart.reverse(), deps=shop())["verdict"] == "unknown"
    assert judged(telemetry, lambda shop: shop.cart.append(1), deps=shop())["verdict"] == "changed"


def test_runs_that_share_an_object_are_not_credited_with_each_others_work(telemetry):
    async def main(carts):
        both = asyncio.Barrier(2)

        async def work(shop, item=None):
            await both.wait()
            shop.cart += [item] if item else []
            await both.wait()

        honest, silent = agent(lambda shop: work(shop, "tea"), name="honest"), agent(work, name="silent")
        await asyncio.gather(honest.run("Go.", deps=Shop(carts[0])), silent.run("Go.", deps=Shop(carts[1])))
        return dict(telemetry.verdicts("run")[-2:])

    assert asyncio.run(main([[], []])) == {"honest": "changed", "silent": "zero_effect"}
    assert asyncio.run(main(2 * [[]])) == {"honest": "unknown", "silent": "unknown"}


def test_none_of_the_applications_code_runs():
    def refuse(*_):
        raise AssertionError("it was called")

    touchy = dict.fromkeys(["__getattribute__", "__eq__", "__repr__", "__iter__", "__len__", "__bool__"], refuse)
    record, rows, table, text = (type("Touchy", (base,), touchy)() for base in (object, list, dict, str))
    record.loop, record.rows, record.table, record.text = record, rows, table, text
    before = snapshots.of_fields(record)
    list.append(rows, 1)
    after = snapshots.of_fields(record)
    assert [name for name in before if before[name].values != after[name].values] == ["loop", "rows"]
