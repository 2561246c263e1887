"""Each way in which other code patches what we patch, and takes its patch off again."""

import asyncio
import builtins
import inspect
import pickle
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import pytest
import wrapt

import effectspan
from effectspan.context.patching import Patches
from effectspan.observers import libraries

ORDERS = [("ours", "theirs"), ("theirs", "ours")]


def marking(name, calls):
    def wrapper(wrapped, instance, args, kwargs):
        calls.append(name)
        return wrapped(*args, **kwargs)

    return wrapper


@pytest.fixture
def client(monkeypatch):
    module = types.ModuleType("some_library")
    exec("class Client:\n  def send(self): return 1\n  async def send_async(self): return 1", vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    return module.Client


@pytest.mark.parametrize("method", ["send", "send_async"])
@pytest.mark.parametrize("set_up", ORDERS)
@pytest.mark.parametrize("removal", ORDERS)
def test_a_wrapt_wrapper_that_is_taken_off_the_top(client, method, set_up, removal):
    patches, calls, on = Patches(), [], set()
    steps = {
        ("ours", True): lambda: patches.wrap(client, method, marking("ours", calls)),
        ("ours", False): patches.undo,
        ("theirs", True): lambda: wrapt.wrap_function_wrapper(client, method, marking("theirs", calls)),
        ("theirs", False): lambda: setattr(client, method, getattr(client, method).__wrapped__),
    }
    for who in (*set_up, *removal):
        on ^= {who}
        steps[who, who in on]()
        calls.clear()
        result = getattr(client(), method)()
        assert (asyncio.run(result) if inspect.iscoroutine(result) else result, sorted(calls)) == (1, sorted(on))
        assert all(patch.is_in_effect() for patch in patches.wrapped)
        assert inspect.iscoroutinefunction(getattr(client, method)) == (method == "send_async")


def in_a_closure(original):
    return lambda self: original(self)


def in_a_global(original):
    return eval("lambda self: real(self)", {"real": original})


def out_of_sight(original):
    kept = {"original": original}
    return lambda self: kept["original"](self)


@pytest.mark.parametrize(("rewrap", "is_found"), [(in_a_closure, True), (in_a_global, True), (out_of_sight, False)])
def test_a_call_is_seen_once_below_a_plain_wrapper_and_after_it(client, rewrap, is_found):
    patches, calls = Patches(), []
    patches.wrap(client, "send", marking("ours", calls))
    (patch,), ours = patches.wrapped, client.send
    client.send = rewrap(ours)
    assert (patch.is_in_effect(), patch.restore(), client().send(), calls) == (is_found, True, 1, ["ours"])
    client.send = ours
    assert (patch.is_in_effect(), client().send(), calls) == (True, 1, ["ours"] * 2)


def test_a_class_that_takes_the_place_of_a_patched_one_is_patched_too(client):
    patches, calls = Patches(), []
    patches.wrap(client, "send", marking("ours", calls))
    green = sys.modules["some_library"].Client = type("Client", (), {"send": lambda self: 2})
    assert not patches.wrapped[0].is_in_effect()
    assert (client().send(), green().send(), calls) == (1, 2, ["ours"] * 2)
    patches.undo()
    assert (green().send(), len(calls)) == (2, 2)


@effectspan.tool
def save():
    with open("report.md", "a") as file:
        file.write("Total: 3")


def test_a_displaced_patch_is_a_gap_and_is_back_for_the_next_run(work):
    libraries.install()
    with effectspan.run("job") as during:
        builtins.open = builtins.open.__wrapped__
    with effectspan.run("job") as after:
        save()
    assert (during.verdict, after.verdict) == ("unknown", "changed")
    assert "builtins.open was replaced" in during.attributes["gen_ai.work.observation.gaps"][0]


def test_a_mock_is_left_as_the_test_made_it(work):
    with mock.patch("builtins.open", mock.mock_open()) as fake, effectspan.run("job") as mocked:
        save()
        assert builtins.open is fake
    with effectspan.run("job") as real:
        save()
    assert (mocked.verdict, real.verdict) == ("unknown", "changed")


def test_watching_a_repository_never_calls_the_mock(work):
    subprocess.run("git init -q; echo dist > .gitignore; git add -A", shell=True, check=True)
    with mock.patch("builtins.open", mock.mock_open()) as fake, effectspan.run("job", watch=".") as run:
        pass
    assert (run.verdict, fake.call_args_list) == ("zero_effect", [])


def test_a_mock_is_no_trouble_while_a_child_is_running(work):
    libraries.uninstall()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE), mock.patch("builtins.open", mock.mock_open()):
        libraries.install()
        assert not libraries.faults


def test_the_open_from_before_our_patch_still_pickles():
    libraries.uninstall()
    held = [open, len, [].append]
    libraries.install()
    assert [each.__name__ for each in pickle.loads(pickle.dumps(held))] == ["open", "len", "append"]


def test_an_executor_gets_the_very_task_that_was_submitted(work):
    task, queued = partial(Path("report.md").write_text, "Total: 3"), []

    class Pool(ThreadPoolExecutor):
        def __init__(self):
            super().__init__(1)
            real = self._work_queue
            self._work_queue = mock.Mock(wraps=real, put=lambda item: (queued.append(item), real.put(item)))

    with Pool() as pool, effectspan.run("job") as run:
        effectspan.tool(lambda: pool.submit(task).result())()
    assert run.verdict == "changed"
    assert (queued[0].task[0] if sys.version_info >= (3, 14) else queued[0].fn) is task


@pytest.mark.skipif(sys.version_info < (3, 14), reason="it came with Python 3.14")
def test_work_in_another_interpreter_is_a_gap(work):
    from concurrent.futures import InterpreterPoolExecutor

    with InterpreterPoolExecutor(1) as pool, effectspan.run("job") as run:
        assert effectspan.tool(lambda: pool.submit(pow, 2, 3).result())() == 8
    assert run.attributes["gen_ai.work.observation.gaps"] == ("<lambda> handed work to another interpreter",)
