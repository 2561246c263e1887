import pytest

from tests.support.web import serving


@pytest.fixture
def web(monkeypatch):
    with serving(monkeypatch) as server:
        yield server
