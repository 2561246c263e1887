"""A real PostgreSQL on loopback, started once for all the tests that ask for a database. `make services` finds it."""

import atexit
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import psycopg

from tests.support.servers import BUILD, eventually, free_port

PASSWORD = "hunter2-planted-password"
USERS = "CREATE TABLE users (id integer PRIMARY KEY, name text, email text); INSERT INTO users VALUES (1, 'Ada', NULL)"

_numbers = itertools.count()


def address(port, database="postgres", user="admin"):
    return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{port}/{database}"


def new_database(setup=USERS):
    """The URL of a database of its own."""
    port, name = _server(), f"test{next(_numbers)}"
    execute(address(port), f"CREATE DATABASE {name}")
    execute(address(port, name), setup)
    return address(port, name)


def execute(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


@cache
def _server():
    program = shutil.which(BUILD / "postgres") or shutil.which("postgres")
    assert program, "PostgreSQL was not found: run `make services`"
    programs, folder, port = Path(program).resolve().parent, Path(tempfile.mkdtemp(prefix="postgres-")), free_port()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    options = {"cwd": folder, "env": {"PATH": os.environ["PATH"]}, "stdout": subprocess.DEVNULL}
    (folder / "password").write_text(PASSWORD)
    if os.geteuid() == 0:  # It refuses to run as root.
        options["user"] = "nobody"
        for path in (folder, folder / "password"):
            shutil.chown(path, "nobody")
    initdb = ["-D", "data", "-U", "admin", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-sync"]
    subprocess.run([programs / "initdb", *initdb], check=True, **options)
    serve = ["-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
    process = subprocess.Popen([programs / "postgres", *serve], stderr=subprocess.DEVNULL, **options)
    atexit.register(lambda: (process.send_signal(signal.SIGQUIT), process.wait()))
    eventually(lambda: process.poll() is not None or _answers(port))
    assert process.poll() is None, "PostgreSQL did not start"
    return port


def _answers(port):
    try:
        return execute(address(port), "SELECT 1")
    except psycopg.OperationalError:
        return False
