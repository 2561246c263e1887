"""The examples in docs/checks.md and docs/observers.md."""

import re

import pytest

from effectspan.declarations import config
from tests.support.shared import ROOT

PAGES = "".join((ROOT / "docs" / name).read_text() for name in ("checks.md", "observers.md"))
VARIABLES = {
    "DATABASE_URL": "postgresql://127.0.0.1/shop",
    "REDIS_URL": "redis://127.0.0.1",
    "ORDERS_QUEUE_URL": "http://127.0.0.1/1/orders",
}


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES, re.DOTALL)


def test_the_python_runs(work):
    """Checks of other systems are only built, so nothing is sent."""
    names = {}
    exec("\n".join(examples("python")), names)
    assert names["run"].verdict == "changed"


@pytest.mark.parametrize("example", examples("toml"))
def test_the_toml_declares_something(work, monkeypatch, example):
    for name in re.findall(r"\$\{(\w+)\}", example):
        monkeypatch.setenv(name, VARIABLES.get(name, "dummy"))
    (work / "effectspan.toml").write_text(example)
    loaded = config.load()
    declared = [loaded.job(name).declaration for name in loaded.jobs] or [loaded.defaults]
    assert all(each.expect or each.write_routes for each in declared)
