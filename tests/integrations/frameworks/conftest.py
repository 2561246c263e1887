"""These tests run in .venvs/, in one process for each of a module's SETUPS: see `__main__.py`.

A set-up is a dialect's name, or `bare` for no other tracing. With `:first`, `instrument()` is called before the
framework is imported and before the dialect is switched on, and otherwise after both. A module switches its dialect
on as it is imported.
"""

import os

import pytest
from opentelemetry import trace

import effectspan
from effectspan import faults
from effectspan.context.operations import open_operations
from tests.support.frameworks import DIALECT, EFFECTSPAN_FIRST, QUIET, Traces
from tests.support.model_server import ModelServer

if DIALECT:
    faults.reraise = True
    _traces, _model = Traces(), ModelServer()
    os.environ.update(QUIET, OPENAI_BASE_URL=_model.url, OPENAI_API_KEY="scripted")
    if EFFECTSPAN_FIRST:
        effectspan.instrument()
    trace.set_tracer_provider(_traces.provider)
else:
    collect_ignore_glob = ["*"]


@pytest.fixture
def model():
    """The server at OPENAI_BASE_URL."""
    _model.script()
    return _model


@pytest.fixture(autouse=True)
def traces(work):
    _traces.exporter.clear()
    effectspan.instrument()
    yield _traces
    _traces.print_gaps()
    left_open = [each.name for each in tuple(open_operations)]
    open_operations.clear()
    assert not left_open
    _traces.assert_names_are_registered()
