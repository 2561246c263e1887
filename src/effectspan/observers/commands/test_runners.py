"""Tests that a tool runs in its own process leave no receipt, so "no test ran" can't be said."""

import sys
from typing import Any

from effectspan.context import operations
from effectspan.context.patching import Patches


def install_unittest(patches: Patches) -> None:
    patches.wrap(sys.modules["unittest.suite"].TestSuite, "run", _running_tests)


def install_pytest(patches: Patches) -> None:
    patches.wrap(sys.modules["pytest"], "main", _running_tests)


def _running_tests(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if current := operations.current():
        current.miss_commands()
    return wrapped(*args, **kwargs)
