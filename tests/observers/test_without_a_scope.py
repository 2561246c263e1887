"""With no scope declared, we see what tool calls do in this process."""

import builtins
import contextvars
import copy
import logging
import os
import pickle
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from os import remove
from pathlib import Path

import pytest

import effectspan
from effectspan.observers import libraries
from effectspan.observers.files import reader
from tests.support.commands import COMMIT_ALL, sh
from tests.support.telemetry import facts

pytestmark = pytest.mark.usefixtures("work")


def judged(body, *arguments, **declared):
    with effectspan.run("job", **declared) as run:
        effectspan.tool(body, name="act")(*arguments)
    return facts(run.attributes)


def atomic_write():
    with tempfile.NamedTemporaryFile("w", dir="out", delete=False) as file:
        file.write("new")
    os.replace(file.name, "out/old.md")


def swallowed_error():
    with suppress(OSError):
        Path("missing/report.md").write_text("x")


def log_to_a_file():
    handler = logging.FileHandler("trace.txt")
    handler.handle(logging.makeLogRecord({"msg": "working"}))
    handler.close()


@pytest.mark.parametrize(
    ("body", "changes"),
    [
        (lambda: Path("../elsewhere").write_text("x"), ("created",)),
        (lambda: os.close(os.open(b"new", os.O_CREAT | os.O_WRONLY)), ("created",)),
        (lambda: remove("notes.txt"), ("deleted",)),
        (lambda: shutil.rmtree("out"), ("deleted",)),
        (lambda: shutil.move("out", "done"), ("created", "deleted")),
        (lambda: shutil.copytree("out", "copy"), ("created",)),
        (lambda: Path("link").symlink_to("notes.txt"), ("created",)),
        (lambda: Path("notes.txt").chmod(0o755), ("modified",)),
        (lambda: tarfile.open("a.tar", "w").close(), ("created",)),
        (lambda: zipfile.ZipFile("a.zip", "w").close(), ("created",)),
        (atomic_write, ("modified",)),
    ],
)
def test_writes_are_effects(body, changes):
    assert judged(body)["artifact.changes"] == changes


@pytest.mark.parametrize(
    "body",
    [
        lambda: Path("notes.txt").read_text(),
        lambda: Path("notes.txt").write_text("alpha\n"),
        lambda: Path("agent.log").write_text("x"),
        lambda: Path("ignored").write_text("x"),
        lambda: Path(os.devnull).write_text("x"),
        lambda: tempfile.NamedTemporaryFile().close(),
        lambda: print("Done"),
        swallowed_error,
        log_to_a_file,
    ],
)
def test_these_are_not(body):
    sh(f"echo ignored > .gitignore; {COMMIT_ALL}; sleep 0.02")
    assert judged(body)["verdict"] == "zero_effect"


@pytest.mark.parametrize("rule", ["out", "out/", "/out/*", "*"])
@pytest.mark.parametrize("in_a_child", [False, True])
def test_git_never_ignores_the_working_directory(rule, in_a_child, monkeypatch):
    def write(name):
        return sh(f"echo x > {name}") if in_a_child else Path(name).write_text("x")

    sh(f"git init -q; printf '%s\\n*.bak\\n' '{rule}' > .gitignore; sleep 0.02")
    monkeypatch.chdir("out")
    assert judged(write, "a.bak")["verdict"] == "zero_effect"
    assert judged(write, "report.md")["verdict"] == "changed"


def test_only_tool_calls_count():
    with effectspan.run("job") as run:
        Path("checkpoint.json").write_text("{}")
        effectspan.tool(lambda: "ok")()
        sh("true")
    assert run.verdict == "zero_effect"


def send_something():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        client.sendall(b"x")


def use_a_process_pool():
    with ProcessPoolExecutor(1) as pool:
        pool.submit(int).result()


@pytest.mark.parametrize(
    ("body", "gap"),
    [
        (lambda: subprocess.run(["getconf", "secret"], capture_output=True), "act started a subprocess (getconf)"),
        (lambda: subprocess.run("TOKEN=secret hostname", shell=True), "act started a subprocess (shell)"),
        (lambda: os.system("hostname"), "act started a subprocess"),
        (send_something, "act used an unknown network client (127.0.0.1:"),
        (use_a_process_pool, "act handed work to another process"),
    ],
)
def test_what_we_cannot_account_for_is_a_gap_unless_the_tool_only_reads(body, gap):
    seen = judged(body)
    assert (seen["verdict"], seen["observation.status"]) == ("unknown", "partial")
    assert seen["observation.gaps"][0].startswith(gap)
    assert "secret" not in str(seen)
    assert judged(body, read_tools=["act"])["verdict"] == "zero_effect"
    assert judged(body, watch="out")["verdict"] == "zero_effect"


