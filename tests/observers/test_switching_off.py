import builtins
import http.client
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

import effectspan
from effectspan.integrations import loops
from effectspan.observers import libraries
from tests.support.hosts import sink
from tests.support.shared import ROOT


def judged(function, *arguments, **declared):
    with effectspan.run("job", **declared) as run:
        effectspan.tool(function, name="act")(*arguments)
    return run.verdict, " ".join(run.attributes.get("gen_ai.work.observation.gaps", ()))


@pytest.mark.parametrize("name", ["files", "io", "sql, files"])
def test_an_observer_that_is_off_patches_nothing_and_no_zero_is_trusted(name, work, monkeypatch):
    monkeypatch.setenv(libraries.VARIABLE, name)
    original = open
    verdict, gaps = judged(lambda: None)
    assert (verdict, builtins.open) == ("unknown", original)
    assert not hasattr(builtins.open, "__wrapped__")
    assert "switches off the observer of io" in gaps
    assert judged(Path("out/a.md").write_text, "a", watch="out")[0] == "changed"
    assert judged(lambda: None, watch="out")[0] == "zero_effect"


def test_a_client_whose_observer_is_off_is_an_unknown_one(work, monkeypatch):
    monkeypatch.setenv(libraries.VARIABLE, "http")
    with sink() as api:
        request = urllib.request.Request(f"{api}/reports/1", b"3", method="PUT")
        verdict, gaps = judged(
            lambda: urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
        )
    assert (verdict, "unknown network client" in gaps) == ("unknown", True)
    assert not hasattr(http.client.HTTPConnection.send, "__wrapped__")
    assert judged(lambda: None)[0] == "zero_effect"


def test_a_misspelled_name_is_warned_of(work, monkeypatch, caplog):
    monkeypatch.setenv(libraries.VARIABLE, "htpp")
    assert judged(lambda: None)[0] == "zero_effect"
    assert "names 'htpp'" in caplog.text


@pytest.mark.slow
def test_the_manual_lists_each_patch():
    subprocess.run([sys.executable, "-m", "tests.hosts.patch_list", "--check"], cwd=ROOT, check=True)


def test_the_manual_names_each_module_that_is_hooked_to_find_loops():
    page = (ROOT / "docs" / "patches.md").read_text().partition("| Module | Group |")[0]
    assert [name for name in (*loops.MODULES, *loops._HELPERS) if f"`{name}`" not in page] == []
