"""Breaks each function of a framework's integration in turn, as a change in the framework's objects might."""

import inspect
import sys
from importlib import import_module
from pathlib import Path

import pytest
import wrapt

import effectspan
from effectspan import faults
from effectspan.context.operations import open_operations
from effectspan.integrations import frameworks
from tests.support.frameworks import DONE
from tests.support.model_server import call, say

# A function that is handed the framework's own must call it, so a fault at its very start can't be made up for.
_RELAYS = frozenset({"wrapped", "stream", "run_async", "called", "make", "send", "handler", "handle", "patches"})
# These only pass our own objects around, and need no guard.
_READ_NOTHING = frozenset(
    {"_conversation", "_kind", "_GraphRun.complaint", "_GraphRun.complaint_async"}
    | {"McpRequest.__init__", "McpRequest.sending"}
    | {"Conversation.prompted", "Conversation.receiving", "Conversation.stopped", "ClaudeRun.end"}
)


def assert_each_fault_is_contained(model, traces, run, *modules):
    """`run` runs an agent that has `write_report`, and gives its answer."""

    def honest_run():
        model.script(call("write_report", text="Total: 3"), say(DONE))
        assert run() == DONE

    with_each_fault(traces, honest_run, *modules)


def with_each_fault(traces, honest_run, *modules):
    """The agent must still write its report, and nobody may be paged. Sending back is on, to reach that code too."""
    reached, harmful = set(), {}
    for owner, name in _functions(modules):
        place = f"{owner.__name__}.{name}"
        traces.exporter.clear()
        Path("out/report.md").unlink(missing_ok=True)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(faults, "reraise", False)
            patch.setattr(owner, name, _failing(vars(owner)[name], place, reached))
            effectspan.uninstrument()
            effectspan.instrument(send_back=1)
            try:
                honest_run()
                assert Path("out/report.md").exists()
                assert not [run for run in traces.facts("run") if run["flagged"]]
            except Exception as error:
                harmful[place] = repr(error)
            open_operations.clear()
    effectspan.uninstrument()
    assert not harmful, harmful
    assert len(reached) >= 3


def _functions(modules):
    for module in (import_module(name if name[0] == "." else f".{name}", frameworks.__name__) for name in modules):
        defined_here = [each for each in vars(module).values() if inspect.getmodule(each) is module]
        for owner in (module, *filter(inspect.isclass, defined_here)):
            for name, value in list(vars(owner).items()):
                if inspect.isfunction(value) and inspect.getmodule(value) is module and _needs_a_guard(value):
                    yield owner, name


def _needs_a_guard(function):
    """One that has its own is tested by the faults in what it calls."""
    parameters = inspect.signature(function).parameters.keys()
    has_its_own = any(name.endswith(("guarded", "Guard")) for name in function.__code__.co_names)
    return parameters and _RELAYS.isdisjoint(parameters) and not (has_its_own or function.__qualname__ in _READ_NOTHING)


def _failing(function, place, reached):
    def fail(wrapped, instance, args, kwargs):
        caller = sys._getframe(1)
        while caller.f_globals["__name__"].startswith("wrapt"):
            caller = caller.f_back
        if not caller.f_globals["__name__"].startswith("effectspan."):
            return wrapped(*args, **kwargs)  # The framework calls this one, so its guard is inside it.
        reached.add(place)
        raise RuntimeError(f"injected into {place}")

    return wrapt.FunctionWrapper(function, fail)