def test_patched_functions_behave_as_before():
    libraries.install()

    class Holder:
        opener = open

    with Holder().opener("notes.txt") as file:
        assert file.read() == "alpha\n"
    for function in (open, os.remove):
        assert pickle.loads(pickle.dumps(function)) is function
        assert copy.deepcopy(function) is function
    assert os.open in os.supports_dir_fd
    with pytest.raises(TypeError, match="not NoneType"):
        judged(lambda: open(None, "w"))  # noqa: SIM115


def test_uninstalling_restores_everything():
    def patched():
        return [builtins.open, os.rename, sys.modules[__name__].remove, *vars(socket.socket).values()]

    libraries.uninstall()
    before = patched()
    libraries.install()
    assert builtins.open is not before[0]
    libraries.uninstall()
    assert list(map(id, patched())) == list(map(id, before))


def test_a_file_that_is_already_open_casts_doubt_on_the_zero():
    with effectspan.run("job") as opened_inside, open("rows.csv", "w") as file:
        effectspan.tool(file.write)("row")
    with open("../rows.csv", "a") as file:
        opened_before = judged(file.write, "row")
        assert judged(file.write, "row", ignore="../rows.csv")["verdict"] == "zero_effect"
    assert (opened_inside.verdict, opened_before["verdict"]) == ("unknown", "unknown")


@pytest.mark.parametrize("start", ["test_agent.py", "-m pytest -q -p no:cacheprovider test_agent.py"])
def test_redirected_or_captured_output_casts_no_doubt(start):
    Path("test_agent.py").write_text(
        "import os, effectspan\n"
        "def verdict():\n"
        "    with effectspan.run('job') as run:\n"
        "        effectspan.tool(lambda: 'ok')()\n"
        "    return run.verdict\n"
        "def test_agent():\n"
        "    os.dup(1)\n"
        "    assert verdict() == 'zero_effect'\n"
        "if __name__ == '__main__':\n"
        "    test_agent()\n"
    )
    line = f'PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "$0" {start} > out.txt 2> errors.txt 7> other.txt'
    status = subprocess.run(["sh", "-c", line, sys.executable]).returncode
    assert status == 0, Path("out.txt").read_text() + Path("errors.txt").read_text()


def test_a_file_is_read_once_however_often_a_call_opens_it(monkeypatch):
    read, digests = [], reader.digests
    monkeypatch.setattr(reader, "digests", lambda requests: read.extend(requests) or digests(requests))

    def append():
        for _ in range(50):
            with open("notes.txt", "a") as file:
                file.write("line\n")

    assert (judged(append)["verdict"], len(read)) == ("changed", 3)  # Before the call, after it, and after the run.


@pytest.mark.parametrize(
    ("act", "verdict"),
    [
        (lambda: Path("notes.txt").write_text("beta"), "unknown"),
        (lambda: open(os.path.abspath("new.md"), "w").close(), "unknown"),
        (lambda: os.remove("notes.txt"), "unknown"),
        (lambda: (Path("new.md").touch(), os.remove("new.md")), "zero_effect"),
        (lambda: Path("app.log").write_text("line"), "zero_effect"),
    ],
)
def test_code_outside_any_run_reads_no_file_and_leaves_a_doubt(act, verdict, monkeypatch):
    monkeypatch.setattr(reader, "digests", lambda requests: pytest.fail("a file was read") if requests else [])
    assert judged(lambda: contextvars.Context().run(act))["verdict"] == verdict


def test_code_outside_any_run_can_write_from_a_folder_that_is_gone(work):
    def write():
        os.mkdir("gone")
        os.chdir("gone")
        os.rmdir("../gone")
        try:
            Path("../new.md").write_text("x")
        finally:
            os.chdir(work)

    judged(lambda: contextvars.Context().run(write))
    assert Path("new.md").read_text() == "x"


def test_a_file_that_is_removed_and_put_back_is_no_effect():
    assert judged(lambda: (os.remove("notes.txt"), Path("notes.txt").write_text("alpha\n")))["verdict"] == "zero_effect"
