"""Tells what a host's test has put in a function's place."""

from types import FunctionType

from effectspan.context.imports import imported


def is_mock(value: object) -> bool:
    mock = imported("unittest.mock")
    autospecced = vars(value).get("mock") if type(value) is FunctionType else None
    return mock is not None and issubclass(type(autospecced or value), mock.NonCallableMock)
