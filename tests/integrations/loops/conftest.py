"""These tests run in .venvs/loops, and some in .venvs/oldest-loops: see make/loops.mk."""

import os
from importlib.util import find_spec

import pytest

import effectspan
from effectspan.context.operations import open_operations
from tests.support.anthropic_stub import AnthropicStub
from tests.support.frameworks import QUIET
from tests.support.model_server import ModelServer

if find_spec("litellm") and find_spec("anthropic"):
    os.environ.update(QUIET, AGNO_TELEMETRY="false", HAYSTACK_TELEMETRY_ENABLED="false")
    collect_ignore = [] if find_spec("agno") else ["test_frameworks.py", "test_loops.py"]
else:
    collect_ignore_glob = ["*"]


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def claude():
    with AnthropicStub() as stub:
        yield stub


@pytest.fixture(autouse=True)
def instrumented(work, telemetry):
    effectspan.instrument()
    yield
    assert not [each.name for each in tuple(open_operations)]
