"""A real MariaDB on loopback, started once for all the tests that ask for a database. `make services` finds it."""

import atexit
import getpass
import itertools
import shutil
import signal
import tempfile
from functools import cache
from pathlib import Path

import pymysql

from tests.support.servers import BUILD, Server, eventually, free_port

_numbers = itertools.count()


def new_database(*setup):
    """The arguments with which either driver connects to a database of its own."""
    settings, name = {"host": "127.0.0.1", "port": _server(), "user": "root"}, f"test{next(_numbers)}"
    with pymysql.connect(**settings, autocommit=True) as connection:
        for sql in (f"CREATE DATABASE {name}", f"USE {name}", *setup):
            connection.cursor().execute(sql)
    return settings | {"database": name}


@cache
def _server():
    assert (BUILD / "mariadbd").exists(), "MariaDB was not found: run `make services`"
    folder, port = Path(tempfile.mkdtemp(prefix="mariadb-")), free_port()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (folder / "data").mkdir()
    # With no accounts it needs no system tables, which take seconds to make.
    options = ["--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}/data", "--skip-grant-tables"]
    options += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
    options += ["--innodb-flush-log-at-trx-commit=0", "--innodb-log-file-size=4M"]
    atexit.register(Server("mariadbd", options, folder, [port]).start().stop, signal.SIGKILL)
    eventually(lambda: pymysql.connect(host="127.0.0.1", port=port, user="root").close() or True)
    return port
