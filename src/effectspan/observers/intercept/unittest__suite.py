"""Tests that a tool runs in its own process leave no receipt, so "no test ran" can't be said."""

from typing import Any
from unittest.suite import TestSuite

from effectspan.observers import activity
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    patches.wrap(TestSuite, "run", running_tests)


def running_tests(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if current := activity.current():
        for each in current.beneficiaries():
            each.misses_commands = True
    return wrapped(*args, **kwargs)
