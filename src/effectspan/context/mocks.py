"""Tells what a host's test has put in a function's place."""

import sys
from types import FunctionType


def is_mock(value: object) -> bool:
    mock = sys.modules.get("unittest.mock")
    autospecced = vars(value).get("mock") if type(value) is FunctionType else None
    return mock is not None and issubclass(type(autospecced or value), mock.NonCallableMock)
