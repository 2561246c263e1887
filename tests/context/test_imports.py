"""Another thread of the host is in the middle of an import."""

import subprocess
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from textwrap import dedent

import pytest

from effectspan.context.imports import after_import, imported

HALF_IMPORTED = """
import contextlib, importlib, importlib.util, sys, threading

@contextlib.contextmanager
def half_imported(name):
    source, began, go_on = importlib.util.find_spec(name).origin, threading.Event(), threading.Event()

    def pause(event, arguments):
        if event == "exec" and getattr(arguments[0], "co_filename", None) == source:
            began.set()
            go_on.wait()

    assert name not in sys.modules
    sys.addaudithook(pause)
    thread = threading.Thread(target=importlib.import_module, args=(name,), daemon=True)
    thread.start()
    began.wait()
    yield
    go_on.set()
    thread.join()

import effectspan, effectspan.faults
effectspan.faults.reraise = True
"""


def output_of(script):
    done = subprocess.run(
        [sys.executable, "-c", HALF_IMPORTED + dedent(script)], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.fixture
def library(tmp_path, monkeypatch):
    """Gives the name of a new module, whose import calls `during` halfway."""

    def write(during):
        name = tmp_path.name
        (tmp_path / f"{name}.py").write_text("import sys\nsys.halfway(__name__)\nis_whole = True")
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(sys, "halfway", during, raising=False)
        return name

    yield write
    sys.modules.pop(tmp_path.name, None)


def test_a_module_is_not_handed_out_until_it_is_whole(library):
    seen = []
    name = library(lambda name: seen.append(imported(name)))
    assert imported(name) is None
    assert import_module(name) is imported(name)
    assert seen == [None]


def test_hooks_that_came_too_late_for_an_import_are_called_once_each_at_its_end(library):
    calls = []

    def register(name):
        for number in range(3):
            after_import(name, lambda number=number: calls.append((number, sys.modules[name].is_whole)))

    module = import_module(library(register))
    assert calls == [(0, True), (1, True), (2, True)]
    assert type(module.__spec__) is ModuleSpec


def test_after_an_import_that_failed_the_hook_awaits_the_next(library, monkeypatch):
    calls = []

    def register_and_fail(name):
        after_import(name, lambda: calls.append(sys.modules[name].is_whole))
        raise ImportError(name)

    name = library(register_and_fail)
    with pytest.raises(ImportError, match=name):
        import_module(name)
    assert not calls
    monkeypatch.setattr(sys, "halfway", id)
    import_module(name)
    assert calls == [True]


def test_a_page_is_waited_for_while_its_sender_imports_asyncio():
    script = """
        from effectspan.context.background import Patience
        sent = threading.Event()
        sent.set()
        with half_imported("asyncio"):
            print(Patience("a notifier", 1).wait(sent))
    """
    assert output_of(script) == ["True"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["trio", "unittest.mock", "pymongo", "httpx", "pydantic_ai"])
def test_the_first_run_is_judged_as_ever(work, name):
    script = f"""
        import asyncio

        @effectspan.run("job", watch=".")
        async def job():
            effectspan.tool(lambda: None, name="save")()
            return effectspan.current_run()

        with half_imported({name!r}):
            effectspan.instrument()
            print(asyncio.run(job()).verdict)
        with effectspan.run("job") as run:
            effectspan.tool(lambda: None, name="save")()
        print(run.verdict)
    """
    assert output_of(script) == ["zero_effect", "zero_effect"]


@pytest.mark.slow
def test_a_library_is_observed_from_the_end_of_its_import(work):
    script = """
        with half_imported("duckdb"):
            effectspan.instrument()
        import duckdb
        database = duckdb.connect("../shop.duckdb")
        database.execute("CREATE TABLE orders (id INTEGER)")
        with effectspan.run("job") as run:
            effectspan.tool(lambda: database.execute("INSERT INTO orders VALUES (1)"), name="save")()
        print(run.verdict, *run.attributes["gen_ai.work.artifact.uris"])
    """
    verdict, artifact = output_of(script)
    assert verdict == "changed"
    assert "orders" in artifact


@pytest.mark.slow
def test_a_framework_is_hooked_at_the_end_of_its_import(work):
    script = """
        with half_imported("pydantic_ai"):
            effectspan.instrument(on_verdict=lambda run: print(run.verdict))
        from pydantic_ai import Agent

        def save() -> int:
            with open("report.md", "w") as file:
                return file.write("Total: 3")

        Agent("test", tools=[save]).run_sync("Write the report.")
    """
    assert output_of(script) == ["changed"]


@pytest.mark.slow
@pytest.mark.parametrize(("ends", "verdicts"), [("before", ["changed"] * 2), ("during", ["unknown", "changed"])])
def test_a_library_that_was_found_but_not_yet_listed_is_observed_too(work, ends, verdicts):
    script = f"""
        found, go_on = threading.Event(), threading.Event()

        def create_module(loader, spec):
            if spec.name == "duckdb":
                found.set()
                go_on.wait()

        def end_the_import():
            go_on.set()
            thread.join()

        importlib.machinery.SourceFileLoader.create_module = create_module
        thread = threading.Thread(target=importlib.import_module, args=("duckdb",), daemon=True)
        thread.start()
        found.wait()
        effectspan.instrument()
        if {ends == "before"}:
            end_the_import()

        @effectspan.tool
        def save(table):
            sys.modules["duckdb"].connect("../shop.duckdb").execute(f"CREATE TABLE {{table}} AS SELECT 1")

        for table in ("orders", "refunds"):
            with effectspan.run("job") as run:
                end_the_import()
                save(table)
            print(run.verdict)
    """
    assert output_of(script) == verdicts
