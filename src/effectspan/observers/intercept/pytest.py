"""`pytest.main`, which runs tests in this process."""

from importlib import import_module

from effectspan.observers.intercept.unittest__suite import running_tests
from effectspan.observers.patching import Patches


def install(patches: Patches) -> None:
    patches.wrap(import_module("pytest"), "main", running_tests)
