import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import effectspan
from effectspan.observers.files import reader

INTRUDER = "import sqlite3; sqlite3.connect('app.db', timeout=0).execute('begin immediate')"


@pytest.mark.parametrize("declared", [{}, {"watch": ".", "expect": effectspan.File("app.db", contains="SQLite")}])
def test_the_hosts_locks_survive(work, declared):
    database = sqlite3.connect("app.db", isolation_level=None)
    database.execute("create table t (x)")
    database.execute("begin immediate")

    @effectspan.tool
    def touch():
        os.chmod("app.db", 0o755)

    with effectspan.run("job", **declared) as run:
        touch()

    assert run.verdict in ("changed", "verified")
    assert "locked" in subprocess.run([sys.executable, "-c", INTRUDER], capture_output=True, text=True).stderr
    database.close()


def test_the_reader_is_not_a_child_of_the_host(work):
    script = "import effectspan, os\nwith effectspan.run('job', watch='.'): pass\nos.wait()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert "ChildProcessError" in done.stderr


def test_a_lost_reader_is_replaced(work):
    assert reader.content(str(work / "notes.txt"), 100) == b"alpha\n"
    reader._process._socket.shutdown(2)
    assert reader.content(str(work / "notes.txt"), 3) == b"alp"


def test_with_no_reader_a_rewrite_is_unknown_and_a_new_file_still_counts(work, monkeypatch, caplog):
    monkeypatch.setattr(reader, "_process", reader._ReaderProcess())
    monkeypatch.setattr(reader, "_python", lambda: "/no/python")
    verdicts = []
    for name in ("notes.txt", "new.txt"):
        with effectspan.run("job", watch=".") as run:
            Path(name).write_text("alpha\n")
            os.utime(name, (1, 1))
        verdicts.append(run.verdict)
    assert verdicts == ["unknown", "changed"]
    assert caplog.text.count("reader process is not working") == 1
