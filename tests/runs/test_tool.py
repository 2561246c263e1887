import asyncio
import copy
import functools
import gc
import inspect
import pickle
import typing
import weakref
from pathlib import Path

import pytest

import effectspan
from effectspan.runs.recorder import current_recorder

pytestmark = pytest.mark.usefixtures("work")


def save(name):
    Path(name).write_text("x")


def plain(path: "Path", *, mode: int = 1) -> str:
    """Writes."""


async def coroutine(path: "Path", *, mode: int = 1) -> str:
    """Writes."""


def generator(path: "Path", *, mode: int = 1):
    """Writes."""
    yield


async def async_generator(path: "Path", *, mode: int = 1):
    """Writes."""
    yield


@effectspan.tool
def importable():
    pass


@pytest.mark.parametrize("function", [plain, coroutine, generator, async_generator])
def test_frameworks_see_the_same_function(function):
    wrapped = effectspan.tool(effects="required")(function)
    for look in (
        inspect.signature,
        inspect.getdoc,
        inspect.isfunction,
        inspect.iscoroutinefunction,
        inspect.isgeneratorfunction,
        inspect.isasyncgenfunction,
        typing.get_type_hints,
        lambda f: (f.__name__, f.__qualname__, f.__module__),
    ):
        assert look(wrapped) == look(function)


def test_a_tool_can_be_pickled_and_copied():
    assert pickle.loads(pickle.dumps(importable)) is copy.deepcopy(importable) is importable


@pytest.mark.parametrize(
    ("effects", "writes", "verdict"),
    [
        (None, True, "changed"),
        (None, False, "no_change"),
        ("required", False, "zero_effect"),
        ("forbidden", True, "forbidden_effect"),
    ],
)
def test_a_call_is_judged_without_any_run(telemetry, effects, writes, verdict):
    assert effectspan.tool(lambda: (writes and save("a")) or "ok", name="t", effects=effects)() == "ok"
    assert telemetry.verdicts("tool") == [("t", verdict)]


def test_write_tools_are_required_to_have_an_effect(telemetry):
    with effectspan.run("job", write_tools="save_*"):
        effectspan.tool(lambda: "ok", name="save_report")()
    assert telemetry.verdicts("tool") == [("save_report", "zero_effect")]


def test_methods_of_every_kind(telemetry):
    class Tools:
        @effectspan.tool
        def method(self, name):
            save(name)

        @effectspan.tool
        @classmethod
        def of_class(cls, name):
            save(name)

        @staticmethod
        @effectspan.tool
        def static(name):
            save(name)

        async def __call__(self, name):
            await asyncio.sleep(0)
            save(name)

    Tools().method("a"), Tools.of_class("b"), Tools().static("c"), asyncio.run(effectspan.tool(Tools())("d"))
    assert telemetry.verdicts("tool") == [(name, "changed") for name in ("method", "of_class", "static", "Tools")]


def test_a_failing_call_keeps_its_exception_and_its_effects(telemetry):
    @effectspan.tool
    def half():
        save("a")
        raise StopIteration

    with pytest.raises(StopIteration):
        half()
    assert telemetry.verdicts("tool") == [("half", "incomplete")]
    assert telemetry.spans()[0].attributes["error.type"] == "StopIteration"


def test_a_generator_stays_lazy_and_its_consumer_gets_no_credit(telemetry):
    @effectspan.tool
    def echo():
        try:
            save((yield "ready"))
            yield
        except KeyError:
            return "caught"

    steps = echo()
    assert next(steps) == "ready"
    save("by the consumer")
    steps.send("by the tool")
    assert telemetry.spans() == []
    with pytest.raises(StopIteration, match="caught"):
        steps.throw(KeyError())
    (call,) = telemetry.facts("tool")
    assert (call["finish_reason"], call["effect.count"]) == ("success", 1)


def test_an_async_generator_is_relayed_whole(telemetry):
    @effectspan.tool
    async def echo():
        try:
            try:
                save((yield "ready"))
                yield
            except KeyError:
                yield "caught"
        finally:
            await asyncio.sleep(0)
            save("on closing")

    async def main():
        steps = echo()
        assert await anext(steps) == "ready"
        save("by the consumer")
        await steps.asend("by the tool")
        assert await steps.athrow(KeyError()) == "caught"
        await steps.aclose()

    asyncio.run(main())
    (call,) = telemetry.facts("tool")
    assert (call["finish_reason"], call["effect.count"]) == ("cancelled", 2)


def test_work_hidden_under_a_plain_decorator_is_still_seen(telemetry):
    def hidden(function):
        return effectspan.tool(functools.wraps(function)(lambda: function()), effects="required")

    async def later():
        save("a")

    def lazily():
        yield save("b")

    with effectspan.run("job") as run:
        asyncio.run(hidden(later)())
        list(hidden(lazily)())
    assert telemetry.verdicts("tool") == [("later", "changed"), ("lazily", "unknown")]
    assert run.attributes["gen_ai.work.effect.count"] == 2


def test_wrapping_a_frameworks_tool_object_is_refused():
    with pytest.raises(ValueError, match="below other tool decorators"):
        effectspan.tool(object())


def test_a_finished_call_is_freed_without_the_garbage_collector():
    calls = []
    look = effectspan.tool(lambda: calls.append(weakref.ref(current_recorder())), name="look")
    gc.disable()
    try:
        with effectspan.run("job"):
            look()
            assert calls[0]() is None
    finally:
        gc.enable()


def test_a_lazy_argument_is_not_made_to_load(work):
    loads = []

    class Lazy:
        @property
        def __class__(self):
            loads.append(1)
            return dict

    @effectspan.tool
    def save(user):
        with open("report.md", "w") as file:
            file.write("Total")

    with effectspan.run("job") as run:
        save(Lazy())
    assert (run.verdict, loads) == ("changed", [])
